"""A title as clients see it."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from fracas.analysis.report import Advisory, Decision, Summary
from fracas.problem import Problem
from fracas.storage.tables import JobRow, Status, TitleRow, WebhookRow
from fracas.titles.advisory import advise
from fracas.titles.case import Case, Review
from fracas.titles.history import ModelName
from fracas.webhooks.outbox import Webhook

NO_SUCH_TITLE = "There is no such title. It may have been deleted."
LAPSES = {
    "another video": "The latest video is not known to show the same picture as the one that was signed off",
    "violence marked since": "Part of it was marked violent after the sign-off",
    "a later one withdrawn": "Its reviewer has withdrawn a later sign-off",
}


class LapsedReview(Review):
    because: str


class Title(BaseModel):
    id: str
    reference: str | None
    revision: int = Field(description="Rises with each event in its history.")
    name: str = Field(description="The latest video's.")
    video_id: str = Field(description="Changes with a new video or a retry, but not with a re-score of the same file.")
    status: Status = Field(description="The latest job's.")
    progress: float = Field(description="The latest job's.")
    error: Problem | None = Field(description="The latest job's.")
    rescoring: bool = Field(description="Whether the latest job is a re-score.")
    can_retry: bool = Field(description="Whether the latest job can be retried without a `url`.")
    job_id: str = Field(description="The latest job.")
    analysis_job_id: str | None = Field(description="The job whose analysis is in force.")
    model: ModelName = Field(description="Of the analysis in force, or else of the latest job.")
    summary: Summary | None = Field(description="Of the analysis in force, at `medium`, with verdicts applied.")
    decisions: dict[str, Decision]
    advisory: Advisory | None = Field(description="null while the latest video has no analysis.")
    review: Review | None = Field(description="The sign-off, while it holds.")
    lapsed_review: LapsedReview | None
    unapplied_verdicts: int = Field(description="Given on another video, where this one shows something else.")
    created_at: datetime
    updated_at: datetime = Field(description="Rises with every change of summary, decisions, skips or review.")
    webhook: Webhook | None

    @classmethod
    def of(cls, row: TitleRow, latest: JobRow, webhook: WebhookRow | None) -> "Title":
        case = Case.model_validate(row.case)
        review = case.review and case.review.model_dump()
        return cls.model_validate(
            {
                name: getattr(row, name)
                for name in ("id", "reference", "revision", "name", "job_id", "analysis_job_id", "decisions")
            }
            | {name: datetime.fromtimestamp(getattr(row, name), UTC) for name in ("created_at", "updated_at")}
            | {
                "video_id": case.video_id,
                "rescoring": latest.rescores is not None,
                "can_retry": latest.can_retry,
                "status": latest.status,
                "progress": latest.progress,
                "error": latest.error,
                "model": ModelName(name=row.model_name, version=row.model_version),
                "summary": case.findings and case.findings.summary,
                "advisory": advise(case.findings) if case.findings and not case.unanalysed else None,
                "review": None if case.lapse else review,
                "lapsed_review": review | {"because": LAPSES[case.lapse]} if review and case.lapse else None,
                "unapplied_verdicts": case.unapplied_verdicts,
                "webhook": Webhook.of(webhook),
            }
        )
