"""The reports table. A report never changes, so what was read of it can be kept."""

import threading
import zlib

from cachetools import LRUCache, cached
from sqlalchemy.orm import Session

from fracas.analysis.report import Report
from fracas.errors import NotFoundError
from fracas.storage.tables import ReportRow
from fracas.titles.findings import Analysis

CACHED_ANALYSES = 256  # of about 60 kB a film hour


def save_report(session: Session, job_id: str, report: Report) -> None:
    session.add(ReportRow(job_id=job_id, zlib_json=zlib.compress(report.model_dump_json().encode())))


def load_report(session: Session, job_id: str) -> Report:
    """As the model made it, without verdicts."""
    if row := session.get(ReportRow, job_id):
        return Report.model_validate_json(zlib.decompress(row.zlib_json))
    raise NotFoundError("The job has been deleted.")


@cached(LRUCache(CACHED_ANALYSES), key=lambda _, job_id: job_id, lock=threading.Lock())
def load_analysis(session: Session, job_id: str) -> Analysis:
    return Analysis.of(load_report(session, job_id))
