"""Policies: what is unsuitable for each profile, how much of it is allowed, and what needs a person."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from fracas.analysis.grades import GRADES
from fracas.analysis.report import MaxSeverity, MinLevel
from fracas.cues.prompts import Reason
from fracas.errors import InvalidRequestError, SettingsError, describe_invalid
from fracas.model.levels import LEVELS, Severity
from fracas.settings import Settings

SHIPPED = Path(__file__).with_name("policies.toml")
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Strictness = tuple[int, int, float]  # the lower, the stricter
AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    level: Annotated[MinLevel, AnyCase] | None = Field(None, description="Count from this, if above the policy's.")
    seconds_per_hour: Seconds
    reasons: dict[Annotated[Reason, AnyCase], Seconds] = Field({}, description="Seconds per hour for each.")
    longest_scene: Seconds | None = None


class ReviewLevels(BaseModel):
    """From these, one scene without a verdict sends the title to review."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    strong: Annotated[MinLevel | Literal["never"], AnyCase] = "medium"
    unsuitable: Annotated[MinLevel | Literal["never"], AnyCase] = "high"


class Policy(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
    level: Annotated[MinLevel, AnyCase] = Field(description="The lowest that is counted, and skipped.")
    max_severity: Annotated[MaxSeverity, AnyCase] = Field("none", description="The worst that the profile may see.")
    review: ReviewLevels = ReviewLevels()
    allow: Limits = Field(description="A title within all of these is allowed.")
    block: Limits = Field(description="A title beyond any of these is blocked.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        pairs = [
            (getattr(self.allow, name), getattr(self.block, name)) for name in ("seconds_per_hour", "longest_scene")
        ]
        pairs += [(limit, self.block.reasons.get(reason)) for reason, limit in self.allow.reasons.items()]
        same_level = self.at_least(self.allow.level) == self.at_least(self.block.level)
        if same_level and any(allow is not None and block is not None and allow > block for allow, block in pairs):
            raise ValueError("a limit under allow must not be above the same one under block")
        return self

    @property
    def strictness(self) -> Strictness:
        return GRADES[self.max_severity], LEVELS.index(self.level), self.allow.seconds_per_hour

    def refuses(self, severity: Severity | None) -> bool:
        return GRADES[severity] > GRADES[self.max_severity]

    def at_least(self, level: MinLevel | None) -> MinLevel:
        """Nothing below the policy's own level is unsuitable."""
        return max(self.level, level or self.level, key=LEVELS.index)


Policies = dict[str, Policy]
POLICIES: TypeAdapter[Policies] = TypeAdapter(
    Annotated[dict[Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,64}$")], Policy], Field(min_length=1)]
)


def load_policies(settings: Settings) -> Policies:
    path = settings.policies or SHIPPED
    try:
        return POLICIES.validate_python(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        raise SettingsError(f"The policies in {path} cannot be used ({cause}). Check FRACAS_POLICIES.") from None


def strictness_of(policies: Policies) -> dict[str, Strictness]:
    return {name: policy.strictness for name, policy in policies.items()}


def policy_named(policies: Policies, name: str) -> Policy:
    if name not in policies:
        raise InvalidRequestError(f"policy: there is none of that name. Choose from {', '.join(policies)}.")
    return policies[name]
