"""Made 52796ff-*.zip, run with PYTHONPATH=tests:OLD/app, where OLD is a checkout of 52796ff."""

import json

import numpy as np
from archives import write_archives

import media
from servers import SECRET, Process, eventually, receiver

KEYS = {"api_keys": "admin", "reviewer_keys": "first=a,second=b"}


def write(folder, database_url):
    def sign(title_id, key="a", **decisions):
        body = {"decisions": {name.removeprefix("_").replace("_", "-"): each for name, each in decisions.items()}}
        headers = {"Authorization": f"Bearer {key}"}
        server.http.put(f"/v1/titles/{title_id}/review", json=body, headers=headers).raise_for_status()

    def rescore(title_id):
        return server.ended(server.http.post(f"/v1/titles/{title_id}/rescore").json()["id"])

    frames = media.take(1, 2) + media.take(2, 2) + media.turmoil(3, 2) + media.take(4, 2)
    clip = media.write(folder / "clip.mp4", frames, np.concatenate([media.tone(4), media.bangs(2), media.tone(2)]))
    calm = media.write(
        folder / "calm.mkv", [each for seed in (1, 2, 5, 4) for each in media.take(seed, 2)], media.tone(8)
    )
    cut, text = media.damaged(calm, folder / "cut.mkv", 0.7), folder / "text.mp4"
    text.write_text("text" * 500)
    with receiver() as (address, _):
        settings = {"database_url": database_url, "webhook_secret": SECRET, "allowed_hosts": address, **KEYS}
        settings["previews"] = "stills"
        server = Process(folder, "serve", "--no-worker", **settings)
        hook = {"callback_url": f"http://{address}/"}
        early = server.job(server.submit(cut, reference="allowed while it waited", **hook))["title_id"]
        sign(early, under_7="allow", _7_11="allow", _12_15="allow")
        server.stop()
        server = Process(folder, **settings)

        server.analysed(calm, reference="untouched", name="Amélie_2001.mkv", **hook)
        blocked = server.analysed(calm, reference="blocked", **hook)
        for verdict in ((1, 5, "violent"), (2, 3, "nonviolent"), (4.5, 6, None)):
            server.judge(blocked, *verdict)
        sign(blocked, "b", _7_11="block", _12_15="allow")
        server.judge(blocked, 7, 8, "nonviolent")

        first = server.ended(server.submit(clip, reference="copied", **hook))
        server.judge(first["title_id"], 0, 1, "nonviolent")
        sign(first["title_id"], under_7="allow", _7_11="allow")
        server.analysed(clip, reference="copied")
        server.http.delete(f"/v1/jobs/{first['id']}")
        rescore(first["title_id"])

        replaced = server.analysed(calm, reference="replaced")
        server.judge(replaced, 4.5, 5.5, "violent")
        sign(replaced, _12_15="block")
        server.analysed(clip, reference="replaced")

        lapsed = server.analysed(cut, reference="marked since")
        sign(lapsed)
        server.judge(lapsed, 1, 1.1, "violent")
        sign(server.analysed(cut, reference="with a gap"))
        sign(server.analysed(text, reference="failed"), _12_15="allow")

        origin = server.ended(server.submit(calm, reference="re-scored only"))
        rescore(origin["title_id"])
        server.analysed(clip, reference="re-scored only")
        server.http.delete(f"/v1/jobs/{origin['id']}")
        eventually(lambda: "fracas_webhooks_pending 0.0" in server.http.get("/metrics").text)
        server.stop()

    server = Process(folder, "serve", "--no-worker", **settings)
    server.http.post("/v1/jobs?reference=queued", content=calm.read_bytes(), headers={"Idempotency-Key": "k"})
    titles, jobs = (server.http.get(f"/v1/{kind}").json()[kind] for kind in ("titles", "jobs"))
    paths = [f"/v1/titles/{title['id']}{more}" for title in titles for more in ("", "/verdicts", "/report")]
    paths += [f"/v1/jobs/{job['id']}{more}" for job in jobs for more in ("", "/report", "/previews")]
    answers = {path: server.http.get(path).json() for path in paths} | {"labels": server.http.get("/v1/labels").text}
    (folder / "answers.json").write_text(json.dumps(answers))
    server.stop()
    for file in (clip, calm, cut, text, *folder.glob("*.log"), *folder.glob("data/.reserve-*")):
        file.unlink()


write_archives("52796ff", write)
