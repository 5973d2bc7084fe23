"""The integration guide's client and receiver, run as written."""

import subprocess
import sys

import httpx

import media
from conftest import ROOT
from servers import SECRET, environment, eventually, free_port

EXAMPLES = ROOT / "docs" / "examples"
POLICIES = ["under-7", "7-11", "12-15"]


def test_titles_are_gated_and_follow_a_review(start, calm, tmp_path):
    allowed, only_cut, in_doubt = (
        {policy: {"with_skips": with_skips, "uncut": uncut} for policy in POLICIES}
        for with_skips, uncut in [("allow", "allow"), ("allow", "block"), ("review", "review")]
    )
    address = f"127.0.0.1:{free_port()}"
    server = start(api_keys="k", webhook_secret=SECRET, allowed_hosts=address)
    env = environment(url=server.url, key="k", webhook_secret=SECRET)

    def send(film, reference):
        client = [sys.executable, EXAMPLES / "client.py", film, reference, f"http://{address}/fracas"]
        return subprocess.run(client, env=env, check=True, capture_output=True, text=True).stdout.strip()

    def catalogue_becomes(**expected):
        eventually(lambda: httpx.get(f"http://{address}/titles").json() == expected)

    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "receiver:app",
        "--port",
        address.partition(":")[2],
        "--no-access-log",
    ]
    with subprocess.Popen(command, cwd=EXAMPLES, env=env) as process:
        try:
            assert eventually(lambda: httpx.post(f"http://{address}/fracas", json={})).status_code == 401
            reviewed, _ = send(calm, "reviewed"), send(calm, "replaced")
            catalogue_becomes(reviewed=allowed, replaced=allowed)
            server.judge(reviewed, 0, 0.5, "violent")
            server.http.put(f"/v1/titles/{reviewed}/review")
            send(media.damaged(calm, tmp_path / "cut.mkv", 0.7), "replaced")
            catalogue_becomes(reviewed=only_cut, replaced=in_doubt)
            for _ in range(2):  # the first master comes back, and its answer is lost
                replaced = send(calm, "replaced")
            catalogue_becomes(reviewed=only_cut, replaced=allowed)
            assert len(server.http.get("/v1/jobs?reference=replaced").json()["jobs"]) == 3

            server.stop()
            server = start(api_keys="k", webhook_secret=SECRET, allowed_hosts=address, model="mediaeval2014")
            env["FRACAS_URL"] = server.url
            send(calm, "replaced")
            eventually(lambda: server.title(replaced)["model"]["name"] == "mediaeval2014")
        finally:
            process.kill()
