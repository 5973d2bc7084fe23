"""The titles and decisions tables. Every change to a title, its jobs or its history holds the title's row first."""

import hashlib
import time
import uuid
from collections.abc import Callable
from functools import cache

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from fracas.analysis.report import Decision, Report
from fracas.analysis.ruling import Ruling
from fracas.errors import NotFoundError
from fracas.storage.storage import Storage
from fracas.storage.tables import DecisionRow, JobRow, TitleRow, WebhookRow
from fracas.titles.advisory import advise
from fracas.titles.case import CASE_VERSION, Case
from fracas.titles.comparisons import add_comparisons, comparisons_of
from fracas.titles.decisions import decide
from fracas.titles.findings import Analysis
from fracas.titles.history import Decided, Event
from fracas.titles.history_store import acts_of, add_event
from fracas.titles.policies import Policies
from fracas.titles.policy_store import policies_in_force
from fracas.titles.reports import job_of, load_analysis, load_report
from fracas.titles.search import searchable
from fracas.titles.state import TitleState
from fracas.titles.title import NO_SUCH_TITLE, Title
from fracas.webhooks.outbox import Message, Outbox

MIN_STEP_SECONDS = 0.001  # of `updated_at`, which rises even if clocks differ
SHOWN = (
    sa.select(TitleRow, JobRow, WebhookRow)
    .join(JobRow, JobRow.id == TitleRow.job_id)
    .outerjoin(WebhookRow, WebhookRow.subject_id == TitleRow.id)
)


def stored_title(session: Session, title_id: str) -> TitleRow | None:
    return session.scalar(sa.select(TitleRow).where(TitleRow.id == title_id))


def locked_title(session: Session, title_id: str | None) -> TitleRow | None:
    return session.scalar(sa.select(TitleRow).where(TitleRow.id == title_id).with_for_update()) if title_id else None


def existing(title: TitleRow | None) -> TitleRow:
    if title is None:
        raise NotFoundError(NO_SUCH_TITLE)
    return title


def load_state(session: Session, title: TitleRow) -> TitleState:
    @cache
    def analysis_of(job_id: str) -> Analysis:
        return load_analysis(session, job_of(session, job_id))

    return TitleState(acts_of(session, title.id), analysis_of, comparisons_of(session, title.id))


def stored_state(session: Session, title_id: str) -> TitleState:
    return load_state(session, existing(stored_title(session, title_id)))


def judged_report(session: Session, title_id: str, job_id: str | None = None) -> tuple[Report, list[Ruling]]:
    """That job's, or else the one in force, with the verdicts that stand on its video."""
    state = stored_state(session, title_id)
    run = state.videos.analysis(job_id)
    return load_report(session, run.job_id), state.verdicts.standing(run.video_id)


class TitleStore:
    def __init__(
        self, storage: Storage, outbox: Outbox, on_refresh: Callable[[Session, TitleState, Title], None]
    ) -> None:
        self._storage, self._outbox, self._on_refresh = storage, outbox, on_refresh
        self.database = storage.database

    def get(self, title_id: str) -> Title:
        with self.database.reading() as session:
            if rows := session.execute(SHOWN.where(TitleRow.id == title_id)).first():
                return Title.of(*rows)
        raise NotFoundError(NO_SUCH_TITLE)

    def open(self, session: Session, reference: str | None) -> TitleRow:
        """The title with this reference, locked, or a new one. `refresh` must follow, once it has its job."""
        insert = (sqlite if self.database.is_sqlite else postgresql).insert(TitleRow).on_conflict_do_nothing()
        while True:  # another transaction may make or delete it meanwhile
            title_id = uuid.uuid4().hex
            session.execute(insert.values(id=title_id, reference=reference or None, created_at=time.time()))
            which = TitleRow.reference == reference if reference else TitleRow.id == title_id
            if title := session.scalar(sa.select(TitleRow).where(which).with_for_update()):
                return title

    def record(self, session: Session, title: TitleRow, *events: Event) -> Title:
        for event in events:
            add_event(session, title, event)
        return self.refresh(session, title, load_state(session, title))

    def refresh(self, session: Session, title: TitleRow, state: TitleState) -> Title:
        """Stores what follows from the state. It must run inside Database.write."""
        known = len(state.videos.comparisons)
        add_comparisons(session, self._storage.results, title.id, state)
        state = state if len(state.videos.comparisons) == known else state.after()
        in_force, latest, case = state.videos.in_force, job_of(session, state.videos.jobs[-1].job_id), state.case()
        analysed = job_of(session, in_force.job_id) if in_force else latest
        title.job_id, title.name, title.analysis_job_id = latest.id, latest.name, in_force.job_id if in_force else None
        title.model_name, title.model_version = analysed.model_name, analysed.model_version
        title.case, title.case_version = case.model_dump(mode="json"), CASE_VERSION
        title.reviewed = bool(case.review and not case.lapse)
        title.flagged_per_hour = case.findings.summary.flagged_seconds / case.findings.hours if case.findings else 0
        shown = self._decide(session, title, case, latest)
        self._on_refresh(session, state, shown)
        return shown

    def decide_again(self, session: Session, title: TitleRow) -> None:
        """Under other policies. It needs no report."""
        self._decide(session, title, Case.model_validate(title.case), job_of(session, title.job_id))

    def delete(self, session: Session, title: TitleRow) -> None:
        """With its history, comparisons and callback."""
        session.delete(title)
        self._outbox.forget(session, title.id)

    def _decide(self, session: Session, title: TitleRow, case: Case, latest: JobRow) -> Title:
        title.policies_revision, policies = policies_in_force(session)
        decisions = decide(case, policies)
        outcomes = {name: (each.decision, each.uncut) for name, each in decisions.items()}
        if outcomes != {name: (each["decision"], each["uncut"]) for name, each in title.decisions.items()}:
            session.execute(sa.delete(DecisionRow).where(DecisionRow.title_id == title.id))
            rows = [
                {"title_id": title.id, "policy": name, "decision": decision, "uncut": uncut}
                for name, (decision, uncut) in outcomes.items()
            ]
            session.execute(sa.insert(DecisionRow), rows)
            add_event(session, title, Decided(job_id=title.analysis_job_id, decisions=decisions))
        before, title.decisions = title.decisions, {name: each.model_dump() for name, each in decisions.items()}
        title.search_text = searchable(f"{title.name}\n{title.reference or ''}")
        title.needs_review = case.unanalysed != "waiting" and any(
            each.decision == "review" for each in decisions.values()
        )

        digest = _digest(case, decisions, policies)
        changed = not title.digest or not digest.startswith(title.digest)
        if changed:
            title.updated_at = max(time.time(), title.updated_at + MIN_STEP_SECONDS)
        title.digest = digest
        is_news = changed and bool(before) and self._outbox.reaches(session, title.id)
        shown = Title.of(title, latest, session.get(WebhookRow, title.id))
        if is_news:
            message = Message("title.updated", shown.updated_at, shown.model_copy(update={"webhook": None}))
            self._outbox.announce(session, title.id, message)
        return shown


def _digest(case: Case, decisions: dict[str, Decision], policies: Policies) -> str:
    """Of what `title.updated` tells of, each by name, so that a new field in the case is no news.

    The first half is of what players act on. An upgrade that changes how the rest is worded keeps only that.
    """
    findings, review = case.findings, case.review
    served = [
        [name, decisions[name].decision, findings and findings.tallies[each.level][each.max_severity].skips]
        for name, each in policies.items()
    ]
    told = [
        findings and [findings.summary, advise(findings), [each["none"].skips for each in findings.tallies.values()]],
        review and [review.by, review.at, case.lapse],
        [case.unanalysed, case.unapplied_verdicts, decisions],
    ]
    return "".join(hashlib.sha256(to_json(part)).hexdigest()[:32] for part in (sorted(served), told))
