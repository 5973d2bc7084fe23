"""Scenes to review, verdicts, sign-offs, the history, and verdicts as labels."""

from functools import cache, partial
from typing import Annotated, Self

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import BaseModel, Field, model_validator

from fracas.analysis.report import MinLevel, Shot, Verdict
from fracas.analysis.ruling import Ruling
from fracas.api.access import CallerName
from fracas.api.bodies import Body
from fracas.api.rendering import attachment
from fracas.api.routes.jobs import JobId
from fracas.api.routes.titles import TitleId
from fracas.api.service import Running
from fracas.errors import InvalidRequestError, NotFoundError
from fracas.exports.tables import labels_csv
from fracas.jobs.queries import get_job, job_report
from fracas.model.levels import Severity
from fracas.storage.tables import Text, TitleRow
from fracas.titles import labels
from fracas.titles.history import Choice, Event
from fracas.titles.history_store import page_of_events
from fracas.titles.policy_store import policies_in_force
from fracas.titles.reviews import Reviews, Seen
from fracas.titles.scenes import ReviewScene, review_scenes
from fracas.titles.store import existing, stored_state, stored_title
from fracas.titles.title import Title

router = APIRouter(tags=["review"])
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
SeenJob = Annotated[Text | None, Field(description="The job whose video the reviewer saw, in case another has come.")]
Note = Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]*$")]
VERDICT_ID = r"^[A-Za-z0-9_-]{1,64}$"
VerdictId = Annotated[str, Field(pattern=VERDICT_ID)]
LATEST_REVISION = "The title's revision as the reviewer saw it. If it is not the latest, the call gets 409."


async def _reviews(service: Running, title_id: TitleId, by: CallerName) -> Reviews:
    return Reviews(service.store.titles, title_id, by)


Reviewing = Annotated[Reviews, Depends(_reviews)]


class VerdictBody(Body):
    verdict: Verdict | None = Field(description="null withdraws what stands there.")
    severity: Severity | None = Field(None, description="Of violence. Default: the model's, and at least moderate.")
    note: Note | None = None

    @model_validator(mode="after")
    def _check_severity(self) -> Self:
        if self.severity and self.verdict != "violent":
            raise ValueError("only a violent verdict has a severity")
        return self

    def ruling(self, start: float, end: float, job_id: str | None = None, id: str | None = None) -> Ruling:
        return Ruling(start, end, self.verdict, job_id=job_id, note=self.note or None, id=id, severity=self.severity)


class RangeVerdict(VerdictBody):
    start: Seconds
    end: Seconds


class RangeVerdictBody(RangeVerdict):
    job_id: SeenJob = None
    id: VerdictId | None = Field(None, description="Your own. It makes a repeat safe, and lets you undo the verdict.")
    seen: Annotated[list[RangeVerdict], Field(fail_fast=True)] | None = Field(
        None, description="The verdicts that the reviewer saw there. If this one would undo another, it gets 409."
    )
    revision: int | None = Field(
        None, description="The title's as the reviewer saw it. Undoing a later verdict gets 409."
    )
    after: Annotated[list[VerdictId], Field(fail_fast=True)] = Field(
        [], description="With `revision`: the ids of the reviewer's own verdicts since, which this one may undo."
    )


class SignOffBody(Body):
    decisions: Annotated[dict[Text, Choice], Field(fail_fast=True)] = Field(
        {}, description="By policy; these replace what it would decide. null ends an earlier choice."
    )
    note: Note | None = None
    job_id: SeenJob = None
    revision: int | None = Field(None, description=LATEST_REVISION)


class WithdrawalBody(Body):
    revision: int | None = Field(None, description=LATEST_REVISION)


class VerdictList(BaseModel):
    verdicts: list[Ruling] = Field(description="Those in force, in time order.")
    unapplied: list[Ruling] = Field(description="Given on another video, where this one shows something else.")


class SceneList(BaseModel):
    job_id: str = Field(description="Of the analysis in force.")
    scenes: list[ReviewScene]
    deciding: int = Field(description="How many scenes from `low` up can still change a `decision`.")
    deciding_uncut: int = Field(description="How many others can change an `uncut`.")


class HistoryPage(BaseModel):
    events: list[Event]
    next_cursor: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")


@router.get("/v1/titles/{id}/scenes")
def list_scenes(service: Running, title_id: TitleId, min_level: MinLevel = "medium") -> SceneList:
    """What a reviewer should look at: flagged scenes whatever their verdicts, gaps, and violence marked elsewhere."""
    with service.storage.database.reading() as session:
        state = stored_state(session, title_id)
        analysis = state.videos.analysis_of(job_id := state.videos.analysis().job_id)
        policies, earlier = policies_in_force(session)[1], state.verdicts.unsettled_violence()
        scenes_from = cache(partial(review_scenes, analysis, state.verdicts.applied(), earlier, state.case(), policies))
    return SceneList(
        job_id=job_id,
        scenes=scenes_from(min_level),
        deciding=sum(bool(each.decides) for each in scenes_from("low")),
        deciding_uncut=sum(bool(each.decides_uncut) and not each.decides for each in scenes_from("low")),
    )


@router.post("/v1/titles/{id}/verdicts")
def post_verdict(reviews: Reviewing, body: RangeVerdictBody) -> Title:
    """Override the model over a range. The latest verdict stands where they overlap."""
    seen = None if body.seen is None else [each.ruling(each.start, each.end) for each in body.seen]
    ruling = body.ruling(body.start, body.end, body.job_id, body.id)
    return reviews.give_verdict(ruling, Seen(seen, body.revision, set(body.after)))


@router.get("/v1/titles/{id}/verdicts")
def list_verdicts(service: Running, title_id: TitleId) -> VerdictList:
    with service.storage.database.reading() as session:
        verdicts = stored_state(session, title_id).verdicts
    return VerdictList(verdicts=verdicts.applied(), unapplied=verdicts.unapplied)


@router.delete("/v1/titles/{id}/verdicts/{verdict_id}")
def undo_verdict(reviews: Reviewing, verdict_id: Annotated[str, Path(pattern=VERDICT_ID)]) -> Title:
    """Undo a verdict of your own. Those that it covered stand again."""
    return reviews.undo_verdict(verdict_id)


@router.put("/v1/titles/{id}/review")
def sign_off(
    reviews: Reviewing,
    body: SignOffBody | None = None,
    revision: Annotated[int | None, Query(description=LATEST_REVISION)] = None,
    dry_run: Annotated[bool, Query(description="Answer with the title as it would be, and store nothing.")] = False,
) -> Title:
    """Sign the latest video off, which settles the decisions that waited for a person."""
    body = body or SignOffBody()
    seen = _given_once(revision, body.revision)
    return reviews.sign_off(body.decisions, body.note or None, body.job_id, seen, dry_run=dry_run)


@router.delete("/v1/titles/{id}/review")
def withdraw_sign_off(
    reviews: Reviewing,
    body: WithdrawalBody | None = None,
    revision: Annotated[int | None, Query(description=LATEST_REVISION)] = None,
    sign_off: Annotated[int | None, Query(description="The revision of the sign-off. Default: the latest.")] = None,
) -> Title:
    """Withdraw one sign-off. A repeat of the call withdraws no other."""
    return reviews.withdraw_sign_off(sign_off, _given_once(revision, body.revision if body else None))


def _given_once(in_query: int | None, in_body: int | None) -> int | None:
    if len({in_query, in_body} - {None}) > 1:
        raise InvalidRequestError("revision: the query and the body give different values. Give it once.")
    return in_body if in_query is None else in_query


@router.get("/v1/titles/{id}/history")
def get_history(
    service: Running,
    title_id: TitleId,
    limit: Annotated[int, Query(ge=1, le=500)] = 200,
    cursor: Annotated[str, Query(pattern=r"^[0-9]{1,9}$", description="The revision after which to begin.")] = "0",
) -> HistoryPage:
    """All that has been done to the title, oldest first."""
    with service.storage.database.reading() as session:
        existing(stored_title(session, title_id))
        events = page_of_events(session, title_id, int(cursor), limit + 1)
    return HistoryPage(events=events[:limit], next_cursor=str(events[-2].revision) if len(events) > limit else None)


@router.put("/v1/jobs/{id}/shots/{index}/verdict")
def put_verdict(service: Running, job_id: JobId, index: int, body: VerdictBody, by: CallerName) -> Shot:
    """A verdict on the job's title, over one shot."""
    title_id, (report, _) = get_job(service.storage, job_id).title_id, job_report(service.storage, job_id)
    shot = next((shot for shot in report.shots if shot.index == index), None)
    if shot is None:
        raise NotFoundError(f"The report has no such shot: its indices run from 0 to {len(report.shots) - 1}.")
    ruling = body.ruling(shot.start, shot.end, job_id)
    Reviews(service.store.titles, title_id or "", by).give_verdict(ruling, Seen())
    return shot.model_copy(update={"verdict": body.verdict})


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
        titles = labels.judged_titles(session, *(column == value for column, value in asked if value is not None))
        videos = [video for each in titles for video in labels.judged_videos(session, each, job)]
    return Response(labels_csv(labels.label_rows(videos)), media_type="text/csv", headers=attachment("labels.csv"))
