"""A log line and metrics for every request, and a problem document for any fault of ours."""

import logging
import re
import time
import uuid

from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fracas.api.problems import CLIENT_WENT_AWAY, problem_response
from fracas.errors import explained
from fracas.logs import log_context
from fracas.problem import Problem

REQUESTS = Counter("fracas_http_requests", "HTTP requests.", ["method", "route", "status"])
LATENCY = Histogram(
    "fracas_http_request_seconds", "HTTP latency.", ["route"], buckets=(0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600)
)
METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
QUIET_ROUTES = {"/healthz", "/readyz", "/metrics"}

log = logging.getLogger(__name__)


class Observation:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        offered = Headers(scope=scope).get("x-request-id", "")
        request_id = offered if re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII) else uuid.uuid4().hex
        status, started = None, time.perf_counter()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"})
                MutableHeaders(scope=message).setdefault(
                    "Cache-Control", "no-cache"
                )  # or old scripts outlive an upgrade
            await send(message)

        with log_context(request_id=request_id):
            try:
                await self.app(scope, receive, send_with_id)
            except Exception as error:
                problem = Problem.of(explained(error))
                if status is None:
                    await problem_response(problem)(scope, receive, send_with_id)
            finally:
                _record(scope, status or CLIENT_WENT_AWAY, time.perf_counter() - started)


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    REQUESTS.labels(method, route, status).inc()
    LATENCY.labels(route).observe(seconds)
    details = {"method": method, "path": scope["path"], "status": status, "seconds": round(seconds, 3)}
    log.log(logging.DEBUG if route in QUIET_ROUTES and status == 200 else logging.INFO, "request", extra=details)
