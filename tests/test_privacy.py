"""Fracas and every library under it call nobody, and leave nothing outside the folders that they were given."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from conftest import require
from fracas.settings import Settings
from servers import Process, fracas, mock_server

# A network with nothing but loopback, so that a call can be counted but cannot leave.
ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
QUIET_SECONDS = 15  # ONNX Runtime's first report would come after about ten


def use_everything(folder, video):
    """Returns what the proxy was asked for, and how often the kernel found no route or no name server."""
    calls = []
    with mock_server(lambda request: calls.append(request.path) or request.reply(502)) as proxy:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            os.environ[name] = os.environ[name.upper()] = f"http://{proxy}"
        server, started = Process(folder, model="default"), time.monotonic()
        try:
            title_id = server.analysed(video)
            assert server.judge(title_id, 0, 0.2, "violent")["model"]["name"] == "default"
            for path in ("/", "/docs", "/metrics", f"/v1/titles/{title_id}/report"):
                server.http.get(path).raise_for_status()
            assert fracas("scan", video).returncode == fracas("models", "fetch").returncode == 0
            subprocess.run([sys.executable, "-c", "import fracas, sys; fracas.analyze(sys.argv[1])", video], check=True)
            time.sleep(max(started + QUIET_SECONDS - time.monotonic(), 0))
        finally:
            server.stop()
    lines, counts = [line.split()[1:] for line in Path("/proc/net/snmp").read_text().splitlines()], {}
    for names, values in zip(lines[::2], lines[1::2], strict=True):
        counts |= zip(names, map(int, values), strict=True)
    return {"proxied": calls, "unrouted": counts["OutNoRoutes"], "datagrams": counts["OutDatagrams"]}


def test_the_service_the_commands_and_the_library_call_nobody(tiny, tmp_path):
    require(shutil.which("ip"), "iproute2")
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("this user may not make a network namespace")
    (home := tmp_path / "home").mkdir()
    # Nothing else is inherited: libraries keep quiet by themselves where they see CI's variables.
    env = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "FRACAS_CACHE_DIR": Settings().cache_dir}
    env["PYTHONPATH"] = os.pathsep.join(sys.path)
    seen = subprocess.check_output([*ISOLATED, sys.executable, __file__, tmp_path, tiny], env=env)
    assert json.loads(seen) == {"proxied": [], "unrouted": 0, "datagrams": 0}
    assert list(home.rglob("*")) == []


if __name__ == "__main__":
    print(json.dumps(use_everything(*map(Path, sys.argv[1:]))))
