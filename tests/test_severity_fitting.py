"""Fitting severity, on made-up scores and picture vectors whose truth is known."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from fracas.cues.severity_prompts import EMBEDDING, MILD_MEAN, STRONG_LEAD
from fracas.model.folder import load_model, save_model
from fracas.settings import Settings
from fracas.timeline.spans import Span
from fracas.timeline.timeline import Timeline
from fracas.training.calibration import recalibrated
from fracas.training.labels import Label
from fracas.training.outcomes import judge, measure, report_on
from fracas.training.recordings import Recording

DEFAULT = load_model("default", Settings())
KINDS = [None] * 170 + ["mild"] * 10 + [None] * 10 + ["moderate"] * 10 + [None] * 10 + ["strong"] * 2


def film(seed, strong_shows_in=STRONG_LEAD):
    """Its strong windows are as calm as the harmless ones, to all the fused cues."""
    random, kinds = np.random.default_rng(seed), np.array(KINDS)
    windows = [Span(*each) for each in pairwise(range(0, 2 * len(kinds) + 1, 2))]
    lively = (kinds == "mild") | (kinds == "moderate")
    raw = random.normal(size=(len(kinds), len(DEFAULT.cues))) + 3 * lively[:, None]
    pictures = random.normal(0, 0.5, (len(kinds), EMBEDDING + 4))
    pictures[kinds == "strong", strong_shows_in] += 4
    pictures[kinds == "mild", MILD_MEAN] += 1
    labels = [
        Label(Path(str(seed)), span, bool(kind), str(seed), "", severity=kind)
        for span, kind in zip(windows, kinds, strict=True)
    ]
    whole = Span(0, windows[-1].end)
    return Recording(labels, Timeline(whole.end, 1, 1, True, whole, windows, windows, []), windows, raw, None, pictures)


def on_new_films(model, **traits):
    return measure([judge(model, film(seed, **traits)) for seed in range(100, 120)])


@pytest.fixture(scope="module")
def model():
    return recalibrated(DEFAULT, [film(seed) for seed in range(20)])


def test_still_violence_is_flagged_within_the_recipes_rates(model):
    figures, levels = on_new_films(model), DEFAULT.recipe.levels
    assert figures["strong.medium.caught"] > 0.9
    assert figures["strong.medium.false_scenes"] == pytest.approx(levels.strong_false_scenes.medium, abs=4)
    assert figures["strong.low.false_scenes"] == pytest.approx(levels.strong_false_scenes.low, abs=10)
    assert (figures["mild.right"] > 0.9, figures["mild.wrong"]) == (True, pytest.approx(levels.mild_errors, abs=0.07))


def test_every_flagged_window_has_a_severity_also_after_saving(model, tmp_path):
    save_model(model, tmp_path / "saved")
    (blind := film(100)).pictures[170:175] = np.nan  # sound without a picture is no good evidence of mildness
    windows = report_on(load_model(tmp_path / "saved", Settings()), blind).windows
    assert all(bool(each.severity) == (each.score >= model.thresholds.low) for each in windows)
    assert ({each.severity for each in windows[170:175]}, windows[-1].severity) == ({"moderate"}, "strong")


def test_labels_without_severity_give_a_model_without_it_and_leave_an_adapted_ones_alone(model):
    films = [replace(each, labels=[replace(x, severity=None) for x in each.labels]) for each in map(film, range(5))]
    assert not report_on(recalibrated(DEFAULT, films), films[0]).model.rates_severity
    assert (recalibrated(model, films, from_itself=True).rater.strong == model.rater.strong).all()


def test_adapt_learns_a_new_look_of_strong_violence_and_keeps_the_old(model):
    new = {"strong_shows_in": EMBEDDING}
    adapted = recalibrated(model, [film(seed, **new) for seed in range(5)], from_itself=True)
    before, after = (on_new_films(each, **new)["strong.medium.caught"] for each in (model, adapted))
    assert (before < 0.3, after > 0.8, on_new_films(adapted)["strong.medium.caught"] > 0.8) == (True,) * 3
