"""A file on a web server, downloaded whole before it is read."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from pathlib import Path, PurePosixPath
from typing import Literal

import httpx

from fracas.errors import NotVideoError
from fracas.media.file import open_file
from fracas.media.footage import Footage
from fracas.media.losses import UNSURE_END
from fracas.network.credentials import without_signature
from fracas.network.download import Download
from fracas.network.outbound import Outbound
from fracas.settings import Settings
from fracas.sources.base import Source
from fracas.sources.room import check_room


class HttpFile(Source):
    kind: Literal["url"] = "url"

    @property
    def name(self) -> str:
        return PurePosixPath(httpx.URL(self.location).path).name

    @property
    def identity(self) -> str:
        return without_signature(self.location)

    @contextmanager
    def open(self, scratch: Path, settings: Settings) -> Iterator[Footage]:
        end_is_sure = asyncio.run(self._download(scratch / "video", settings))
        try:
            with open_file(scratch / "video") as file:
                yield Footage(file, end_is_sure=end_is_sure)
        except NotVideoError as error:
            raise error if end_is_sure else NotVideoError(f"{error} {UNSURE_END}") from None

    async def _download(self, target: Path, settings: Settings) -> bool:
        def check_size(stored: int, coming: int) -> None:
            check_room(target.parent, settings, stored=stored, coming=coming)

        async with aclosing(Outbound(settings)) as outbound:
            with target.open("wb") as file:
                download = Download(outbound, self.location, file, settings, check_size)
                await download.run()
        return download.end_is_sure
