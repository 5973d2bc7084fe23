"""Calls to S3 and its kin, with the usual AWS credentials and endpoint, through faults that pass."""

import itertools
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from fracas.errors import AccessDeniedError, DownloadError, DownloadRefusedError, FracasError, NotThereError
from fracas.network.buckets import Location
from fracas.network.download import RETRY_DELAYS
from fracas.network.outbound import CONNECT_SECONDS
from fracas.settings import Settings

if TYPE_CHECKING:
    from botocore.exceptions import ClientError
    from types_boto3_s3 import S3Client

T = TypeVar("T")
CONNECTIONS = 16
OPENING_SECONDS = 4  # of retries while no work is at stake yet
MAX_QUOTED = 400
PASSING_CODES = re.compile(r"SlowDown|Request(Timeout|LimitExceeded)|OperationAborted|.*(Throttling|Internal).*")
STALE_CREDENTIALS = {"ExpiredToken", "InvalidToken", "TokenRefreshRequired", "RequestExpired", "RequestTimeTooSkewed"}
MISSING = {"NoSuchKey": "there is no such object", "InvalidRange": "the object is empty, or shorter than expected"}
DENIED = "access is denied, as it also is in a requester-pays bucket, or to a missing object that may not be listed"

_making_client = threading.Lock()


class Patience(NamedTuple):
    silence_seconds: float  # after which a request is given up
    retry_seconds: float  # within which a call that has failed is begun again
    attempts: int  # of each request in a call, such as each part of an upload

    @classmethod
    def for_videos(cls, settings: Settings) -> "Patience":
        return cls(settings.stall_seconds / 2, settings.stall_seconds, 3)


FOR_CLIENTS = Patience(7, 1, 1)  # someone waits for the answer


@dataclass(frozen=True)
class ObjectPart:
    data: bytes
    total: int  # the whole object's size
    version: str


class S3:
    """Raises DownloadError for what may pass, and DownloadRefusedError for what will not."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience

    def call(self, location: Location, request: "Callable[[S3Client], T]", *, opening: bool = False) -> T:
        seconds = min(self._patience.retry_seconds, OPENING_SECONDS) if opening else self._patience.retry_seconds
        deadline, delays = time.monotonic() + seconds, itertools.chain(RETRY_DELAYS, itertools.repeat(RETRY_DELAYS[-1]))
        while True:
            try:
                with _named_failures(location):
                    with _making_client:
                        client = _client(self._patience)
                    return request(client)
            except DownloadError:
                if time.monotonic() + (delay := next(delays)) > deadline:
                    raise
                time.sleep(delay)

    def read(self, location: Location, first: int, size: int, *, opening: bool = False) -> ObjectPart:
        """Up to so many bytes."""

        def request(client: "S3Client") -> ObjectPart:
            answer = client.get_object(
                Bucket=location.bucket, Key=location.key, Range=f"bytes={first}-{first + size - 1}"
            )
            with answer["Body"]:
                if not (stated := re.fullmatch(rf"bytes {first}-\d+/(\d+)", answer.get("ContentRange", ""))):
                    raise DownloadRefusedError("The S3 server does not answer with the range that it is asked for.")
                return ObjectPart(answer["Body"].read(), int(stated[1]), answer["ETag"])

        return self.call(location, request, opening=opening)


@cache
def _client(patience: Patience) -> "S3Client":
    import boto3  # it takes a while, and most never need it
    import botocore.session
    from botocore.config import Config

    settings = {
        "connect_timeout": min(patience.silence_seconds, CONNECT_SECONDS),
        "read_timeout": patience.silence_seconds,
        "max_pool_connections": CONNECTIONS,
        "retries": {"mode": "standard", "total_max_attempts": patience.attempts},
    }
    for name in ("request_checksum_calculation", "response_checksum_validation"):  # Google rejects those that trail
        settings[name] = os.environ.get(f"AWS_{name.upper()}") or "when_required"
    session = botocore.session.get_session()
    session.set_default_client_config(Config(**settings))  # type: ignore[arg-type]  # calls for credentials take it too
    return boto3.Session(botocore_session=session).client("s3")


@contextmanager
def _named_failures(location: Location) -> Iterator[None]:
    import urllib3
    from botocore import exceptions, parsers

    failed = f"{location} cannot be used"
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(failed, error) from None
    except (
        exceptions.ConnectionError,
        exceptions.HTTPClientError,
        exceptions.IncompleteReadError,
        exceptions.FlexibleChecksumError,
        parsers.ResponseParserError,
        urllib3.exceptions.HTTPError,  # a damaged TLS record in a body comes as it is
    ) as error:
        raise DownloadError(f"{failed}: S3 is out of reach ({type(error).__name__}).") from None
    except (
        exceptions.NoCredentialsError,  # also when a machine's role is slow to answer
        exceptions.CredentialRetrievalError,
        exceptions.TokenRetrievalError,
        exceptions.SSOError,
        RuntimeError,  # fresh credentials have expired already
    ) as error:
        raise _without_credentials(failed, str(error)) from None
    except exceptions.BotoCoreError as error:
        raise DownloadRefusedError(f"{failed}: {error}. Check the AWS settings.") from None


def _refusal(failed: str, error: "ClientError") -> FracasError:
    answer, status = error.response.get("Error", {}), error.response["ResponseMetadata"]["HTTPStatusCode"]
    code = answer.get("Code") or ""
    said = f"{code}: {answer.get('Message') or ''}"[:MAX_QUOTED].rstrip(": .")
    if code in STALE_CREDENTIALS or error.operation_name.startswith(("AssumeRole", "GetRoleCredentials")):
        return _without_credentials(failed, said)
    if code in MISSING:
        return NotThereError.because(MISSING[code], f"{failed}: {MISSING[code]} ({code}).")
    if code == "AccessDenied":
        return AccessDeniedError.because(f"{DENIED} ({said})", f"{failed}: {DENIED} ({said}).")
    if code == "InvalidObjectState":
        return DownloadRefusedError(f"{failed}: it is archived. Restore it, then retry the job.")
    passing = PASSING_CODES.fullmatch(code) or status >= 500 or status in (408, 429)
    return (DownloadError if passing else DownloadRefusedError)(f"{failed}: S3 answered {status} {said}.")


def _without_credentials(failed: str, cause: str) -> DownloadError:
    _client.cache_clear()  # a client keeps the credentials that it first found, or their absence
    return DownloadError(
        f"{failed}: there are no valid credentials ({cause[:MAX_QUOTED].rstrip('.')}). Check the AWS settings."
    )
