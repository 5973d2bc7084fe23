"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fracas.errors import FracasError, InvalidRequestError, list_problems
from fracas.problem import Problem

MEDIA_TYPE = "application/problem+json"
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "30"},
    503: {"Retry-After": "5"},
}
CLIENT_WENT_AWAY = 499
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"description": text, "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
    for status, text in (("4XX", "The request or the video was refused."), ("5XX", "The service cannot do it now."))
}


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    return Response(problem.model_dump_json(), problem.status, headers or HEADERS.get(problem.status), MEDIA_TYPE)


async def _respond(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "-")
        return problem_response(Problem.named(code, error.status_code, f"{error.detail}. See /docs."), error.headers)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=CLIENT_WENT_AWAY)
    if isinstance(error, RequestValidationError):
        error = InvalidRequestError(list_problems((str(each["loc"][-1]), each["msg"]) for each in error.errors()))
    assert isinstance(error, FracasError)
    return problem_response(Problem.of(error))


def answer_with_problems(app: FastAPI) -> None:
    for kind in (FracasError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, _respond)
