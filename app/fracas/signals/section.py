"""What every table of a recipe has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A model's manifest is JSON, which cannot hold infinity.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
