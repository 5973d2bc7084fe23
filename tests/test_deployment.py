"""The Helm chart, and the dashboard's queries on a real Prometheus."""

import json
import shutil
import subprocess

import httpx
import kubernetes_validate
import yaml
from pydantic import ByteSize, TypeAdapter

from buckets import find_tool
from conftest import ROOT, require
from fracas.settings import Settings
from servers import eventually, free_port

POLICIES = (ROOT / "tests/policies.toml").read_text()


def test_the_chart_is_valid_and_its_settings_are_real(tmp_path, monkeypatch):
    env = {"FRACAS_S3_BUCKETS": "a,b/c", "FRACAS_MAX_QUEUED_JOBS": 2_000_000}
    values = {"image": "fracas:1", "storageUrl": "s3://state/fracas", "policies": POLICIES, "env": env}
    (tmp_path / "values.json").write_text(json.dumps(values))
    helm, chart = require(find_tool("helm"), "Helm"), [ROOT / "docker/helm", "--values", tmp_path / "values.json"]
    subprocess.run([helm, "lint", "--strict", *chart], check=True)
    objects = list(yaml.safe_load_all(subprocess.check_output([helm, "template", "fracas", *chart])))
    for each in objects:
        kubernetes_validate.validate(each, kubernetes_validate.latest_version(), strict=True)
    assert next(each["data"] for each in objects if each["kind"] == "ConfigMap") == {"policies.toml": POLICIES}
    pods = [each["spec"]["template"]["spec"] for each in objects if each["kind"] == "Deployment"]
    assert [pod["containers"][0]["args"][0] for pod in pods] == ["serve", "worker"]
    for variable in pods[1]["containers"][0]["env"]:
        assert variable["name"].removeprefix("FRACAS_").lower() in Settings.model_fields
        monkeypatch.setenv(variable["name"], variable.get("value", ""))
    settings = Settings()
    assert (settings.s3_buckets, settings.max_queued_jobs) == (["a", "b/c"], 2_000_000)
    assert settings.shutdown_seconds < pods[1]["terminationGracePeriodSeconds"]

    def size(quantity):
        return TypeAdapter(ByteSize).validate_python(f"{quantity}B")

    for pod in pods:
        reserved = size(pod["containers"][0]["resources"]["requests"]["ephemeral-storage"])
        assert settings.scratch_size == reserved == size(pod["volumes"][0]["emptyDir"]["sizeLimit"])
        assert reserved > settings.max_file_size + settings.min_free_disk
    assert size(pods[1]["containers"][0]["resources"]["limits"]["memory"]) > 2 * settings.max_analysis_memory + 10**9


def test_every_query_of_the_dashboard_finds_data(start, tiny, tmp_path):
    prometheus, server, address = require(shutil.which("prometheus"), "Prometheus"), start(), f"127.0.0.1:{free_port()}"
    server.ended(server.submit(tiny))
    scrape = {"job_name": "fracas", "static_configs": [{"targets": [server.url.removeprefix("http://")]}]}
    (tmp_path / "config.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}))
    panels = json.loads((ROOT / "docker/dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]]
    command = [prometheus, "--config.file=config.yml", "--storage.tsdb.path=series", f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=tmp_path) as process, httpx.Client(trust_env=False) as http:

        def found(query):
            answer = http.get(f"http://{address}/api/v1/query", params={"query": query})
            return answer.is_success and answer.json()["data"]["result"]

        try:
            eventually(lambda: all(map(found, queries)))
        finally:
            process.kill()
