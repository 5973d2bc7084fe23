"""Receive webhooks and gate titles: uvicorn receiver:app"""

import os

from fastapi import FastAPI, HTTPException, Request
from standardwebhooks import Webhook, WebhookVerificationError

# The flagged seconds per hour that each profile tolerates. Tune them on titles whose rating you know.
ALLOWANCES = {"under 7": 30, "7 to 11": 120, "12 to 15": 480}

app = FastAPI()
catalogue: dict[str, list[str]] = {}  # stands in for your database


def profiles_allowed(job: dict) -> list[str]:
    summary = job["summary"]
    if job["status"] != "succeeded" or not summary["complete"]:
        return []  # what was not analysed never passes
    hours = sum(summary["seconds_by_level"].values()) / 3600
    return [profile for profile, allowance in ALLOWANCES.items() if summary["flagged_seconds"] <= allowance * hours]


@app.post("/fracas", status_code=204)
async def job_ended(request: Request) -> None:
    try:
        event = Webhook(os.environ["FRACAS_WEBHOOK_SECRET"]).verify(await request.body(), dict(request.headers))
    except WebhookVerificationError:
        raise HTTPException(401) from None
    catalogue[event["data"]["reference"]] = profiles_allowed(event["data"])  # safe to repeat


@app.get("/titles")
def titles() -> dict[str, list[str]]:
    return catalogue
