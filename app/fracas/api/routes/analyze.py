"""POST /v1/analyze: a job that is waited for."""

import asyncio
import math
import re
import threading
import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from starlette.requests import ClientDisconnect

from fracas.api import rendering
from fracas.api.problems import problem_response
from fracas.api.routes.jobs import accepted
from fracas.api.service import Running, Service
from fracas.api.submission import VideoOptions, request_body, submit
from fracas.errors import ConflictError, OutageError, UnavailableError
from fracas.exports.formats import View
from fracas.jobs.job import Job
from fracas.jobs.queries import get_job, job_report
from fracas.jobs.store import Deletions
from fracas.storage.breaker import despite_outages
from fracas.storage.tables import ACTIVE
from fracas.titles.decisions import with_decisions

router = APIRouter(tags=["analysis"])
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.05, 1.0


class AnalyzeOptions(rendering.ReportOptions, VideoOptions):
    decisions: bool = Field(False, description="Add each policy's decision, and the advisory. `policy` does too.")


@router.post(
    "/v1/analyze",
    responses=rendering.DOCUMENTED | {202: {"model": Job, "description": "The wait ran out; the job goes on."}},
    openapi_extra=request_body(remote=False),
)
async def analyze(
    request: Request,
    service: Running,
    options: Annotated[AnalyzeOptions, Query()],
    prefer: Annotated[str, Header(description="`wait=N`: answer 202 and keep the job if N seconds pass.")] = "",
) -> Response:
    """Analyse a video and answer with its report. Unless the answer is 202, nothing is stored."""
    patience = float(match[1]) if (match := re.search(r'(?i)\bwait\s*=\s*"?(\d+)', prefer)) else math.inf
    view = await run_in_threadpool(options.view, request, service)
    job = await submit(request, service, options, waited=True)
    kept = False
    try:
        job = await _wait(request, service, job, time.monotonic() + patience, keeps=patience < math.inf)
        if job.status in ACTIVE:
            job = await run_in_threadpool(service.store.keep, job.id, request.scope["caller"].name)
            kept = True
            return accepted(job)
        if job.error:
            return problem_response(job.error)
        if job.status == "cancelled":
            raise ConflictError("The analysis was cancelled.")
        return await run_in_threadpool(_answer, service, job.id, view, options.decisions or bool(options.policy))
    finally:
        if not kept:
            await _discard(service, job.id)


def _answer(service: Service, job_id: str, view: View, decides: bool) -> Response:
    report, rulings = job_report(service.storage, job_id)
    return rendering.report_response(with_decisions(report, service.policies()) if decides else report, rulings, view)


async def _discard(service: Service, job_id: str) -> None:
    try:
        await run_in_threadpool(Deletions(service.store).delete_job, job_id)
    except OutageError:  # on a thread of its own, so that neither the answer nor the shared pool waits for the database
        threading.Thread(
            target=despite_outages, args=(lambda: Deletions(service.store).delete_job(job_id),), daemon=True
        ).start()


async def _wait(request: Request, service: Service, job: Job, deadline: float, *, keeps: bool) -> Job:
    started = time.monotonic()
    while job.status in ACTIVE and (now := time.monotonic()) < deadline:
        if now >= service.stop_by:
            if keeps:
                break
            raise UnavailableError("The service is shutting down. Send the video again.")
        await asyncio.sleep(min(MIN_POLL_SECONDS + (now - started) / 50, MAX_POLL_SECONDS, deadline - now))
        if await request.is_disconnected():
            raise ClientDisconnect
        with suppress(OutageError):
            job = await run_in_threadpool(get_job, service.storage, job.id)
    return job
