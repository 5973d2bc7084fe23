"""Downloads for callers on ordinary threads, over connections and with cookies that they share."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any, BinaryIO

from fracas.network.download import Download, RangeDownload
from fracas.network.outbound import Outbound
from fracas.settings import Settings


class Web:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._outbound = settings, Outbound(settings, keeps_cookies=True)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def download(
        self, url: str, file: BinaryIO, check_size: Callable[[int, int], None], first: int = 0, size: int | None = None
    ) -> Download:
        download = (Download if size is None else RangeDownload)(self._outbound, url, file, self._settings, check_size)
        if isinstance(download, RangeDownload) and size is not None:
            download.first, download.size = first, size
        self._run(download.run())
        return download

    def close(self) -> None:
        """Ends the downloads that are under way."""
        self._run(self._shut_down())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _shut_down(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._outbound.aclose()

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()
