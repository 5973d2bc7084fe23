"""Where a video comes from. Each source gives picture and sound to read, and knows what is missing."""

from typing import Annotated

from pydantic import Field

from fracas.sources.http import HttpFile
from fracas.sources.local import LibraryFile, LocalFile

AnySource = Annotated[LocalFile | LibraryFile | HttpFile, Field(discriminator="kind")]
