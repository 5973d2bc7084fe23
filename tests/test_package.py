"""The wheel works away from the checkout."""

import json
import subprocess
import sys
import zipfile

from conftest import ROOT
from servers import environment


def test_the_wheel_carries_models_recipes_and_page(tmp_path, tiny):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {"fracas/api/static/index.html", "fracas/training/recipes/default.toml"} <= set(wheel.namelist())
    script = "import fracas, sys; print(fracas.__file__); print(fracas.analyze(sys.argv[1]).model_dump_json())"
    env = environment() | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run([sys.executable, "-c", script, tiny], cwd=tmp_path, env=env, capture_output=True, text=True)
    location, report = result.stdout.splitlines()
    assert location.startswith(str(tmp_path))
    assert json.loads(report)["model"]["name"] == "default"
