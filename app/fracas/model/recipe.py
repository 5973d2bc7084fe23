"""A recipe: which cues, over what windows, with which classifiers and which fusion."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from fracas.cues.appearance import Appearance
from fracas.cues.audio_statistics import AudioStatistics
from fracas.cues.audio_words import AudioWords
from fracas.cues.block_motion import BlockMotion
from fracas.cues.colour import Colour
from fracas.cues.dynamics import Dynamics
from fracas.cues.flash import Flash
from fracas.cues.hog_hof import HogHof
from fracas.cues.loudness import Loudness
from fracas.cues.prompts import Prompts
from fracas.cues.sound_texture import SoundTexture
from fracas.cues.sparse_audio import SparseAudio
from fracas.cues.violent_flows import ViolentFlows
from fracas.signals.base import Signal
from fracas.signals.catalogue import Catalogue
from fracas.signals.section import Section
from fracas.timeline.spans import Span, split
from fracas.timeline.timeline import Timeline

SoundCue = AudioStatistics | AudioWords | SparseAudio | SoundTexture | Loudness
PictureCue = BlockMotion | Dynamics | Flash | ViolentFlows | HogHof | Colour | Prompts | Appearance
Share = Annotated[float, Field(gt=0, lt=1)]
Choices = Annotated[list[PositiveFloat], Field(min_length=1)]


class ClassifierRecipe(Section):
    """Where a list has several values, cross-validation by group chooses."""

    kernel: list[Literal["rbf", "linear"]] = Field(["rbf"], min_length=1)
    c: Choices = Field([0.1, 1.0, 10.0])
    gamma: Choices = Field([0.25, 1.0])  # in units of one over the features' total variance
    partitions: list[PositiveInt] = Field([1], min_length=1)
    standardise: bool = True
    nonviolent_per_violent: PositiveFloat = 1.0
    max_examples: int = Field(4000, ge=10)  # for each partition


class CueRecipe(Section):
    features: Annotated[SoundCue | PictureCue, Field(discriminator="kind")]
    classifier: ClassifierRecipe = ClassifierRecipe()
    prefer_sound_files: bool = False
    mix_sound_files: bool = False


class FusionRecipe(Section):
    cues: Annotated[list[str], Field(min_length=1)]
    kind: Literal["linear", "svm"] = "linear"
    classifier: ClassifierRecipe = ClassifierRecipe(kernel=["linear", "rbf"], c=[0.1], gamma=[0.05])
    violent_share: Share = 0.1  # scores are probabilities for such footage, however the labels happen to be mixed
    min_weight: NonNegativeFloat = 0.0
    evenness: NonNegativeFloat = 0.0  # how strongly the weights are drawn towards each other
    context_share: float = Field(0.0, ge=0, le=1)
    context_seconds: PositiveFloat = 2.0
    max_dilution: NonNegativeFloat = 1.5


class ScenesPerHour(Section):
    low: NonNegativeFloat = 30
    medium: NonNegativeFloat = 6
    high: NonNegativeFloat = 2


class LevelsRecipe(Section):
    low_catches: Share = 0.9
    medium_false_alarms: Share = 0.08
    high_precision: Share = 0.9
    strong_false_scenes: ScenesPerHour = ScenesPerHour()
    mild_errors: Share = 0.11  # of worse violence, that may be called mild


class Recipe(Section):
    seed: int = Field(0, ge=0, lt=2**32)
    windows: Literal["shots", "stretches"] | Annotated[float, Field(ge=0.2)]
    cues: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], CueRecipe]
    signals: Catalogue = Catalogue()
    fusion: FusionRecipe
    levels: LevelsRecipe = LevelsRecipe()

    @model_validator(mode="after")
    def _check_fused_cues(self) -> Self:
        if unknown := set(self.fusion.cues) - set(self.cues):
            raise ValueError(f"fusion.cues names {', '.join(sorted(unknown))}, which is not under [cues]")
        return self

    @property
    def used_signals(self) -> list[Signal]:
        return list(dict.fromkeys(getattr(self.signals, cue.features.signal.name) for cue in self.cues.values()))

    @property
    def describes_severity(self) -> bool:
        return any(isinstance(cue.features, Prompts) and cue.features.severity for cue in self.cues.values())

    @property
    def fused_columns(self) -> list[int]:
        """Where the fused cues stand among all cues' scores."""
        return [list(self.cues).index(name) for name in self.fusion.cues]

    def windows_of(self, timeline: Timeline) -> list[Span]:
        """In time order; each lies inside one shot."""
        if isinstance(self.windows, str):
            return timeline.shots if self.windows == "shots" else timeline.stretches
        return [piece for shot in timeline.shots for piece in split(shot, self.windows)]
