"""Telling a client that its job has ended, as the Standard Webhooks specification describes."""

import json
import logging
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from fracas.errors import FracasError
from fracas.jobs import metrics, outbound
from fracas.jobs.database import WEBHOOK_QUEUE, jobs
from fracas.jobs.job import Job
from fracas.jobs.store import JobStore
from fracas.settings import Settings

log = logging.getLogger(__name__)


def send_webhook(store: JobStore, job_id: str) -> None:
    """One attempt. The next is a delayed entry in the queue, so it survives restarts and holds no thread."""
    pending = (jobs.c.id == job_id) & (jobs.c.webhook_status == "pending")
    row = store.find(pending)
    if row is None:
        return
    error = _post(row.callback_url, Job.from_row(row), store.settings)
    delays = store.settings.webhook_delays[row.webhook_attempts :]
    status = "delivered" if error is None else "pending" if delays else "failed"
    values = {"webhook_status": status, "webhook_attempts": row.webhook_attempts + 1, "webhook_error": error}
    if status != "pending":
        values["callback_url"] = None  # it may hold a credential
    with store.database.engine.begin() as connection:
        update = jobs.update().where(pending, jobs.c.webhook_attempts == row.webhook_attempts).values(values)
        if connection.execute(update).rowcount and status == "pending":
            store.database.enqueue(connection, job_id, WEBHOOK_QUEUE, delays[0])
    outcome = "retried" if status == "pending" else status
    metrics.WEBHOOKS.labels(outcome).inc()
    log.info("webhook %s", outcome, extra={"detail": error})


def _post(url: str, job: Job, settings: Settings) -> str | None:
    """What went wrong, if anything."""
    if not settings.webhook_secret:
        return "This worker has no FRACAS_WEBHOOK_SECRET."
    data = job.model_dump(mode="json")
    body = json.dumps({"type": f"job.{job.status}", "timestamp": data["finished_at"], "data": data})
    message_id, now = f"msg_{job.id}", datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.webhook_secret).sign(message_id, now, body),
    }
    try:
        target = outbound.parse_url(url, settings.allowed_hosts)
        with outbound.request(
            "POST", target, settings.allowed_hosts, headers=headers, content=body.encode()
        ) as response:
            return None if response.is_success else f"The receiver answered {response.status_code}."
    except FracasError as error:
        return str(error)
    except httpx.HTTPError as error:
        return f"The receiver could not be reached ({type(error).__name__})."
