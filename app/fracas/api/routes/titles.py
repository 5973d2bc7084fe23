"""Titles, their reports and the policies that decide on them."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from fracas.api import rendering
from fracas.api.access import CallerName
from fracas.api.bodies import Body
from fracas.api.routes.jobs import accepted
from fracas.api.service import Running
from fracas.jobs.job import Job, check_id
from fracas.jobs.queries import check_queue
from fracas.jobs.rescoring import rescoring_job
from fracas.jobs.store import Deletions
from fracas.storage.tables import Priority, Text
from fracas.titles import listing
from fracas.titles.policies import Policy
from fracas.titles.store import judged_report
from fracas.titles.title import NO_SUCH_TITLE, Title

router = APIRouter(tags=["titles"])


async def _title_id(id: str) -> str:
    return check_id(id, NO_SUCH_TITLE)


TitleId = Annotated[str, Depends(_title_id)]


class Rescore(Body):
    model: Text | None = Field(None, description="A name from /v1/models. Default: FRACAS_MODEL.")
    priority: Priority = "normal"


class NamedPolicy(Policy):
    name: str


class PolicyList(BaseModel):
    policies: list[NamedPolicy]


@router.get("/v1/titles")
def list_titles(service: Running, asked: Annotated[listing.TitleQuery, Query()]) -> listing.TitlePage:
    with service.storage.database.reading() as session:
        return listing.list_titles(session, asked)


@router.get("/v1/titles/{id}")
def get_title(service: Running, title_id: TitleId) -> Title:
    return service.store.titles.get(title_id)


@router.delete("/v1/titles/{id}", status_code=204)
def delete_title(service: Running, title_id: TitleId) -> None:
    """Erase the title with its jobs, history and files."""
    Deletions(service.store).delete_title(title_id)
    service.storage.database.flush()


@router.get("/v1/titles/{id}/report", responses=rendering.DOCUMENTED)
def get_title_report(
    request: Request, service: Running, title_id: TitleId, options: Annotated[rendering.ReportOptions, Query()]
) -> Response:
    """The report or a skip list of the analysis in force, with verdicts applied."""
    with service.storage.database.reading() as session:
        report, rulings = judged_report(session, title_id)
    return rendering.report_response(report, rulings, options.view(request, service))


@router.post("/v1/titles/{id}/rescore", status_code=202, response_model=Job)
def rescore_title(service: Running, title_id: TitleId, by: CallerName, body: Rescore | None = None) -> Response:
    """Score the stored measurements again. If the model needs others, the source is read again."""
    body = body or Rescore()
    new = rescoring_job(service.storage, title_id, service.model(body.model), body.priority, by)
    check_queue(service.storage, body.priority)
    return accepted(service.store.create(new))


@router.get("/v1/policies")
def list_policies(service: Running) -> PolicyList:
    return PolicyList(policies=[NamedPolicy(name=name, **dict(each)) for name, each in service.policies().items()])
