"""Queue a film: python client.py FILM REFERENCE CALLBACK_URL"""

import hashlib
import os
import sys
from pathlib import Path

import httpx

film, reference, callback_url = Path(sys.argv[1]), sys.argv[2], sys.argv[3]
key = hashlib.sha256(f"{reference} {film.stat().st_size} {film.stat().st_mtime_ns}".encode()).hexdigest()
headers = {"Authorization": f"Bearer {os.environ['FRACAS_KEY']}", "Idempotency-Key": key}
with film.open("rb") as video:
    response = httpx.post(
        f"{os.environ['FRACAS_URL']}/v1/jobs",
        headers=headers,
        files={"file": (film.name, video)},
        data={"reference": reference, "callback_url": callback_url},
        timeout=120,
    )
print(response.raise_for_status().json()["title_id"])
