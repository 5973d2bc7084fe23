"""Thumbnails, stills and clips."""

from typing import Any

from fastapi import APIRouter, Response

from fracas.api.routes.jobs import JobId
from fracas.api.service import Running, Service
from fracas.errors import NotFoundError
from fracas.jobs.job import NO_SUCH_JOB
from fracas.jobs.queries import get_job, job_row
from fracas.previews.index import INDEX, Previews
from fracas.titles.reports import load_analysis

router = APIRouter(tags=["review"])


def _documented(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def _stored(service: Service, job_id: str, kind: str, name: str) -> bytes | None:
    if not (job := job_row(service.storage, job_id)):
        raise NotFoundError(NO_SUCH_JOB)
    return service.storage.results.member(kind, job.video_id, name)


def _private(content: bytes | None, media_type: str) -> Response:
    if content is None:
        raise NotFoundError("The job has no such picture or clip.")
    return Response(content, media_type=media_type, headers={"Cache-Control": "no-store"})


@router.get("/v1/jobs/{id}/shots/{index}/thumbnail", **_documented("image/jpeg"))
def get_thumbnail(service: Running, job_id: JobId, index: int) -> Response:
    """Only a succeeded job's shots with a picture have one."""
    return _private(_stored(service, job_id, "thumbnails", f"{index}.jpg"), "image/jpeg")


@router.get("/v1/jobs/{id}/thumbnail", **_documented("image/jpeg"))
def get_top_thumbnail(service: Running, job_id: JobId) -> Response:
    """The top shot's."""
    if get_job(service.storage, job_id).status != "succeeded":
        return _private(None, "image/jpeg")
    with service.storage.database.reading() as session:
        index = load_analysis(session, job_id).top_shot
    return get_thumbnail(service, job_id, index)


@router.get("/v1/jobs/{id}/previews")
def list_previews(service: Running, job_id: JobId) -> Previews:
    return Previews.model_validate_json(_stored(service, job_id, "previews", INDEX) or "{}")


@router.get("/v1/jobs/{id}/previews/stills/{number}", **_documented("image/webp"))
def get_still(service: Running, job_id: JobId, number: int) -> Response:
    return _private(_stored(service, job_id, "previews", f"stills/{number}.webp"), "image/webp")


@router.get("/v1/jobs/{id}/previews/clips/{number}", **_documented("video/mp4"))
def get_clip(service: Running, job_id: JobId, number: int) -> Response:
    return _private(_stored(service, job_id, "previews", f"clips/{number}.mp4"), "video/mp4")
