"""From a request to a stored job: the one path for POST /v1/jobs and POST /v1/analyze."""

import logging
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, ValidationError, model_validator

from fracas.api.bodies import Body, json_body
from fracas.api.parameters import check_names
from fracas.api.service import Service
from fracas.api.uploads import receive_upload, store_upload
from fracas.errors import InvalidRequestError, OutageError, describe_invalid
from fracas.files import printable
from fracas.jobs.job import Idempotency, Job, NewJob
from fracas.jobs.queries import check_queue
from fracas.media.demux.limits import check_expectations
from fracas.network.addresses import parse_url
from fracas.network.credentials import without_signature
from fracas.sources.addresses import check_remote, resolve_path
from fracas.sources.disk_space import check_disk_space
from fracas.sources.source import Source
from fracas.storage.folder import remove
from fracas.storage.tables import Priority, SourceKind, Text
from fracas.storage.uploads import erase_upload

T = TypeVar("T")
LongText = Annotated[str, Field(max_length=8192, pattern=r"^[^\x00]*$")]

log = logging.getLogger(__name__)


class VideoOptions(BaseModel):
    model: Text | None = Field(None, description="A name from /v1/models. Default: FRACAS_MODEL.")
    name: Text | None = Field(None, description="The video's file name, for the report and skip lists.")
    expected_duration: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="In seconds. What is missing against it is a gap."
    )
    audio_language: Text | None = Field(
        None, description="Such as `de`. Without such a track, the main sound is taken."
    )


class JobOptions(VideoOptions):
    reference: Text | None = Field(None, description="Your own id for the title.")
    priority: Priority | None = Field(None, description="Default: normal.")
    callback_url: LongText | None = Field(
        None, description="Gets a webhook when the job ends, and whenever its title changes."
    )


class RemoteVideo(JobOptions, Body):
    """Exactly one of `url` and `path`."""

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


@dataclass(frozen=True)
class _Arrival:
    """What a request's body has brought."""

    options: dict[str, Any]
    name: str
    kind: SourceKind
    location: str
    identity: str  # of its content


async def submit(
    request: Request, service: Service, options: VideoOptions, *, key: str | None = None, waited: bool = False
) -> Job:
    """Whatever can be refused without the body is refused before it is read."""
    job_id = uuid.uuid4().hex
    arriving = service.storage.folder.arriving_upload(job_id, service.heartbeat.id)
    given = options.model_dump(include=set(JobOptions.model_fields), exclude_none=True)
    _check(JobOptions(**given), service)
    content_type = request.headers.get("content-type", "").lower()
    has_options = not waited and content_type.startswith(("application/json", "multipart/"))
    at_best = given.get("priority", "high" if has_options else "normal")
    await run_in_threadpool(check_queue, service.storage, at_best, waited=waited, key=key)
    try:
        if not content_type.startswith("application/json"):
            arrival = await _receive_upload(request, service, arriving, VideoOptions if waited else JobOptions)
        elif waited:
            raise InvalidRequestError("This call takes the video itself. Send a url or a path to /v1/jobs.")
        else:
            remote = _valid(RemoteVideo.model_validate_json, await json_body(request, service.settings))
            arrival = await run_in_threadpool(_locate, remote, service)
            await run_in_threadpool(check_disk_space, service.storage.folder.root, service.settings)
        in_body = _valid(JobOptions.model_validate, arrival.options).model_dump(exclude_unset=True)
        if twice := [name for name, value in in_body.items() if given.get(name, value) != value]:
            raise InvalidRequestError(f"{twice[0]}: the query and the body give different values. Give it once.")
        merged = JobOptions(**given | in_body)
        _check(merged, service)
        if has_options:
            await run_in_threadpool(check_queue, service.storage, merged.priority or "normal", key=key)
        model, name = service.model(merged.model), _base_name(merged.name or arrival.name)
        callback = merged.callback_url and without_signature(merged.callback_url)
        asked = merged.reference, callback, *filter(None, (merged.expected_duration, merged.audio_language))
        new = NewJob(
            id=job_id,
            name=name,
            model_name=model.name,
            model_version=model.version,
            source_kind=arrival.kind,
            source=arrival.location,
            reference=merged.reference,
            priority=merged.priority or "normal",
            expected_duration=merged.expected_duration,
            audio_language=merged.audio_language or None,
            callback_url=merged.callback_url or None,
            source_version=f"sha256:{arrival.identity}" if arrival.kind == "upload" else None,
            by=request.scope["caller"].name,
            idempotency=Idempotency(key, (arrival.identity, name), asked, bool(merged.model)) if key else None,
            waiter=service.heartbeat.id if waited else None,
        )
        if arrival.kind == "upload":
            await store_upload(service.storage.files, arriving)
        job = await run_in_threadpool(_create, service, new)
    finally:
        await run_in_threadpool(remove, arriving)
    log.info("job accepted", extra={"job_id": job.id, "source": arrival.kind})
    return job


def _valid(validate: Callable[[Any], T], given: object) -> T:
    try:
        return validate(given)
    except ValidationError as error:
        raise InvalidRequestError(describe_invalid(error)) from error


def _create(service: Service, new: NewJob) -> Job:
    """Erases an upload that no job has taken. After an outage that is not known, and a worker's sweep decides."""
    try:
        job = service.store.create(new)
    except Exception as error:
        if not isinstance(error, OutageError):
            _discard_upload(service, new)
        raise
    if job.id != new.id:
        _discard_upload(service, new)
    return job


def _discard_upload(service: Service, new: NewJob) -> None:
    if new.source_kind == "upload":
        with suppress(OutageError):
            erase_upload(service.storage.files, new.id)


async def _receive_upload(request: Request, service: Service, path: Path, accepted: type[BaseModel]) -> _Arrival:
    upload = await receive_upload(request, path, service.settings)
    check_names((name for name, _ in upload.fields), ["file", *accepted.model_fields], "form field")
    return _Arrival(dict(upload.fields), upload.name or "", "upload", "", upload.digest.hexdigest())


def _check(options: JobOptions, service: Service) -> None:
    service.model(options.model)
    check_expectations(options.expected_duration, options.audio_language, service.settings)
    if options.callback_url:
        parse_url(options.callback_url, service.settings.allowed_hosts)
        if not service.settings.webhook_secret:
            raise InvalidRequestError("Webhooks are signed, so callback_url needs FRACAS_WEBHOOK_SECRET to be set.")


def _locate(remote: RemoteVideo, service: Service) -> _Arrival:
    options = remote.model_dump(exclude={"url", "path"}, exclude_none=True)
    if remote.url:
        check_remote(remote.url, service.settings)
        identity = f"url {without_signature(remote.url)}"
        return _Arrival(options, Source(kind="url", location=remote.url).name, "url", remote.url, identity)
    path = printable(resolve_path(remote.path or "", service.settings))
    return _Arrival(options, remote.path or "", "path", path, f"path {path}")


def _base_name(name: str) -> str:
    return re.split(r"[/\\]", name.replace("\0", ""))[-1][-255:] or "video"
