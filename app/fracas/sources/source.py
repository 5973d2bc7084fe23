"""A video's whereabouts, and opening it as a file or as a ladder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Literal

import httpx
from pydantic import BaseModel, Field

from fracas.media.adaptive.ladder import Ladder
from fracas.media.demux.footage import Expectations, Footage
from fracas.network.buckets import is_s3
from fracas.settings import Settings
from fracas.sources.addresses import is_remote
from fracas.sources.fetcher import Fetcher
from fracas.sources.manifests import manifest_in, read_ladder


class Source(BaseModel, frozen=True):
    kind: Literal["upload", "url", "path", "file"]  # a `file` is one that the machine's own user has named
    location: str = Field(repr=False)  # an address, which may hold a credential; or an upload's job id
    expectations: Expectations = Expectations()

    @property
    def name(self) -> str:
        is_web = is_remote(self.location) and not is_s3(self.location)
        return PurePosixPath(httpx.URL(self.location).path if is_web else self.location).name

    @contextmanager
    def open(self, scratch: Path, settings: Settings) -> Iterator[Footage | Ladder]:
        """`scratch` is an empty folder, which the caller removes."""
        if self.kind == "upload":  # never a manifest, which could name the service's own files
            from fracas.storage.file_store import (
                file_store_of,
            )  # here, so that `scan` need not load the service's libraries
            from fracas.storage.uploads import open_upload

            with open_upload(file_store_of(settings), self.location) as file:
                yield Footage(file)
            return
        with (
            closing(Fetcher(scratch, settings, any_file=self.kind == "file")) as fetcher,
            fetcher.open_first(self.location) as (footage, address),
        ):
            if (text := manifest_in(footage.file)) is None:
                yield footage
                return
            ladder = read_ladder(text, address, fetcher, self.expectations.audio_language, settings)
            yield replace(ladder, version=footage.version)
