"""Thumbnails, verdicts, and verdicts as labels."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from fracas.analysis.report import Shot, Verdict
from fracas.api.rendering import attachment
from fracas.api.routes.jobs import JobId
from fracas.api.service import Running
from fracas.api.submission import Text
from fracas.errors import NotFoundError
from fracas.exports.tables import labels_csv
from fracas.jobs import reviews

router = APIRouter(tags=["review"])


class VerdictBody(BaseModel, extra="forbid"):
    verdict: Verdict | None = Field(description="null withdraws the verdict.")


@router.get(
    "/v1/jobs/{id}/shots/{index}/thumbnail", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
)
def get_thumbnail(service: Running, job_id: JobId, index: int) -> Response:
    jpeg = service.storage.folder.thumbnail(job_id, index)
    if jpeg is None:
        raise NotFoundError("There is no such thumbnail. Only a succeeded job's shots with a picture have one.")
    return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "no-store"})


@router.put("/v1/jobs/{id}/shots/{index}/verdict")
def put_verdict(service: Running, job_id: JobId, index: int, body: VerdictBody) -> Shot:
    """Override the model for one shot, in this job's scenes, summary and skip lists."""
    return reviews.give_verdict(service.store, job_id, index, body.verdict)


@router.get("/v1/labels", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def get_labels(service: Running, job: Text | None = None, reference: Text | None = None) -> Response:
    """Verdicts as a label file for `fracas adapt`, `train` and `evaluate`."""
    if job is not None:
        service.store.get(job)
    rows = reviews.labels(service.store, job, reference)
    return Response(labels_csv(rows), media_type="text/csv", headers=attachment("labels.csv"))
