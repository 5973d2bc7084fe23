"""The fitting stage at the papers' scale, on perturbed copies of one film's features. The model is thrown away."""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from fracas.settings import Settings
from fracas.signals.measurements import load_measurements, save_measurements
from fracas.signals.measuring import measure
from fracas.training.labels import Label
from fracas.training.recipes import read_recipe
from fracas.training.trainer import fit

WINDOWS = {"mm2013": 30_000, "mediaeval2014": 200_000}
FILMS = 15
VIOLENT_SHARE = 0.115


def perturbed(rows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if rows.dtype == np.uint8:
        return rows ^ (random.random(rows.shape) < 0.2).astype(np.uint8)
    return (rows * random.normal(1, 0.05, rows.shape)).astype(rows.dtype)


def main(film: Path, name: str, folder: Path) -> None:
    recipe, settings, random = read_recipe(name), Settings(), np.random.default_rng(0)
    original = measure(film, recipe.used_signals, settings)
    per_copy = len(recipe.windows_of(original.timeline))
    features, labels = {}, []
    for copy in range(-(-WINDOWS[name] // per_copy)):
        tracks = {name: replace(track, rows=perturbed(track.rows, random)) for name, track in original.series.items()}
        save_measurements(replace(original, series=tracks), path := folder / str(copy))
        features[path] = load_measurements(path)
        # Random labels are the slowest case for an SVM: nearly every example becomes a support vector.
        labels += [
            Label(path, shot, random.random() < VIOLENT_SHARE, str(copy % FILMS), "")
            for shot in original.timeline.shots
        ]
    started = time.perf_counter()
    fit(labels, [], features, recipe, settings)
    minutes, peak = (
        (time.perf_counter() - started) / 60,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
    )
    print(f"{name}: {per_copy * len(features)} windows fitted in {minutes:.1f} minutes, peak {peak:.1f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path)
    parser.add_argument("recipe", choices=WINDOWS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.film, arguments.recipe, Path(scratch))
