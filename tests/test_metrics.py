"""Metrics on cases worked out by hand."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from fracas.model.classifier import Classifier
from fracas.model.folder import load_model
from fracas.model.fusion import Fusion
from fracas.model.levels import Thresholds
from fracas.settings import Settings
from fracas.timeline.spans import Span
from fracas.timeline.timeline import Timeline
from fracas.training import metrics
from fracas.training.labels import Label
from fracas.training.outcomes import bootstrap, judge, measure
from fracas.training.recordings import Recording

RANKED = [True, False, True, False, False, True]


def test_auc_and_ap():
    truth, scores = np.array([True, False, True, False]), np.array([0.9, 0.7, 0.7, 0.1])
    assert metrics.auc(truth, scores) == 3.5 / 4
    assert metrics.average_precision(truth, scores) == pytest.approx((1 + 2 / 3) / 2)
    random = np.random.default_rng(0)
    truth, scores = random.random(300) < 0.3, random.integers(20, size=300) / 20
    assert metrics.auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    assert metrics.average_precision(truth, scores) == pytest.approx(average_precision_score(truth, scores))


def test_counts_stand_for_repeated_examples():
    random = np.random.default_rng(0)
    truth, scores, counts = random.random(300) < 0.3, random.integers(20, size=300) / 20, random.integers(1, 9, 300)
    for figure in (metrics.auc, metrics.average_precision, partial(metrics.caught_at, 0.2)):
        assert figure(truth, scores, counts) == pytest.approx(figure(truth.repeat(counts), scores.repeat(counts)))


def test_caught_at_a_rate_of_false_alarms_does_not_split_a_tie():
    truth, scores = np.array([1, 0, 1, 1, 0, 0, 0, 1], bool), np.array([9, 8, 7, 6, 6, 5, 4, 3])
    assert [metrics.caught_at(rate, truth, scores) for rate in (0, 0.25, 0.49, 0.5)] == [0.25, 0.5, 0.5, 0.75]


def test_figures_at_k():
    assert metrics.average_precision_at(RANKED, 4) == pytest.approx((1 + 2 / 3) / 2)
    assert metrics.average_precision_at(RANKED, 100) == pytest.approx((1 + 2 / 3 + 3 / 6) / 3)
    assert metrics.average_precision_at([False, True], 1) == 0
    assert metrics.precision_at(RANKED, 5) == 2 / 5
    assert metrics.r_precision(RANKED) == 2 / 3
    assert metrics.r_precision(RANKED, 2) == 1 / 2


def test_map2014_ignores_second_hits_and_counts_misses():
    truths = [Span(0, 10), Span(20, 22), Span(50, 60)]
    ranked = [Span(1, 3), Span(4, 6), Span(8, 14), Span(15, 30)]  # a hit, the same again, too little overlap, a hit
    assert metrics.average_precision_2014(ranked, truths) == pytest.approx((1 + 2 / 3) / 3)


def outcome_of(*labels, reasons=None):
    """Shots of 2, 4 and 4 s that score about 0.9, 0.5 and 0.1."""
    fusion = Fusion(np.zeros(3), np.ones(3), Classifier.linear(np.array([2.0, 0]), 0))
    model = replace(
        load_model("mm2013", Settings()), fusion=fusion, thresholds=Thresholds(low=0.05, medium=0.4, high=0.8)
    )
    shots = [Span(0, 2), Span(2, 6), Span(6, 10)]
    rows = [
        Label(Path("a"), span, violent, "a", "", cells={"kind": "+".join(kinds)}) for span, violent, *kinds in labels
    ]
    raw = np.array([[1.2, 0, 0], [0, 0, 0], [-1.2, 0, 0]])
    return judge(model, Recording(rows, Timeline(10, 1, 1, True, Span(0, 10), shots, shots, []), shots, raw, reasons))


def test_figures_by_time_leave_out_unlabelled_seconds():
    figures = measure([outcome_of((Span(0, 3), True), (Span(4, 9), False))])
    assert figures["auc"] == pytest.approx((2 * 5 + 3 + 2 / 2) / 15)
    assert (figures["medium.caught"], figures["medium.false_alarms"], figures["medium.precision"]) == (1, 2 / 5, 3 / 5)
    assert (figures["high.caught"], figures["high.false_alarms"]) == (2 / 3, 0)
    assert figures["precision@20"] == 1 / 3
    assert figures["cue.motion.auc"] == 0.5


def test_figures_by_window_count_tenths_of_a_second():
    figures = measure([outcome_of((Span(0.5, 2.3), True), (Span(5.9, 9), False))])
    assert figures["window.ap"] == pytest.approx(15 / 18 + 3 / 18 * 18 / 19)
    assert figures["window.caught@2%"] == pytest.approx(15 / 18)


def test_reasons_are_judged_on_flagged_time_whose_label_has_kinds():
    labels = [(Span(0, 1), True, "Crash", "fight"), (Span(1, 1.5), True, "weapon"), (Span(1.5, 2), True)]
    labels += [(Span(2, 3), True, "fight"), (Span(6, 9), True, "fight")]
    figures = measure([outcome_of(*labels, reasons=lambda window: [["crash", "weapon"], [], ["fight"]][window])])
    assert (figures["reason.given"], figures["reason.first_right"]) == (15 / 25, 10 / 15)
    assert np.isnan(measure([outcome_of(*labels)])["reason.given"])


def test_a_whole_file_is_one_example_but_is_flagged_by_duration():
    outcome = outcome_of((None, False))
    assert outcome.scores[""] == pytest.approx([0.9], abs=0.01)
    assert measure([outcome])["medium.false_alarms"] == 0.6


def test_intervals_resample_groups_not_examples():
    values = np.repeat([0.0, 1.0], 50)

    def interval(groups):
        figure = bootstrap(groups, lambda picks: {"mean": values[picks].mean()})["mean"]
        return figure.low, figure.high

    assert interval(["a"] * 50 + ["b"] * 50) == (0, 1)
    assert interval(list(map(str, range(100)))) == pytest.approx((0.4, 0.6), abs=0.02)
