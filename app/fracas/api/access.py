"""Who may call, decided before any of the body is read."""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from fracas.api.problems import problem_response
from fracas.errors import ForbiddenError, FracasError, UnauthorizedError
from fracas.jobs.job import Problem

OPEN_PATHS = re.compile(r"/|/healthz|/readyz|/static/.*")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class AccessControl:
    def __init__(self, app: ASGIApp, keys: list[str]) -> None:
        self.app = app
        self.keys = [key.encode() for key in keys]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope))
        await (problem_response(Problem.of(refusal)) if refusal else self.app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> FracasError | None:
        if self.keys:
            scheme, _, offered = headers.get("authorization", "").partition(" ")
            known = any(secrets.compare_digest(offered.strip().encode("latin-1"), key) for key in self.keys)
            if OPEN_PATHS.fullmatch(path) or (known and scheme.lower() == "bearer"):
                return None
            return UnauthorizedError("Send a valid key as `Authorization: Bearer KEY`.")
        # Without keys, any page in the user's browser could reach the service, directly or by rebinding its DNS.
        host = headers.get("host", "")
        if not is_loopback(re.sub(r":\d+$", "", host)):
            return ForbiddenError(
                "Without keys, Fracas answers only as localhost. Set FRACAS_API_KEYS to use other names."
            )
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not OPEN_PATHS.fullmatch(
            path
        )
        if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return ForbiddenError("Requests from other sites' pages are refused. Call Fracas from your backend.")
        return None
