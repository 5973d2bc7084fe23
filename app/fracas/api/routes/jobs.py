"""Making, following and ending jobs."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import BaseModel, Field

from fracas.api import rendering
from fracas.api.access import CallerName
from fracas.api.bodies import Body
from fracas.api.service import Running
from fracas.api.submission import JobOptions, LongText, request_body, submit
from fracas.jobs import queries
from fracas.jobs.job import NO_SUCH_JOB, Job, check_id
from fracas.jobs.store import Deletions
from fracas.sources.addresses import check_remote
from fracas.storage.tables import Priority, Status, Text

router = APIRouter(tags=["jobs"])


async def _job_id(id: str) -> str:
    return check_id(id, NO_SUCH_JOB)


JobId = Annotated[str, Depends(_job_id)]


class JobPage(BaseModel):
    jobs: list[Job]
    next_cursor: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")


class Retry(Body):
    url: LongText | None = Field(None, description="In place of the job's source.")
    priority: Priority | None = Field(None, description="Default: as before.")


def accepted(job: Job) -> Response:
    return Response(job.model_dump_json(), 202, {"Location": f"/v1/jobs/{job.id}"}, "application/json")


@router.post("/v1/jobs", status_code=202, response_model=Job, openapi_extra=request_body(remote=True))
async def create_job(
    request: Request,
    service: Running,
    options: Annotated[JobOptions, Query()],
    idempotency_key: Annotated[str | None, Header(max_length=255, description="Makes a retry safe.")] = None,
) -> Response:
    """Queue a video: an upload, or JSON with a `url` or a `path`."""
    return accepted(await submit(request, service, options, key=idempotency_key or None))


@router.get("/v1/jobs")
def list_jobs(
    service: Running,
    status: Status | None = None,
    reference: Text | None = None,
    title_id: Text | None = None,
    model_version: Text | None = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,18}$")] = None,
) -> JobPage:
    """Jobs, newest first."""
    filters = {"status": status, "reference": reference, "title_id": title_id, "model_version": model_version}
    jobs, following = queries.page_of_jobs(service.storage, filters, int(cursor) if cursor else None, limit)
    return JobPage(jobs=jobs, next_cursor=None if following is None else str(following))


@router.get("/v1/jobs/{id}")
def get_job(service: Running, job_id: JobId) -> Job:
    return queries.get_job(service.storage, job_id)


@router.get("/v1/jobs/{id}/report", responses=rendering.DOCUMENTED)
def get_report(
    request: Request, service: Running, job_id: JobId, options: Annotated[rendering.ReportOptions, Query()]
) -> Response:
    """The report or a skip list, with reviewers' verdicts applied."""
    return rendering.report_response(*queries.job_report(service.storage, job_id), options.view(request, service))


@router.post("/v1/jobs/{id}/cancel")
def cancel_job(service: Running, job_id: JobId, by: CallerName) -> Job:
    return service.store.cancel(job_id, by)


@router.post("/v1/jobs/{id}/retry", status_code=202, response_model=Job)
def retry_job(service: Running, job_id: JobId, by: CallerName, body: Retry | None = None) -> Response:
    """Queue a failed or cancelled job again."""
    body = body or Retry()
    if body.url is not None:
        check_remote(body.url, service.settings)
    priority = body.priority or queries.get_job(service.storage, job_id).priority
    queries.check_queue(service.storage, priority)
    return accepted(service.store.retry(job_id, body.url, priority, by))


@router.delete("/v1/jobs/{id}", status_code=204)
def delete_job(service: Running, job_id: JobId, by: CallerName) -> None:
    """Stop the job and erase all that is stored of it. A title goes with its last job."""
    queries.get_job(service.storage, job_id)
    Deletions(service.store).delete_job(job_id, by)
    service.storage.database.flush()
