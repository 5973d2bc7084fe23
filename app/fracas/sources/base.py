"""What every source can do."""

from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import BaseModel, Field

from fracas.media.footage import Footage
from fracas.settings import Settings


class Source(BaseModel):
    location: str = Field(repr=False)  # it may hold a credential

    @property
    def name(self) -> str:
        return Path(self.location).name

    @property
    def identity(self) -> str:
        """The same for two requests that mean the same video."""
        return self.location

    def open(self, scratch: Path, settings: Settings) -> AbstractContextManager[Footage]:
        """`scratch` is an empty folder, which the caller removes."""
        raise NotImplementedError
