"""A real S3 server on loopback."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from servers import eventually, free_port

SERVICES = ("master", "volume", "filer", "s3")


def find_tool(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{Path(__file__).parents[1] / '.venv/tools/bin'}")


class S3Server:
    def __init__(self, folder):
        keys = {"admin": ["Admin", "Read", "Write", "List"], "outsider": []}
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": name}], "actions": actions}
            for name, actions in keys.items()
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        ports = {f"{service}.port{kind}": free_port() for service in SERVICES for kind in ("", ".grpc")}
        options = {"dir": folder, "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.config": folder / "s3.json"} | ports
        options |= {
            "master.telemetry": "false",
            "s3.port.iceberg": 0,
            "volume.max": 200,
            "master.volumeSizeLimitMB": 64,
        }
        with (folder / "log").open("w") as log:
            command = [find_tool("weed"), "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)
        self.port = ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = boto3.client(
            "s3", "us-east-1", endpoint_url=self.url, aws_access_key_id="admin", aws_secret_access_key="admin"
        )
        eventually(self._takes_objects)

    def _takes_objects(self):
        try:
            if not self.client.list_buckets()["Buckets"]:
                self.client.create_bucket(Bucket="films")
            return self.client.put_object(Bucket="films", Key="probe", Body=bytes(2**16))
        except (BotoCoreError, ClientError):
            return None

    def put(self, path):
        """A file, or all in a folder. Returns the address of the folder that they are in."""
        prefix = uuid.uuid4().hex
        for file in path.rglob("*.*") if path.is_dir() else [path]:
            self.client.upload_file(
                file, "films", f"{prefix}/{file.relative_to(path if path.is_dir() else path.parent)}"
            )
        return f"s3://films/{prefix}"

    def keys(self, prefix):
        return [each["Key"] for each in self.client.list_objects_v2(Bucket="films", Prefix=prefix).get("Contents", [])]

    def stop(self):
        self.process.kill()
        self.process.wait()


def aws_environment(url, key="admin"):
    """With keys given, boto3 looks nowhere else for them."""
    names = {"ENDPOINT_URL": url, "ACCESS_KEY_ID": key, "SECRET_ACCESS_KEY": key, "EC2_METADATA_DISABLED": "true"}
    return {f"AWS_{name}": value for name, value in names.items()}
