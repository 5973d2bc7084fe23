"""The report, as users receive and store it. Times are seconds on the player's clock."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from fracas.model.levels import Level, Severity, Style, Thresholds
from fracas.timeline.gaps import Gap

MinLevel = Literal["low", "medium", "high"]
MIN_LEVELS: tuple[MinLevel, ...] = get_args(MinLevel)
MaxSeverity = Literal["none", "mild", "moderate"]
Verdict = Literal["violent", "nonviolent"]
Outcome = Literal["allow", "review", "block"]
IfKnown = Field(exclude_if=lambda value: value is None)
Rated = Annotated[Severity | None, IfKnown, Field(description="How bad it is at worst. Left out if it is not known.")]


class Track(BaseModel):
    kind: Literal["picture", "sound"]
    index: int = Field(description="Its place among all the file's streams, from 0, as `ffprobe` counts.")
    codec: str | None
    language: str | None
    title: str | None
    rendition: str | None = Field(None, description="In HLS or DASH.", exclude_if=lambda name: name is None)


class Video(BaseModel):
    name: str
    path: str | None = Field(None, exclude_if=lambda path: path is None)
    duration: float
    width: int
    height: int
    has_audio: bool
    tracks: list[Track] = Field([], description="Those that were analysed.", exclude_if=lambda tracks: not tracks)
    start_time: float | None = Field(
        0.0,
        description="The file's own timestamp at time 0; null if its clock starts again midway. Left out if 0.",
        exclude_if=lambda time: time == 0,
    )


class ModelInfo(BaseModel):
    name: str
    version: str
    thresholds: Thresholds
    rates_severity: bool = Field(False, description="Left out if false.", exclude_if=lambda rates: not rates)


class Summary(BaseModel):
    score: float = Field(description="The top shot's.")
    level: Level | Literal["unknown"] = Field(description="`unknown` if part was not analysed, unless it is `high`.")
    severity: Rated = None
    flagged_seconds: float = Field(description="The total length of `scenes`.")
    complete: bool = Field(description="False if there are `gaps`. Never treat such a video as harmless.")
    seconds_by_level: dict[Level, float]


class Timed(BaseModel):
    start: float
    end: float


class Shot(Timed):
    rank: int
    index: int = Field(description="The order in time, from 0.")
    score: float = Field(description="Its highest window's, in 0..1.")
    level: Level = Field(description="How sure the model is, not how bad the shot is.")
    severity: Rated = None
    cues: dict[str, float | None] = Field(description="Each cue's highest score; null if it had no input.")
    reasons: list[str]
    verdict: Verdict | None = Field(
        None, description="A reviewer's, on all of it.", exclude_if=lambda verdict: verdict is None
    )


class Scene(Timed):
    score: float
    level: Level
    severity: Rated = None
    style: Annotated[Style | None, IfKnown] = None
    reasons: list[str]


class Window(Timed):
    score: float
    severity: Rated = None
    style: Annotated[Style | None, IfKnown] = None
    cues: dict[str, float | None]
    reasons: list[str]


class Decision(BaseModel):
    decision: Outcome = Field(description="For the title served with its skips.")
    because: str = Field(examples=["212 s an hour flagged at low; the limit is 30"])
    uncut: Outcome = Field(description="For a player that skips nothing.")


class Advisory(BaseModel):
    text: str = Field(examples=["Strong bloody violence; some gunfire"])
    severity: Severity | None = Field(
        description="The worst from `medium` up; null if there is none or it is not known."
    )
    codes: list[str] = Field(description="One for each phrase of `text`.", examples=[["strong.injury", "some.gunfire"]])
    seconds_by_reason: dict[str, float] = Field(description="Flagged at `medium`, each second under its first reason.")


class Report(BaseModel):
    schema_version: Literal[1] = 1
    video: Video
    model: ModelInfo
    summary: Summary
    shots: list[Shot]
    scenes: list[Scene]
    windows: list[Window] | None = Field(None, description="Left out with `top`.", exclude_if=lambda all: all is None)
    gaps: list[Gap]
    decisions: dict[str, Decision] | None = Field(None, description="By policy.", exclude_if=lambda all: all is None)
    advisory: Advisory | None = Field(None, exclude_if=lambda advisory: advisory is None)
