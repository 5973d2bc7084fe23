"""S3 addresses, and which of them jobs may read."""

import re
from typing import NamedTuple

from fracas.errors import ForbiddenError, InvalidRequestError
from fracas.settings import Settings

OWN_NAMES = r"\w+/+[0-9a-f]{32}\.|database-id"


class Location(NamedTuple):
    bucket: str
    key: str

    def __str__(self) -> str:
        return f"s3://{self.bucket}/{self.key}"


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
