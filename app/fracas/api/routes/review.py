"""Verdicts, sign-offs, and verdicts as labels."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from fracas.analysis.outline import Ruling
from fracas.analysis.report import Shot, Timed, Verdict
from fracas.api.access import CallerName
from fracas.api.bodies import Body
from fracas.api.rendering import attachment
from fracas.api.routes.jobs import JobId
from fracas.api.routes.titles import TitleId
from fracas.api.service import Running
from fracas.exports.tables import labels_csv
from fracas.jobs import reviews
from fracas.jobs.queries import get_job
from fracas.media.spans import Span
from fracas.storage.tables import Text, TitleRow
from fracas.titles import labels
from fracas.titles.decisions import FinalOutcome
from fracas.titles.dossier import Dossier
from fracas.titles.store import existing, stored_title
from fracas.titles.title import Title
from fracas.titles.verdicts import Mark

router = APIRouter(tags=["review"])
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
SeenJob = Annotated[Text | None, Field(description="The job whose video the reviewer saw, in case another has come.")]


class VerdictBody(Body):
    verdict: Verdict | None = Field(description="null withdraws what stands there.")


class RangeVerdict(VerdictBody):
    start: Seconds
    end: Seconds


class RangeVerdictBody(RangeVerdict):
    job_id: SeenJob = None
    seen: Annotated[list[RangeVerdict], Field(fail_fast=True)] | None = Field(
        None, description="The verdicts that the reviewer saw there. If this one would undo another, it gets 409."
    )


class SignOffBody(Body):
    decisions: Annotated[dict[Text, FinalOutcome], Field(fail_fast=True)] = Field(
        {}, description="By policy; these replace what it would decide."
    )
    job_id: SeenJob = None


class GivenVerdict(Timed):
    verdict: Verdict | None
    by: str | None = Field(description="A reviewer's name, `api-key` or `local`; null if given in release 0.1.0.")
    at: datetime

    @classmethod
    def of(cls, mark: Mark) -> "GivenVerdict":
        at = datetime.fromtimestamp(mark.at, UTC)
        return cls(start=mark.start, end=mark.end, verdict=mark.verdict, by=mark.by, at=at)


class VerdictList(BaseModel):
    verdicts: list[GivenVerdict] = Field(description="Those in force, in time order.")
    unapplied: list[GivenVerdict] = Field(description="Given on another video, where this one shows something else.")


@router.post("/v1/titles/{id}/verdicts")
def post_verdict(service: Running, title_id: TitleId, body: RangeVerdictBody, by: CallerName) -> Title:
    """Override the model over a range. The latest verdict stands where they overlap."""
    span = Span(body.start, body.end)
    seen = (
        None
        if body.seen is None
        else [Ruling(each.start, each.end, each.verdict) for each in body.seen if each.verdict]
    )
    return reviews.give_verdict(service.store, title_id, body.job_id, span, body.verdict, by, seen)


@router.get("/v1/titles/{id}/verdicts")
def list_verdicts(service: Running, title_id: TitleId) -> VerdictList:
    with service.storage.database.reading() as session:
        dossier = Dossier(session, existing(stored_title(session, title_id)))
        standing, unapplied = dossier.applied(), dossier.unapplied()
    return VerdictList(verdicts=list(map(GivenVerdict.of, standing)), unapplied=list(map(GivenVerdict.of, unapplied)))


@router.put("/v1/titles/{id}/review")
def sign_off(service: Running, title_id: TitleId, by: CallerName, body: SignOffBody | None = None) -> Title:
    """Sign the latest video off, which settles the decisions that waited for a person."""
    body = body or SignOffBody()
    return reviews.sign_off(service.store, title_id, body.job_id, body.decisions, by)


@router.delete("/v1/titles/{id}/review")
def withdraw_sign_off(service: Running, title_id: TitleId) -> Title:
    return reviews.withdraw_sign_off(service.store, title_id)


@router.put("/v1/jobs/{id}/shots/{index}/verdict")
def put_verdict(service: Running, job_id: JobId, index: int, body: VerdictBody, by: CallerName) -> Shot:
    """A verdict on the job's title, over one shot."""
    return reviews.give_shot_verdict(service.store, job_id, index, body.verdict, by)


@router.get("/v1/labels", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def get_labels(
    service: Running, job: Text | None = None, title: Text | None = None, reference: Text | None = None
) -> Response:
    """Verdicts as a label file for `fracas adapt`, `train` and `evaluate`."""
    asked = [(TitleRow.id, title), (TitleRow.reference, reference)]
    if title is not None:
        service.store.titles.get(title)
    if job is not None:
        asked.append((TitleRow.id, get_job(service.storage, job).title_id or ""))
    with service.storage.database.reading() as session:
        dossiers = labels.judged_titles(session, *(column == value for column, value in asked if value is not None))
        videos = [video for each in dossiers for video in labels.judged_videos(each, job)]
    return Response(labels_csv(labels.label_rows(videos)), media_type="text/csv", headers=attachment("labels.csv"))
