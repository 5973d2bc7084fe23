"""Thumbnails, stills and clips."""

from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Depends, Response
from fastapi.concurrency import run_in_threadpool

from fracas.api.routes.jobs import JobId
from fracas.api.service import Running, Service
from fracas.errors import NotFoundError
from fracas.jobs.job import NO_SUCH_JOB
from fracas.jobs.queries import job_row
from fracas.previews.index import INDEX, Previews
from fracas.storage.tables import JobRow
from fracas.titles.reports import load_analysis

router = APIRouter(tags=["review"])


def _documented(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _job(service: Running, job_id: JobId) -> JobRow:
    if job := job_row(service.storage, job_id):
        return job
    raise NotFoundError(NO_SUCH_JOB)


StoredJob = Annotated[JobRow, Depends(_job)]


async def _stored(service: Service, job: JobRow, kind: str, name: str) -> bytes | None:
    """On threads of their own, so that a bucket that hangs holds up no other call."""
    member = service.storage.results.member
    return await anyio.to_thread.run_sync(member, kind, job.video_id, name, limiter=service.preview_threads)


def _private(content: bytes | None, media_type: str) -> Response:
    if content is None:
        raise NotFoundError("The job has no such picture or clip.")
    return Response(content, media_type=media_type, headers={"Cache-Control": "no-store"})


@router.get("/v1/jobs/{id}/shots/{index}/thumbnail", **_documented("image/jpeg"))
async def get_thumbnail(service: Running, job: StoredJob, index: int) -> Response:
    """Only a succeeded job's shots with a picture have one."""
    return _private(await _stored(service, job, "thumbnails", f"{index}.jpg"), "image/jpeg")


@router.get("/v1/jobs/{id}/thumbnail", **_documented("image/jpeg"))
async def get_top_thumbnail(service: Running, job: StoredJob) -> Response:
    """The top shot's."""

    def top_shot() -> int:
        with service.storage.database.reading() as session:
            return load_analysis(session, job).top_shot

    if job.status != "succeeded":
        return _private(None, "image/jpeg")
    return await get_thumbnail(service, job, await run_in_threadpool(top_shot))


@router.get("/v1/jobs/{id}/previews")
async def list_previews(service: Running, job: StoredJob) -> Previews:
    return Previews.model_validate_json(await _stored(service, job, "previews", INDEX) or "{}")


@router.get("/v1/jobs/{id}/previews/stills/{number}", **_documented("image/webp"))
async def get_still(service: Running, job: StoredJob, number: int) -> Response:
    return _private(await _stored(service, job, "previews", f"stills/{number}.webp"), "image/webp")


@router.get("/v1/jobs/{id}/previews/clips/{number}", **_documented("video/mp4"))
async def get_clip(service: Running, job: StoredJob, number: int) -> Response:
    return _private(await _stored(service, job, "previews", f"clips/{number}.mp4"), "video/mp4")
