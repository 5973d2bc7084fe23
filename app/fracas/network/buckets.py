"""S3 and its kin, with the usual AWS credentials and endpoint."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from fracas.errors import DownloadError, DownloadRefusedError, ForbiddenError, InvalidRequestError, NotThereError
from fracas.network.download import RETRY_DELAYS
from fracas.network.outbound import CONNECT_SECONDS
from fracas.settings import Settings

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

CONNECTIONS = 16
OWN_NAMES = r"\w+/+[0-9a-f]{32}\.|database-id"
PASSING_CODES = {"SlowDown", "RequestTimeout", "Throttling", "ThrottlingException", "RequestLimitExceeded"}
CAUSES = {
    "NoSuchKey": "there is no such object",
    "AccessDenied": "access is denied, as it also is to a missing object in a bucket that may not be listed",
    "InvalidRange": "the object is empty, or shorter than expected",
}


class Location(NamedTuple):
    bucket: str
    key: str


@dataclass(frozen=True)
class ObjectPart:
    data: bytes
    total: int  # the whole object's size
    version: str


def is_s3(address: str) -> bool:
    return address[:5].lower() == "s3://"


def parse_s3(address: str) -> Location:
    """The key is taken as it is written, as the AWS tools do."""
    match = re.fullmatch(r"(?i)s3://([\w.-]{3,255})(?:/(.*))?", address, re.ASCII | re.DOTALL)
    if not match or {".", ".."} & set(re.split(r"[/\\]", match[2] or "")):  # some stores would follow those
        raise InvalidRequestError("An S3 address must look like s3://bucket/key, without . or .. in it.")
    return Location(match[1], match[2] or "")


def readable_s3(address: str, settings: Settings) -> Location:
    location = parse_s3(address)
    allowed = (entry.removeprefix("s3://").rstrip("/") for entry in settings.s3_buckets)
    if not any(f"{location.bucket}/{location.key}/".startswith(f"{entry}/") for entry in allowed):
        raise ForbiddenError(f"This part of the bucket {location.bucket} is not in FRACAS_S3_BUCKETS.")
    own = settings.storage_url and parse_s3(settings.storage_url)
    if (
        own
        and own.bucket == location.bucket
        and re.match(rf"{re.escape(own.key.strip('/'))}/*({OWN_NAMES})", location.key.lstrip("/"))
    ):
        raise ForbiddenError("That is one of Fracas's own files, under FRACAS_STORAGE_URL.")
    if not location.key or location.key.endswith("/"):
        raise InvalidRequestError("The S3 address names a bucket or a folder. Name the video or its manifest.")
    return location


def s3_client(settings: Settings) -> "S3Client":
    return _client(settings.stall_seconds / 2)


@cache
def _client(silence: float) -> "S3Client":
    import boto3  # it takes a while, and most never need it
    from botocore.config import Config

    config = Config(
        connect_timeout=min(silence, CONNECT_SECONDS),
        read_timeout=silence,
        max_pool_connections=CONNECTIONS,
        retries={"mode": "standard"},
    )
    return boto3.Session().client("s3", config=config)


@contextmanager
def named_failures(location: Location) -> Iterator[None]:
    """DownloadError for what may pass, and DownloadRefusedError for what will not."""
    from botocore import exceptions

    failed = f"s3://{location.bucket}/{location.key} cannot be used"
    try:
        yield
    except exceptions.ClientError as error:
        code, status = error.response["Error"].get("Code", ""), error.response["ResponseMetadata"]["HTTPStatusCode"]
        if code in CAUSES:
            raise NotThereError.because(CAUSES[code], f"{failed}: {CAUSES[code]} ({code}).") from None
        if code == "InvalidObjectState":
            raise DownloadRefusedError(f"{failed}: it is archived. Restore it, then retry the job.") from None
        passing = code in PASSING_CODES or status >= 500 or status == 429
        raise (DownloadError if passing else DownloadRefusedError)(f"{failed}: S3 answered {status} {code}.") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
        raise DownloadError(f"{failed}: S3 is out of reach ({type(error).__name__}).") from None
    except exceptions.BotoCoreError as error:
        raise DownloadRefusedError(f"{failed}: {error}. Check the AWS settings.") from None


def read_object(location: Location, first: int, size: int, settings: Settings) -> ObjectPart:
    """Up to so many bytes, through throttling and dropped connections."""
    request: dict[str, Any] = {
        "Bucket": location.bucket,
        "Key": location.key,
        "Range": f"bytes={first}-{first + size - 1}",
    }

    def read() -> ObjectPart:
        with named_failures(location):
            answer = s3_client(settings).get_object(**request)
            with answer["Body"]:
                if not (stated := re.fullmatch(rf"bytes {first}-\d+/(\d+)", answer.get("ContentRange", ""))):
                    raise DownloadRefusedError("The S3 server does not answer with the range that it is asked for.")
                return ObjectPart(answer["Body"].read(), int(stated[1]), f"{answer['ETag']} {answer.get('VersionId')}")

    for delay in RETRY_DELAYS[:3]:  # the client has tried a few times itself
        try:
            return read()
        except DownloadError:
            time.sleep(delay)
    return read()
