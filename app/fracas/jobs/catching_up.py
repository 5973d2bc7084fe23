"""Titles that were decided under other policies, or not yet at all since an upgrade."""

import logging
from collections.abc import Sequence
from functools import partial

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.jobs.store import JobStore
from fracas.settings import Settings
from fracas.storage.storage import Storage
from fracas.storage.tables import PoliciesRow, TitleRow
from fracas.titles.case import CASE_VERSION
from fracas.titles.policy_store import adopt_policies

BATCH = 20  # in one transaction, which others wait for
BATCHES_PER_LOG_LINE = 100
IS_BEHIND = (TitleRow.policies_revision < sa.select(PoliciesRow.revision).scalar_subquery()) | (
    TitleRow.case_version < CASE_VERSION
)

log = logging.getLogger(__name__)


def open_store(settings: Settings, *, own_policies: bool = False) -> JobStore:
    """With every title up to date. Only a process that answers clients puts its own policies in force."""
    jobs = JobStore(Storage(settings))
    adopt_policies(jobs.storage, replace=own_policies)
    jobs.requeue_stranded()
    catch_up(jobs)
    return jobs


def catch_up(jobs: JobStore) -> None:
    with jobs.storage.database.reading() as session:
        behind = session.scalars(sa.select(TitleRow.id).where(IS_BEHIND)).all()
    for done in range(0, len(behind), BATCH):
        if done % (BATCH * BATCHES_PER_LOG_LINE) == 0:
            log.info("Deciding on %d titles", len(behind) - done)
        jobs.storage.database.write(partial(_decide, jobs, behind[done : done + BATCH]))


def _decide(jobs: JobStore, title_ids: Sequence[str], session: Session) -> None:
    batch = sa.select(TitleRow).where(TitleRow.id.in_(title_ids), IS_BEHIND)
    for title in session.scalars(batch.order_by(TitleRow.position).with_for_update()).all():
        if title.case_version == CASE_VERSION:
            jobs.titles.decide_again(session, title)
        else:
            jobs.titles.record(session, title)
