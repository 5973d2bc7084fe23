"""Store each title's decisions: uvicorn receiver:app"""

import os
from datetime import datetime

from fastapi import FastAPI, HTTPException, Request
from standardwebhooks import Webhook, WebhookVerificationError

app = FastAPI()
catalogue: dict[str, tuple[datetime, dict]] = {}  # stands in for your database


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
            decisions = title["decisions"].items()
            gates = {name: {"with_skips": each["decision"], "uncut": each["uncut"]} for name, each in decisions}
            catalogue[reference] = updated_at, gates


@app.get("/titles")
def titles() -> dict[str, dict]:
    return {reference: gates for reference, (_, gates) in catalogue.items()}
