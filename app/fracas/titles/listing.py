"""Pages of titles."""

import base64
from typing import Annotated, Literal, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy.orm import Session

from fracas.analysis.report import Outcome
from fracas.errors import InvalidRequestError
from fracas.storage.tables import DecisionRow, JobRow, Status, Text, TitleRow
from fracas.titles.policies import policy_named
from fracas.titles.policy_store import policies_in_force
from fracas.titles.search import search_words
from fracas.titles.store import SHOWN
from fracas.titles.title import Title

Query = TypeVar("Query", bound=sa.Select)
Sort = Literal["newest", "oldest", "updated", "name", "flagged", "attention"]
Position = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[float, Field(allow_inf_nan=False)]
# Each order's keys with their types, and whether it runs downwards. The position settles ties.
ORDERS: dict[Sort, tuple[list[tuple[sa.SQLColumnExpression, object]], bool]] = {
    "newest": ([], True),
    "oldest": ([], False),
    "updated": ([(TitleRow.updated_at, Number)], True),
    "name": ([(TitleRow.search_text, Annotated[str, Field(pattern=r"^[^\x00]*$")])], False),
    "flagged": ([(TitleRow.flagged_per_hour, Number)], True),
    "attention": ([(TitleRow.needs_review, bool)], True),
}


class TitleFilter(BaseModel):
    reference: Text | None = None
    q: Text | None = Field(None, description="Words in a name or reference, in any case and with any accents.")
    status: Status | None = None
    policy: Text | None = Field(None, description="The policy that `decision` and `uncut` are about. Default: any.")
    decision: Outcome | None = None
    uncut: Outcome | None = None
    reviewed: bool | None = Field(None, description="Whether a sign-off holds.")
    model_version: Text | None = None
    sort: Sort = Field("newest", description="`attention` puts those that wait for a person first.")


class TitleQuery(TitleFilter):
    limit: int = Field(50, ge=1, le=500)
    cursor: str | None = None


class TitlePage(BaseModel):
    titles: list[Title]
    next_cursor: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")


def list_titles(session: Session, asked: TitleQuery) -> TitlePage:
    keys, downwards = ORDERS[asked.sort]
    columns, types = zip(*keys, (TitleRow.position, Position), strict=True)
    cursors: TypeAdapter[tuple] = TypeAdapter(tuple[types])  # type: ignore[valid-type]
    query = ordered(session, SHOWN.add_columns(*columns), asked)
    if asked.cursor:
        try:
            after = cursors.validate_json(base64.urlsafe_b64decode(asked.cursor), strict=True)
        except ValueError:
            raise InvalidRequestError("cursor: pass a `next_cursor` unchanged, with the same `sort`.") from None
        query = query.where(sa.tuple_(*columns) < after if downwards else sa.tuple_(*columns) > after)
    rows = session.execute(query.limit(asked.limit + 1)).all()
    last = cursors.dump_json(tuple(rows[asked.limit - 1][3:])) if len(rows) > asked.limit else None
    return TitlePage(
        titles=[Title.of(*row[:3]) for row in rows[: asked.limit]],
        next_cursor=base64.urlsafe_b64encode(last).decode() if last else None,
    )


def ordered(session: Session, query: Query, asked: TitleFilter) -> Query:
    """`query` must join each title's latest job."""
    keys, downwards = ORDERS[asked.sort]
    columns = *(column for column, _ in keys), TitleRow.position
    return query.where(*_conditions(session, asked)).order_by(*map(sa.desc if downwards else sa.asc, columns))


def _conditions(session: Session, asked: TitleFilter) -> list[sa.ColumnElement[bool]]:
    equal = {
        TitleRow.reference: asked.reference,
        TitleRow.reviewed: asked.reviewed,
        TitleRow.model_version: asked.model_version,
        JobRow.status: asked.status,
    }
    conditions = [column == value for column, value in equal.items() if value is not None]
    conditions += [TitleRow.search_text.contains(word, autoescape=True) for word in search_words(asked.q or "")]
    if asked.policy is not None:
        policy_named(policies_in_force(session)[1], asked.policy)
        if not asked.decision and not asked.uncut:
            raise InvalidRequestError(
                "policy: give `decision` or `uncut` with it, as in policy=under-7&decision=review."
            )
    if asked.decision or asked.uncut:
        given = {DecisionRow.policy: asked.policy, DecisionRow.decision: asked.decision, DecisionRow.uncut: asked.uncut}
        fits = (column == value for column, value in given.items() if value)
        conditions.append(sa.exists().where(DecisionRow.title_id == TitleRow.id, *fits))
    return conditions
