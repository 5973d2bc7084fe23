"""One attempt at sending one message."""

import asyncio
import logging
from contextlib import aclosing
from datetime import UTC, datetime

import httpx
from prometheus_client import Counter
from standardwebhooks import Webhook

from fracas.errors import FracasError
from fracas.network.addresses import parse_url
from fracas.network.outbound import CONNECTION_ERRORS, Outbound, retry_after
from fracas.settings import Settings
from fracas.storage.tables import WebhookRow
from fracas.webhooks.outbox import OPERATORS_URL, Failure, Outbox

ATTEMPTS = Counter("fracas_webhooks", "Webhook attempts.", ["outcome"])
for outcome in ("delivered", "retried", "failed"):
    ATTEMPTS.labels(outcome)  # a series that starts at zero lets an alert see its first increase

log = logging.getLogger(__name__)


def deliver(outbox: Outbox, workflow_id: str, settings: Settings) -> None:
    if message := outbox.due(workflow_id):
        failure = _attempt(message, outbox.resolve(message.url or ""), settings)
        if outcome := outbox.record(message, failure):
            ATTEMPTS.labels(outcome).inc()
            log.info("webhook %s", outcome, extra={"detail": failure and failure.cause})


def _attempt(message: WebhookRow, address: str | None, settings: Settings) -> Failure | None:
    if not address:
        return Failure("This worker has no FRACAS_CALLBACK_URL.")
    if message.url == OPERATORS_URL:  # it may be private, since no client has named it
        settings = settings.model_copy(update={"allowed_hosts": [httpx.URL(address).host]})
    if not settings.webhook_secret:
        return Failure("This worker has no FRACAS_WEBHOOK_SECRET.")
    try:
        response = asyncio.run(_post(message, address, settings))
    except FracasError as error:
        return Failure(str(error))
    except TimeoutError:
        return Failure(f"The receiver did not answer within {settings.stall_seconds / 2:g} s.")
    except CONNECTION_ERRORS as error:
        return Failure(f"The receiver could not be reached ({type(error).__name__}).")
    except Exception:
        log.exception("a webhook could not be sent")
        return Failure("Fracas failed unexpectedly. Its log has the cause.")
    if response.is_success:
        return None
    return Failure(f"The receiver answered {response.status_code}.", retry_after(response), response.status_code == 410)


async def _post(message: WebhookRow, address: str, settings: Settings) -> httpx.Response:
    """The answer's body is not read."""
    assert message.message_id and message.body
    now = datetime.now(UTC)
    signatures = (Webhook(secret).sign(message.message_id, now, message.body) for secret in settings.webhook_secret)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    async with aclosing(Outbound(settings)) as outbound, asyncio.timeout(settings.stall_seconds / 2):
        url = parse_url(address, settings.allowed_hosts)
        response = await outbound.send("POST", url, headers, message.body.encode())
        await response.aclose()
    return response
