"""Prometheus metrics of jobs and analysis. Every label takes its values from a fixed set."""

import time
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fracas.analysis.report import Report
from fracas.errors import OutageError
from fracas.jobs.worker.heartbeat import LIVING
from fracas.sources.disk_space import free_bytes
from fracas.storage.queues import JOB_QUEUE, WAITED_QUEUE
from fracas.storage.storage import Storage
from fracas.storage.tables import ACTIVE, JobRow, WebhookRow

JOBS = Counter("fracas_jobs", "Jobs ended by this process.", ["outcome"])
FAILURES = Counter("fracas_failures", "Failed analyses.", ["cause"])
INCOMPLETE = Counter("fracas_incomplete_reports", "Reports with gaps.")
VIDEO_SECONDS = Counter("fracas_video_seconds", "Seconds of video analysed.")
STAGES = Histogram(
    "fracas_stage_seconds", "Time per video in each stage.", ["stage"], buckets=(0.1, 1, 10, 60, 300, 1800, 7200)
)

# A series that starts at zero lets an alert see its first increase.
for outcome in ("succeeded", "failed", "cancelled"):
    JOBS.labels(outcome)
for cause in ("analysis-crashed", "analysis-limit", "worker-lost", "disk-full", "upload-lost", "internal-error"):
    FAILURES.labels(cause)


def record_analysis(report: Report, stage_seconds: dict[str, float]) -> None:
    VIDEO_SECONDS.inc(sum(report.summary.seconds_by_level.values()))
    INCOMPLETE.inc(not report.summary.complete)
    for stage, seconds in stage_seconds.items():
        STAGES.labels(stage).observe(seconds)


class QueueCollector(Collector):
    """Read from the database at each scrape, so every process reports the same."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def collect(self) -> Iterator[GaugeMetricFamily]:
        free = free_bytes(self._storage.folder.root, self._storage.settings)
        yield GaugeMetricFamily("fracas_disk_free_bytes", "In the data folder.", free)
        # A dead worker's job waits again, although nobody may be left to say so.
        under_way = (JobRow.status == "running") & JobRow.worker.in_(LIVING)
        due = JobRow.status.in_(ACTIVE) & ~under_way & (sa.func.coalesce(JobRow.retry_at, 0) <= time.time())
        waiting = sa.select(JobRow.queue, sa.func.count(), sa.func.min(JobRow.created_at)).where(due)
        try:
            with self._storage.database.reading() as session:
                queues = {queue: (count, at) for queue, count, at in session.execute(waiting.group_by(JobRow.queue))}
                running, webhooks = (
                    session.scalars(sa.select(sa.func.count()).where(condition)).one()
                    for condition in (under_way, WebhookRow.status == "pending")
                )
        except OutageError:
            yield GaugeMetricFamily("fracas_database_up", "Whether the database answers.", 0)
            return
        depth = GaugeMetricFamily("fracas_queue_depth", "Jobs waiting.", labels=["queue"])
        wait = GaugeMetricFamily("fracas_queue_oldest_wait_seconds", "Age of the oldest waiting job.", labels=["queue"])
        for queue in (JOB_QUEUE, WAITED_QUEUE):
            count, oldest = queues.get(queue, (0, None))
            depth.add_metric([queue], count)
            wait.add_metric([queue], max(time.time() - oldest, 0) if oldest else 0)
        yield from (depth, wait)
        yield GaugeMetricFamily("fracas_jobs_running", "Jobs being analysed.", running)
        yield GaugeMetricFamily("fracas_webhooks_pending", "Webhooks not yet delivered.", webhooks)
        yield GaugeMetricFamily("fracas_database_up", "Whether the database answers.", 1)
