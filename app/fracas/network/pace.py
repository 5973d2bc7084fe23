"""The slowest that a peer may be."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from typing import TypeVar

from fracas.settings import Settings

T = TypeVar("T")


class Pace:
    """A peer has FRACAS_STALL_SECONDS of credit. Waiting for it spends that, and bytes earn it back.

    Raises TimeoutError when it runs out.
    """

    def __init__(self, settings: Settings) -> None:
        self._credit = self._most = settings.stall_seconds
        self._rate = settings.min_transfer_rate

    async def wait(self, step: Awaitable[T]) -> T:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self._credit):
                return await step
        finally:
            self._credit -= time.monotonic() - started

    async def chunks(self, stream: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        while (chunk := await self.wait(anext(stream, None))) is not None:
            self._credit = min(self._credit + len(chunk) / self._rate, self._most)
            yield chunk
