"""Request bodies: all come at a least pace, and JSON has a limit that is checked before it is parsed."""

from collections.abc import AsyncIterator
from contextlib import suppress

from fastapi import Request
from pydantic import BaseModel, model_validator
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fracas.api.parameters import check_names
from fracas.errors import TooLargeError, TooSlowError
from fracas.network.pace import Pace
from fracas.settings import Settings

MAX_JSON_BYTES = 500_000  # a verdict's `seen` can list thousands of others
TAKE_VIDEOS = {("POST", "/v1/jobs"), ("POST", "/v1/analyze")}  # these read their own bodies


class Body(BaseModel, extra="forbid"):
    """Stops at the first unknown field, since an error for each would take a hundred times the body's memory."""

    @model_validator(mode="before")
    @classmethod
    def _check_fields(cls, given: object) -> object:
        if isinstance(given, dict):
            check_names(list(given), cls.model_fields, "field")
        return given


class BodyLimit:
    """FastAPI would read a body of any size, for as long as it takes."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (scope["method"], scope["path"]) in TAKE_VIDEOS:
            return await self.app(scope, receive, send)
        with suppress(ClientDisconnect):
            unread = [await json_body(Request(scope, receive), self._settings)]

            async def replay() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await receive()

            await self.app(scope, replay, send)
        return None


async def paced_body(request: Request, settings: Settings) -> AsyncIterator[bytes]:
    """Its last chunk is empty."""
    try:
        async for chunk in Pace(settings).chunks(request.stream()):
            yield chunk
    except TimeoutError:
        raise TooSlowError("The request's body stalled, or came too slowly. Send it again.") from None


async def json_body(request: Request, settings: Settings) -> bytes:
    body = bytearray()
    _check_size(int(request.headers.get("content-length", 0)))
    async for chunk in paced_body(request, settings):
        body += chunk
        _check_size(len(body))
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_JSON_BYTES:
        raise TooLargeError(
            f"The JSON body is over the limit of {MAX_JSON_BYTES // 1000} kB. A video needs another Content-Type."
        )
