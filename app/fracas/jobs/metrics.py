"""Prometheus metrics of jobs and analysis. Every label takes its values from a fixed set."""

import time
from collections.abc import Iterator

import sqlalchemy as sa
from prometheus_client import Counter, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fracas.analysis.report import Report
from fracas.jobs.database import JOB_QUEUE, OUTAGES, WAITED_QUEUE, Database, jobs

JOBS = Counter("fracas_jobs", "Jobs ended by this process.", ["outcome"])
FAILURES = Counter("fracas_failures", "Failed analyses.", ["cause"])
INCOMPLETE = Counter("fracas_incomplete_reports", "Reports with gaps.")
VIDEO_SECONDS = Counter("fracas_video_seconds", "Seconds of video analysed.")
WEBHOOKS = Counter("fracas_webhooks", "Webhook attempts.", ["outcome"])
STAGES = Histogram(
    "fracas_stage_seconds", "Time per video in each stage.", ["stage"], buckets=(0.1, 1, 10, 60, 300, 1800, 7200)
)

# A series that starts at zero lets an alert see its first increase.
for outcome in ("succeeded", "failed", "cancelled"):
    JOBS.labels(outcome)
for outcome in ("delivered", "retried", "failed"):
    WEBHOOKS.labels(outcome)
for cause in ("analysis-crashed", "analysis-limit", "worker-lost", "disk-full"):
    FAILURES.labels(cause)


def record_analysis(report: Report, stage_seconds: dict[str, float]) -> None:
    VIDEO_SECONDS.inc(sum(report.summary.seconds_by_level.values()))
    INCOMPLETE.inc(not report.summary.complete)
    for stage, seconds in stage_seconds.items():
        STAGES.labels(stage).observe(seconds)


class QueueCollector(Collector):
    """Read from the database at each scrape, so every process reports the same."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[GaugeMetricFamily]:
        waiting = sa.select(jobs.c.queue, sa.func.count(), sa.func.min(jobs.c.created_at)).where(
            jobs.c.status == "queued"
        )
        try:
            queues = {queue: rest for queue, *rest in self._database.rows(waiting.group_by(jobs.c.queue))}
            running, webhooks = (
                self._database.rows(sa.select(sa.func.count()).where(condition))[0][0]
                for condition in (jobs.c.status == "running", jobs.c.webhook_status == "pending")
            )
        except OUTAGES:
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
