"""The history table. Its rows are never changed, and go only with their title."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

import sqlalchemy as sa
from cachetools import LRUCache
from pydantic import TypeAdapter
from pydantic_core import to_json
from sqlalchemy.orm import Session

from fracas.storage.tables import EventRow, TitleRow
from fracas.titles.history import Event

EVENTS = TypeAdapter(list[Event])
CACHED_TITLES = 64

_parsed: LRUCache[str, list[Event]] = LRUCache(CACHED_TITLES)
_lock = threading.Lock()


def add_event(session: Session, title: TitleRow, event: Event) -> Event:
    """The title must be locked. Returns the event as it is stored."""
    title.revision += 1
    event = replace(event, revision=title.revision, at=time.time())
    session.add(EventRow(title_id=title.id, revision=title.revision, type=event.type, content=to_json(event).decode()))
    return event


def acts_of(session: Session, title_id: str) -> list[Event]:
    """Oldest first, without the decisions that followed from them. Only those that are new here are parsed."""
    acts = _events(title_id).where(EventRow.type != "decisions")
    with _lock:
        known = _parsed.get(title_id, [])
    rest = _parse(session.scalars(acts.where(EventRow.revision >= (known[-1].revision if known else 0))).all())
    # The last that is known may be of a transaction that was rolled back.
    found = known[:-1] + rest if rest[:1] == known[-1:] or not known else _parse(session.scalars(acts).all())
    with _lock:
        _parsed[title_id] = found
    return found


def page_of_events(session: Session, title_id: str, after: int, limit: int) -> list[Event]:
    return _parse(session.scalars(_events(title_id).where(EventRow.revision > after).limit(limit)).all())


def _events(title_id: str) -> sa.Select[str]:
    return sa.select(EventRow.content).where(EventRow.title_id == title_id).order_by(EventRow.revision)


def _parse(contents: Sequence[str]) -> list[Event]:
    return EVENTS.validate_json(f"[{','.join(contents)}]")
