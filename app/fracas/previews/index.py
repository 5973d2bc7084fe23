"""The stored form: a zip of index.json, stills/N.webp and clips/N.mp4."""

from typing import Literal

from pydantic import BaseModel, Field

from fracas.analysis.report import Timed

INDEX = "index.json"


class Previews(BaseModel):
    """Each in time order, and numbered by its place in the list."""

    format_version: Literal[1] = 1
    clips: list[Timed] = Field([], description="A clip's time 0 is its `start`.")
    stills: list[Timed] = []
