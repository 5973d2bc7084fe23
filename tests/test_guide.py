"""The integration guide's client and receiver, run as written."""

import subprocess
import sys

import httpx

import media
from conftest import ROOT
from servers import SECRET, environment, eventually, free_port

EXAMPLES = ROOT / "docs" / "examples"


def test_titles_are_gated_and_an_incomplete_one_never_passes(start, clip, tmp_path):
    calm = media.write(tmp_path / "calm.mkv", media.take(1, 6), media.tone(6))
    films = {"calm": calm, "violent": clip, "incomplete": media.damaged(calm, tmp_path / "cut.mkv", 0.7)}
    address = f"127.0.0.1:{free_port()}"
    server = start(api_keys="k", webhook_secret=SECRET, allowed_hosts=address)
    env = environment(url=server.url, key="k", webhook_secret=SECRET)
    command = [sys.executable, "-m", "uvicorn", "receiver:app", "--port", address.partition(":")[2]]
    with subprocess.Popen(command, cwd=EXAMPLES, env=env) as receiver:
        try:
            assert eventually(lambda: httpx.post(f"http://{address}/fracas", json={})).status_code == 401
            for reference, film in films.items():
                client = [sys.executable, EXAMPLES / "client.py", film, reference, f"http://{address}/fracas"]
                subprocess.run(client, env=env, check=True)
            titles = eventually(lambda: len(found := httpx.get(f"http://{address}/titles").json()) == 3 and found)
        finally:
            receiver.kill()
    assert titles == {"calm": ["under 7", "7 to 11", "12 to 15"], "violent": [], "incomplete": []}
