"""Sharing the queue of titles among reviewers."""

from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field

from fracas.api.access import CallerName
from fracas.api.bodies import Body
from fracas.api.service import Running
from fracas.storage.tables import Text
from fracas.titles import desks
from fracas.titles.listing import TitleFilter

router = APIRouter(tags=["review"])
DeskId = Annotated[str, Path(pattern=r"^[\w-]{1,64}$", description="Chosen by the client, for one browser tab.")]


class Opened(Body):
    title_id: Text | None


class Passed(Body):
    passed: Annotated[list[Text], Field(fail_fast=True, max_length=10_000)] = Field(
        [], description="Title ids to leave out."
    )


class Desk(BaseModel):
    title_id: str | None
    others: list[str] = Field([], description="Who else has that title open.")


@router.put("/v1/desks/{id}")
def open_title(service: Running, id: DeskId, body: Opened, by: CallerName) -> Desk:
    """Say which title this desk has open, if any. It counts as open for 150 s."""
    with service.storage.database.writing() as session:
        return Desk(title_id=body.title_id, others=desks.open_title(session, id, body.title_id, by))


@router.post("/v1/desks/{id}/next")
def open_next(
    service: Running, id: DeskId, asked: Annotated[TitleFilter, Query()], by: CallerName, body: Passed | None = None
) -> Desk:
    """Open the first title that waits for a person and that no other desk has open."""
    with service.storage.database.writing() as session:
        return Desk(title_id=desks.open_next(session, id, by, asked, body.passed if body else []))
