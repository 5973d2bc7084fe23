"""Every failure that Fracas can explain. `code` is the stable name that API clients see."""

import errno
import logging
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

MAX_PROBLEMS, MAX_PLACE_LENGTH = 5, 100


def describe_invalid(error: "ValidationError") -> str:
    """Without the values, which may be secrets."""
    return list_problems((".".join(map(str, problem["loc"])), problem["msg"]) for problem in error.errors())


def list_problems(problems: Iterable[tuple[str, str]]) -> str:
    """The place and cause of the first few."""
    first = islice(problems, MAX_PROBLEMS)
    return "; ".join(f"{place[:MAX_PLACE_LENGTH]}: {cause}".removeprefix(": ") for place, cause in first)


class FracasError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    code = "internal-error"
    status = 500
    retryable = False

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, if a peer has asked for a pause


def explained(error: Exception) -> FracasError:
    """Any exception as one of ours. One that nobody foresaw is logged with its traceback."""
    if isinstance(error, FracasError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFullError("The data folder's disk is full. Delete jobs or free some space, then try again.")
    if isinstance(error, MemoryError):
        return AnalysisLimitError("The machine ran out of memory. Send a smaller picture or add memory.")
    logging.getLogger(__name__).error("an unexpected fault", exc_info=error)
    return FracasError(f"Fracas failed unexpectedly ({type(error).__name__}). Its log has the cause.")


class MediaError(FracasError):
    status = 422


class EmptyFileError(MediaError):
    code = "empty-file"


class NotVideoError(MediaError):
    code = "not-video"
    status = 415


class NoPictureError(MediaError):
    code = "no-picture"


class ManifestError(MediaError):
    code = "invalid-manifest"


class LiveStreamError(MediaError):
    code = "live-stream"


class EncryptedError(MediaError):
    code = "encrypted"


class UndecodableError(MediaError):
    code = "undecodable"


class UnreadableFileError(MediaError):
    code = "unreadable-file"


class TooLargeError(MediaError):
    code = "too-large"
    status = 413


class AnalysisCrashedError(MediaError):
    code = "analysis-crashed"


class AnalysisLimitError(MediaError):
    code = "analysis-limit"


class ModelError(FracasError):
    code = "model-unusable"


class UnknownModelError(ModelError):
    code = "unknown-model"
    status = 422


class MeasurementsError(FracasError):
    code = "measurements-unusable"


class SettingsError(FracasError):
    code = "invalid-settings"


class TrainingError(FracasError):
    code = "invalid-training-input"


class SidecarError(FracasError):
    code = "sidecar-conflict"


class InvalidRequestError(FracasError):
    code = "invalid-request"
    status = 422


class UnauthorizedError(FracasError):
    code = "unauthorized"
    status = 401


class ForbiddenError(FracasError):
    code = "forbidden"
    status = 403


class NotFoundError(FracasError):
    code = "not-found"
    status = 404


class ConflictError(FracasError):
    code = "conflict"
    status = 409


class DownloadRefusedError(FracasError):
    code = "download-failed"
    status = 502


class NotThereError(DownloadRefusedError):
    """The peer has no such file, or will not give it."""

    cause = ""

    @classmethod
    def because(cls, cause: str, message: str) -> "NotThereError":
        error = cls(message)
        error.cause = cause
        return error


class AccessDeniedError(NotThereError):
    pass


class RetryableError(FracasError):
    retryable = True


class DownloadError(RetryableError):
    code = "download-failed"
    status = 502


class LinkExpiredError(RetryableError):
    """Waiting would not help, so the job fails at once, to be retried with a new link."""

    code = "download-failed"
    status = 502

    @classmethod
    def because(cls, cause: str) -> "LinkExpiredError":
        return cls(f"The link stopped working midway: {cause}. It may have expired. Retry with a new `url`.")


class TooSlowError(RetryableError):
    code = "too-slow"
    status = 408


class UploadLostError(RetryableError):
    code = "upload-lost"
    status = 503


class UploadGoneError(UploadLostError):
    retryable = False  # its job has nothing left to try


class WorkerLostError(RetryableError):
    code = "worker-lost"


class QueueFullError(RetryableError):
    code = "queue-full"
    status = 429


class DiskFullError(RetryableError):
    code = "disk-full"
    status = 507


class UnavailableError(RetryableError):
    code = "unavailable"
    status = 503


class OutageError(RetryableError):
    """The database or the storage bucket cannot be used for now."""


class DatabaseAwayError(OutageError, UnavailableError):
    pass


class BucketAwayError(OutageError, UnavailableError):
    pass


class DatabaseFullError(OutageError, DiskFullError):
    pass
