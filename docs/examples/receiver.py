"""Store each title's decisions: uvicorn receiver:app"""

import os
from datetime import datetime

from fastapi import FastAPI, HTTPException, Request
from standardwebhooks import Webhook, WebhookVerificationError

app = FastAPI()
catalogue: dict[str, tuple[datetime, dict[str, str]]] = {}  # stands in for your database


@app.post("/fracas", status_code=204)
async def receive(request: Request) -> None:
    try:
        event = Webhook(os.environ["FRACAS_WEBHOOK_SECRET"]).verify(await request.body(), dict(request.headers))
    except WebhookVerificationError:
        raise HTTPException(401) from None
    if event["type"] == "title.updated":
        title = event["data"]
        reference, updated_at = title["reference"], datetime.fromisoformat(title["updated_at"])
        if reference not in catalogue or catalogue[reference][0] < updated_at:  # else it is late, or a repeat
            catalogue[reference] = updated_at, {name: each["decision"] for name, each in title["decisions"].items()}


@app.get("/titles")
def titles() -> dict[str, dict[str, str]]:
    return {reference: decisions for reference, (_, decisions) in catalogue.items()}
