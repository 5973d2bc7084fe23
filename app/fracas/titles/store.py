"""The titles and decisions tables. Every change to a title, its jobs or its verdicts holds the title's row first."""

import hashlib
import time
import unicodedata
import uuid

import sqlalchemy as sa
from pydantic_core import to_json
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from fracas.errors import NotFoundError
from fracas.storage import Storage
from fracas.storage.tables import DecisionRow, JobRow, TitleRow, WebhookRow
from fracas.titles.decisions import Case, SignOff, decide
from fracas.titles.dossier import Dossier
from fracas.titles.policy_store import policies_in_force
from fracas.titles.title import NO_SUCH_TITLE, Title
from fracas.webhooks.outbox import Event, Outbox

MIN_STEP_SECONDS = 0.001  # of `updated_at`, which rises even if clocks differ
SHOWN = (
    sa.select(TitleRow, JobRow, WebhookRow)
    .join(JobRow, JobRow.id == TitleRow.job_id)
    .outerjoin(WebhookRow, WebhookRow.subject_id == TitleRow.id)
)


def searchable(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def stored_title(session: Session, title_id: str) -> TitleRow | None:
    return session.scalar(sa.select(TitleRow).where(TitleRow.id == title_id))


def locked_title(session: Session, title_id: str | None) -> TitleRow | None:
    return session.scalar(sa.select(TitleRow).where(TitleRow.id == title_id).with_for_update()) if title_id else None


def existing(title: TitleRow | None) -> TitleRow:
    if title is None:
        raise NotFoundError(NO_SUCH_TITLE)
    return title


class TitleStore:
    def __init__(self, storage: Storage, outbox: Outbox) -> None:
        self._storage, self._outbox = storage, outbox

    def get(self, title_id: str) -> Title:
        with self._storage.database.reading() as session:
            if rows := session.execute(SHOWN.where(TitleRow.id == title_id)).first():
                return Title.of(*rows)
        raise NotFoundError(NO_SUCH_TITLE)

    def open(self, session: Session, reference: str | None) -> TitleRow:
        """The title with this reference, locked, or a new one. `refresh` must follow, once it has its job."""
        insert = (sqlite if self._storage.database.is_sqlite else postgresql).insert(TitleRow).on_conflict_do_nothing()
        while True:  # another transaction may make or delete it meanwhile
            title_id = uuid.uuid4().hex
            session.execute(insert.values(id=title_id, reference=reference or None, created_at=time.time()))
            which = TitleRow.reference == reference if reference else TitleRow.id == title_id
            if title := session.scalar(sa.select(TitleRow).where(which).with_for_update()):
                return title

    def set_sign_off(self, dossier: Dossier, sign_off: SignOff | None) -> None:
        """In place of the latest video's. Those of other pictures stay, in case one comes back."""
        replaced = dossier.sign_offs_that_hold() or ([] if sign_off else dossier.sign_offs[-1:])
        kept = [each for each in dossier.sign_offs if each not in replaced]
        dossier.title.sign_offs = [each.model_dump() for each in (*kept, sign_off) if each]

    def refresh(self, dossier: Dossier) -> Title:
        """Works the title out again from its jobs and verdicts."""
        dossier.compare_videos(self._storage.results)
        title, latest, case = dossier.title, dossier.jobs[-1], dossier.case()
        title.job_id, title.name = latest.id, latest.name
        title.analysis_job_id = dossier.in_force.id if dossier.in_force else None
        title.model_name, title.model_version = (job := dossier.in_force or latest).model_name, job.model_version
        title.search_text = searchable(f"{latest.name}\n{title.reference or ''}")
        title.case, title.reviewed = case.model_dump(), bool(case.sign_off and not case.lapse)
        title.flagged_per_hour = case.findings.summary.flagged_seconds / case.findings.hours if case.findings else 0
        return self._decide(dossier.session, title, case, latest)

    def decide_again(self, session: Session, title: TitleRow) -> None:
        """Under other policies. It needs no report."""
        latest = session.scalars(sa.select(JobRow).where(JobRow.id == title.job_id)).one()
        self._decide(session, title, Case.model_validate(title.case), latest)

    def delete(self, session: Session, title: TitleRow) -> None:
        """With its verdicts, comparisons and callback."""
        session.delete(title)
        self._outbox.forget(session, title.id)

    def _decide(self, session: Session, title: TitleRow, case: Case, latest: JobRow) -> Title:
        title.policies_revision, policies = policies_in_force(session)
        decisions = decide(case, policies)
        outcomes = {name: each.decision for name, each in decisions.items()}
        if outcomes != {name: each["decision"] for name, each in title.decisions.items()}:
            session.execute(sa.delete(DecisionRow).where(DecisionRow.title_id == title.id))
            rows = [{"title_id": title.id, "policy": name, "decision": each} for name, each in outcomes.items()]
            session.execute(sa.insert(DecisionRow), rows)
        title.decisions = {name: each.model_dump() for name, each in decisions.items()}
        title.needs_review = "review" in outcomes.values() and case.unanalysed != "waiting"

        digest = hashlib.sha256(to_json([case, decisions, [each.level for each in policies.values()]])).hexdigest()
        # A receiver that gates by status must hear when a re-score, which it saw under way, is over.
        changed = digest != title.digest or (title.told_status != latest.status == "succeeded")
        is_news = changed and title.digest is not None
        if changed:
            title.digest, title.told_status = digest, latest.status
            title.updated_at = max(time.time(), title.updated_at + MIN_STEP_SECONDS)
        shown = Title.of(title, latest, session.get(WebhookRow, title.id))
        if is_news and shown.webhook:
            event = Event("title.updated", shown.updated_at, shown.model_copy(update={"webhook": None}))
            self._outbox.announce(session, title.id, event)
        return shown
