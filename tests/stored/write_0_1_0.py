"""Made 0.1.0-*.zip, run with PYTHONPATH=tests:OLD/app, where OLD is a checkout of bc45850."""

import json

import numpy as np
from archives import write_archives

import media
from servers import SECRET, Process, eventually, free_port


def write(folder, database_url):
    frames = media.take(1, 2) + media.take(2, 2) + media.turmoil(3, 2) + media.take(4, 2)
    sound = np.concatenate([media.tone(4), media.bangs(2), media.tone(2)])
    clip = media.write(folder / "clip.mp4", frames, sound)
    tiny, text = media.write(folder / "tiny.mp4", media.take(1, 0.4)), folder / "text.mp4"
    text.write_text("text" * 500)
    nobody = f"127.0.0.1:{free_port()}"
    settings = {"database_url": database_url, "webhook_secret": SECRET, "allowed_hosts": nobody}
    server = Process(folder, **settings, webhook_delays="60")
    jobs = {
        "first": server.submit(clip, reference="twice"),
        "again": server.submit(clip, reference="twice", model="mediaeval2014"),
        "old master": server.submit(clip, reference="replaced"),
        "new master": server.submit(tiny, reference="replaced"),
        "untold": server.submit(clip, callback_url=f"http://{nobody}/hook"),
        "failed": server.submit(text),
    }
    for job_id in jobs.values():
        server.ended(job_id)
    verdicts = [("first", 0, "violent"), ("first", 2, "nonviolent"), ("again", 3, "violent")]
    for name, shot, verdict in [*verdicts, ("old master", 0, "nonviolent"), ("untold", 1, "violent")]:
        server.http.put(f"/v1/jobs/{jobs[name]}/shots/{shot}/verdict", json={"verdict": verdict}).raise_for_status()
    eventually(lambda: server.job(jobs["untold"])["webhook"]["attempts"])
    server.stop()
    server = Process(folder, "serve", "--no-worker", **settings)
    jobs["queued"] = server.submit(tiny, reference="queued", callback_url=f"http://{nobody}/hook")
    answers = {name: {"job": server.job(job), "report": server.report(job).json()} for name, job in jobs.items()}
    (folder / "answers.json").write_text(json.dumps(answers))
    server.stop()
    for file in (clip, tiny, text, *folder.glob("*.log")):
        file.unlink()


write_archives("0.1.0", write)
