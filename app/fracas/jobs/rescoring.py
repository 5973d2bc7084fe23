"""Scoring a title again with another model: from its measurements, or else from its source."""

import uuid
from contextlib import suppress

import sqlalchemy as sa

from fracas.errors import ConflictError, FracasError, MeasurementsError
from fracas.jobs.job import NewJob
from fracas.media.reader import KNOWN_FAULTS
from fracas.model.model import Model, check_signals
from fracas.signals.measurements import Measurements, load_measurements
from fracas.sources.addresses import resolve_path
from fracas.storage.storage import Storage
from fracas.storage.tables import ACTIVE, JobRow, Priority, TitleRow
from fracas.titles.reports import job_of
from fracas.titles.store import stored_state


def analysed_titles(storage: Storage, model: Model) -> list[tuple[TitleRow, str]]:
    """Each with the id of its video in force, and without those that already wait for a re-score by this model."""
    waiting = sa.select(JobRow.title_id).where(
        JobRow.status.in_(ACTIVE), JobRow.rescores.is_not(None), JobRow.model_version == model.version
    )
    titles = sa.select(TitleRow, JobRow.video_id).join(JobRow, JobRow.id == TitleRow.analysis_job_id)
    with storage.database.reading() as session:
        return list(session.execute(titles.where(TitleRow.id.not_in(waiting)).order_by(TitleRow.position)).tuples())


def reader_faults(storage: Storage, video_id: str) -> list[str]:
    """What the reader that measured this video is known to have missed."""
    with suppress(MeasurementsError):
        version = load_measurements(storage.results.file("measurements", video_id)).reader_version
        return [fault for mended_in, fault in KNOWN_FAULTS.items() if version < mended_in]
    return []


def usable_measurements(storage: Storage, video_id: str, model: Model) -> Measurements | None:
    with suppress(MeasurementsError):
        measured = load_measurements(storage.results.file("measurements", video_id))
        check_signals(measured, model.recipe)
        return measured
    return None


def rescoring_job(
    storage: Storage,
    title_id: str,
    model: Model,
    priority: Priority,
    by: str | None = None,
    *,
    read_again: bool = False,
) -> NewJob:
    with storage.database.reading() as session:
        origin = job_of(session, stored_state(session, title_id).videos.analysis().job_id)
    from_measurements = not read_again and usable_measurements(storage, origin.video_id, model) is not None
    if not from_measurements and not _is_reachable(storage, origin):
        cause = "An older reader measured it" if read_again else f"No measurements are stored that {model.name} can use"
        raise ConflictError(f"{cause}, and the video is out of reach. Send it again.")
    return NewJob(
        id=uuid.uuid4().hex,
        name=origin.name,
        model_name=model.name,
        model_version=model.version,
        source_kind=origin.source_kind,
        source=origin.source,
        reference=origin.reference,
        priority=priority,
        expected_duration=origin.expected_duration,
        audio_language=origin.audio_language,
        by=by,
        origin=origin,
        from_measurements=from_measurements,
    )


def _is_reachable(storage: Storage, job: JobRow) -> bool:
    """As far as can be told without calling anyone."""
    try:
        return bool(job.source and (job.source_kind != "path" or resolve_path(job.source, storage.settings)))
    except FracasError:
        return False
