"""The integration guide's client and receiver, run as written, and the receiver of release 0.1.0."""

import subprocess
import sys

import httpx
import pytest

import media
from conftest import ROOT
from servers import SECRET, environment, eventually, free_port

EXAMPLES = ROOT / "docs" / "examples"
POLICIES = ["under-7", "7-11", "12-15"]


@pytest.mark.parametrize(
    ("receiver", "allowed", "blocked", "in_doubt"),
    [
        (EXAMPLES / "receiver.py", *(dict.fromkeys(POLICIES, each) for each in ("allow", "block", "review"))),
        (ROOT / "tests/stored/receiver_0_1_0.py", ["under 7", "7 to 11", "12 to 15"], [], []),
    ],
)
def test_titles_are_gated_and_follow_a_review(start, calm, tmp_path, receiver, allowed, blocked, in_doubt):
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
        f"{receiver.stem}:app",
        "--port",
        address.partition(":")[2],
        "--no-access-log",
    ]
    with subprocess.Popen(command, cwd=receiver.parent, env=env) as process:
        try:
            assert eventually(lambda: httpx.post(f"http://{address}/fracas", json={})).status_code == 401
            reviewed, _ = send(calm, "reviewed"), send(calm, "replaced")
            catalogue_becomes(reviewed=allowed, replaced=allowed)
            server.judge(reviewed, 0, 8, "violent")
            send(media.damaged(calm, tmp_path / "cut.mkv", 0.7), "replaced")
            catalogue_becomes(reviewed=blocked, replaced=in_doubt)
        finally:
            process.kill()
