"""Who may call, decided before any of the body is read."""

import ipaddress
import re
import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from fracas.api.problems import problem_response
from fracas.errors import ForbiddenError, FracasError, UnauthorizedError
from fracas.problem import Problem
from fracas.settings import Settings

OPEN_PATHS = re.compile(r"/|/healthz|/readyz|/static/.*")
REVIEWERS_CALLS = re.compile(
    r"(GET|HEAD) (?!/metrics).*|POST /v1/titles/[^/]+/verdicts|(PUT|DELETE) /v1/titles/[^/]+/review"
    r"|DELETE /v1/titles/[^/]+/verdicts/[^/]+|PUT /v1/jobs/[^/]+/shots/[^/]+/verdict|(PUT|POST) /v1/desks/.*"
)


@dataclass(frozen=True)
class Caller:
    name: str
    reviews_only: bool


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class AccessControl:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self._callers = dict.fromkeys(settings.api_keys, Caller("api-key", reviews_only=False))
        self._callers |= {key: Caller(name, reviews_only=True) for key, name in settings.reviewers.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            check = self._check_key if self._callers else self._check_origin
            scope["caller"] = check(scope["method"], scope["path"], Headers(scope=scope))
        except FracasError as refusal:
            await problem_response(Problem.of(refusal))(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _check_key(self, method: str, path: str, headers: Headers) -> Caller | None:
        if OPEN_PATHS.fullmatch(path):
            return None
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        for key, caller in self._callers.items():
            if secrets.compare_digest(offered.strip().encode("latin-1"), key.encode()) and scheme.lower() == "bearer":
                if caller.reviews_only and not REVIEWERS_CALLS.fullmatch(f"{method} {path}"):
                    raise ForbiddenError("A reviewer's key reads, gives verdicts and signs off. This needs an API key.")
                return caller
        raise UnauthorizedError("Send a valid key as `Authorization: Bearer KEY`.")

    def _check_origin(self, method: str, path: str, headers: Headers) -> Caller:
        """Without keys, any page in the user's browser could reach the service, directly or by rebinding its DNS."""
        host = headers.get("host", "")
        if not is_loopback(re.sub(r":\d+$", "", host)):
            raise ForbiddenError(
                "Without keys, Fracas answers only as localhost. Set FRACAS_API_KEYS to use other names."
            )
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if (foreign and not OPEN_PATHS.fullmatch(path)) or headers.get("origin", f"http://{host}") != f"http://{host}":
            raise ForbiddenError("Requests from other sites' pages are refused. Call Fracas from your backend.")
        return Caller("local", reviews_only=False)


async def _caller_name(request: Request) -> str:
    return request.scope["caller"].name


CallerName = Annotated[str, Depends(_caller_name)]
