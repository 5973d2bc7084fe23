"""From a request to a stored job: the one path for POST /v1/jobs and POST /v1/analyze."""

import hashlib
import logging
import re
import uuid
from typing import Annotated, Any, Self

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from fracas.api.service import Service
from fracas.api.uploads import MAX_FORM_BYTES, receive_upload
from fracas.errors import InvalidRequestError, describe_invalid
from fracas.files import printable
from fracas.jobs.database import OUTAGES, jobs
from fracas.jobs.job import Job, NewJob, SourceKind
from fracas.jobs.outbound import parse_url
from fracas.jobs.sources import resolve_path

Text = Annotated[str, Field(max_length=512, pattern=r"^[^\x00]*$")]
LongText = Annotated[str, Field(max_length=8192, pattern=r"^[^\x00]*$")]

log = logging.getLogger(__name__)


class VideoOptions(BaseModel):
    model: Text | None = Field(None, description="A name from /v1/models. Default: FRACAS_MODEL.")
    name: Text | None = Field(None, description="The video's file name, for the report and skip lists.")


class JobOptions(VideoOptions):
    reference: Text | None = Field(None, description="Your own id for the video.")
    callback_url: LongText | None = Field(None, description="Gets a webhook when the job ends.")


class RemoteVideo(JobOptions):
    """Exactly one of `url` and `path`."""

    model_config = ConfigDict(extra="forbid")
    url: LongText | None = None
    path: LongText | None = None

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if bool(self.url) == bool(self.path):
            raise ValueError("give exactly one of url and path")
        return self


def request_body(*, remote: bool) -> dict[str, Any]:
    """For the OpenAPI document: FastAPI cannot see a body that is read as a stream."""
    video = {"type": "string", "format": "binary"}
    content: dict[str, Any] = {
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": video}, "required": ["file"]}},
        "application/octet-stream": {"schema": video},
    }
    if remote:
        example = {"url": "https://media.example.com/film.mkv", "reference": "title-42"}
        content["application/json"] = {"schema": RemoteVideo.model_json_schema(), "example": example}
    return {"requestBody": {"required": True, "content": content}}


async def submit(
    request: Request, service: Service, options: VideoOptions, *, key: str | None = None, waited: bool = False
) -> Job:
    """Whatever can be refused without the body is refused before it is read."""
    store, job_id = service.store, uuid.uuid4().hex
    given = options.model_dump(include=set(JobOptions.model_fields), exclude_none=True)
    _check(JobOptions(**given), service)
    if not (key and await run_in_threadpool(store.find, jobs.c.idempotency_key == key)):
        await run_in_threadpool(store.check_queue, waited=waited)

    upload_path = store.storage.upload(job_id, service.heartbeat.id)
    keep_upload = False
    try:
        kind: SourceKind
        if request.headers.get("content-type", "").lower().startswith("application/json"):
            if waited:
                raise InvalidRequestError("This call takes the video itself. Send a url or a path to /v1/jobs.")
            remote = await _read_json(request)
            merged = JobOptions(**given | remote.model_dump(exclude={"url", "path"}, exclude_none=True))
            kind, source, name = await run_in_threadpool(_locate, remote, service)
            content = f"{kind} {source}"
        else:
            upload = await receive_upload(request, upload_path, store.storage)
            accepted = (VideoOptions if waited else JobOptions).model_fields
            merged = JobOptions(**given | {name: text for name, text in upload.fields.items() if name in accepted})
            kind, source, name, content = "upload", "", upload.name or "", upload.digest.hexdigest()
        _check(merged, service)
        model, name = service.model(merged.model), _base_name(merged.name or name)
        request_text = repr((content, name, model.name, merged.reference, merged.callback_url))
        new = NewJob(
            id=job_id,
            name=name,
            model_name=model.name,
            model_version=model.version,
            source_kind=kind,
            source=source,
            reference=merged.reference,
            callback_url=merged.callback_url or None,
            idempotency_key=key,
            fingerprint=hashlib.sha256(request_text.encode()).hexdigest() if key else None,
            waiter=service.heartbeat.id if waited else None,
        )
        job = await run_in_threadpool(store.create, new)
        keep_upload = job.id == job_id
    except OUTAGES:
        if upload_path.exists():  # the commit may have landed; if not, a janitor removes a file without an owner
            upload_path.rename(store.storage.upload(job_id, "nobody"))
        raise
    except ValidationError as error:
        raise InvalidRequestError(describe_invalid(error)) from error
    finally:
        if not keep_upload:
            upload_path.unlink(missing_ok=True)
    log.info("job accepted", extra={"job_id": job.id, "source": kind})
    return job


def _check(options: JobOptions, service: Service) -> None:
    service.model(options.model)
    if options.callback_url:
        parse_url(options.callback_url, service.settings.allowed_hosts)
        if not service.settings.webhook_secret:
            raise InvalidRequestError("Webhooks are signed, so callback_url needs FRACAS_WEBHOOK_SECRET to be set.")


async def _read_json(request: Request) -> RemoteVideo:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            raise InvalidRequestError("The JSON is too long. To upload a video, use another Content-Type.")
    return RemoteVideo.model_validate_json(body)


def _locate(remote: RemoteVideo, service: Service) -> tuple[SourceKind, str, str]:
    """The source's kind, where it is, and its name."""
    if remote.url:
        return "url", remote.url, parse_url(remote.url, service.settings.allowed_hosts).path
    path = printable(resolve_path(remote.path or "", service.settings))
    return "path", path, remote.path or ""


def _base_name(name: str) -> str:
    return re.split(r"[/\\]", name.replace("\0", ""))[-1][-255:] or "video"
