"""Made model-2.zip and model-3.zip, run with PYTHONPATH=tests:OLD/app, where OLD is 2fac836 or 52796ff."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

import fracas
import media
from fracas.analysis.analyzer import Analyzer
from fracas.model.folder import FORMAT_VERSION, SHIPPED, load_model
from fracas.settings import Settings
from fracas.signals.measurements import save_measurements

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    frames = media.take(1, 2) + media.take(2, 2) + media.turmoil(3, 2) + media.take(4, 2)
    clip = media.write(folder / "clip.mp4", frames, np.concatenate([media.tone(4), media.bangs(2), media.tone(2)]))
    shutil.copytree(SHIPPED / "default", folder / "default")
    save_measurements(
        Analyzer(load_model("default", Settings()), Settings()).measure(clip), folder / "measurements.zip"
    )
    (folder / "report.json").write_text(fracas.analyze(clip).model_dump_json())
    clip.unlink()
    shutil.make_archive(str(Path(__file__).with_name(f"model-{FORMAT_VERSION}")), "zip", folder)
