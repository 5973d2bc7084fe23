"""The wheel works away from the checkout."""

import json
import re
import subprocess
import sys
import tomllib
import zipfile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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


def test_the_image_pins_every_dependency_and_its_user_owns_the_cache():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = (ROOT / "docker/requirements.txt").read_text().splitlines()
    pins = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    assert all(pins[canonicalize_name(each.name)] in each.specifier for each in map(Requirement, dependencies))
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("FROM ")[2]
    user, cache = (re.search(rf"{setting}(\S+)", last_stage)[1] for setting in ("USER ", "FRACAS_CACHE_DIR="))
    assert re.search(rf"COPY .*--chown={user} \S+ {cache}\n", last_stage)
