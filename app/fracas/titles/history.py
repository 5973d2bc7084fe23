"""The events of a title's history, to which acts are only ever added."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from fracas.analysis.report import Decision
from fracas.analysis.ruling import Moment, Ruling
from fracas.titles.findings import Shown
from fracas.titles.policies import Strictness

Choice = Literal["allow", "block"] | None  # None leaves it to the policy
Hidden = Field(exclude=True)  # stored, but of no use to clients


@dataclass(frozen=True)
class ModelName:
    name: str
    version: str


@dataclass(frozen=True)
class SourceVersion:
    location: Annotated[str | None, Field(description="Without credentials; null for an upload.")]
    version: Annotated[str | None, Field(description="An ETag, a size and time, or an upload's SHA-256, once known.")]


@dataclass(frozen=True, kw_only=True)
class Act:
    revision: Annotated[int, Field(description="The title's, once this was added.")] = 0
    at: Moment = 0
    by: Annotated[str | None, Field(description="A reviewer's name, `api-key` or `local`; null for Fracas.")] = None
    job_id: str | None = None


@dataclass(frozen=True, kw_only=True)
class VideoSent(Act):
    """Or retried, since the source may hold another video by then."""

    type: Literal["video"] = "video"
    video_id: str
    name: str
    source: SourceVersion


@dataclass(frozen=True, kw_only=True)
class RescoreQueued(Act):
    type: Literal["rescore"] = "rescore"
    video_id: str  # a new one if the source is read again
    of_job_id: str


@dataclass(frozen=True, kw_only=True)
class AnalysisEnded(Act):
    type: Literal["analysis"] = "analysis"
    status: Literal["succeeded", "failed", "cancelled"]
    model: ModelName
    source: SourceVersion
    complete: bool


@dataclass(frozen=True, kw_only=True)
class JobDeleted(Act):
    type: Literal["deletion"] = "deletion"
    shown: Annotated[Shown | None, Hidden] = None  # kept of its report if the title has been signed off


@dataclass(frozen=True, kw_only=True)
class SignOff(Act):
    type: Literal["sign-off"] = "sign-off"
    video_id: str
    decisions: dict[str, Choice]
    note: str | None = None
    analysed: bool  # whether there was an analysis to see
    policies: Annotated[dict[str, Strictness], Hidden] = field(default_factory=dict)  # those of that time
    # Before there was `uncut`, a violent verdict blocked the strictest policy, so its reviewer meant no allow.
    violence_blocks: Annotated[bool, Hidden] = False


@dataclass(frozen=True, kw_only=True)
class Withdrawal(Act):
    type: Literal["withdrawal"] = "withdrawal"
    withdraws: Annotated[int, Field(description="The revision of a sign-off or a verdict.")]


@dataclass(frozen=True, kw_only=True)
class Decided(Act):
    """A record of what followed from the others."""

    type: Literal["decisions"] = "decisions"
    decisions: dict[str, Decision]


Event = Annotated[
    VideoSent | RescoreQueued | AnalysisEnded | JobDeleted | Ruling | SignOff | Withdrawal | Decided,
    Field(discriminator="type"),
]
