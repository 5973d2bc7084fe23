import json
import shutil
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fracas
import media
from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.errors import ModelError
from fracas.model.folder import SHIPPED, load_model, save_model
from fracas.settings import Settings
from fracas.signals.encoder.weights import vision_graph
from fracas.timeline.spans import Span, split
from fracas.training.recipes import read_recipe
from servers import fracas as run

MODELS = ["default", "mm2013", "mediaeval2014"]
DEFAULT = load_model("default", Settings())
CUES = len(DEFAULT.cues)


def default_scores(evidence):
    """For 2 s windows, from each cue's distance to neutral in standard deviations."""
    raw = DEFAULT.fusion.centres + np.array(evidence) * DEFAULT.fusion.spreads
    return DEFAULT.fusion.scores(raw, split(Span(0, 2 * len(raw)), 2), DEFAULT.recipe)


@pytest.mark.parametrize("model", MODELS)
def test_a_report_keeps_the_contract(clip, model):
    report = fracas.analyze(clip, model)
    in_time = sorted(report.shots, key=lambda shot: shot.index)
    assert [(shot.start, shot.end) for shot in in_time] == [(0, 2), (2, 4), (4, 6), (6, 8)]
    assert [shot.rank for shot in report.shots] == [1, 2, 3, 4]
    assert all(1 >= a.score >= b.score >= 0 for a, b in pairwise(report.shots))
    assert all(a.end == b.start for a, b in pairwise(report.windows))
    assert (report.summary.score, report.summary.level) == (report.shots[0].score, report.shots[0].level)
    assert sum(report.summary.seconds_by_level.values()) == pytest.approx(8)
    assert report.summary.complete
    assert report.shots[0].index == 2


@pytest.mark.parametrize("model", MODELS)
def test_shipped_models_are_their_recipes_and_small(model):
    stored, recipe = load_model(model, Settings()).recipe, read_recipe(model)
    assert (stored.model_copy(update={"signals": recipe.signals}), stored.used_signals) == (recipe, recipe.used_signals)
    assert sum(file.stat().st_size for file in (SHIPPED / model).iterdir()) < 15e6


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("sound", [None, np.zeros(96_000)], ids=["no track", "digital silence"])
def test_without_sound_the_rest_is_scored(tmp_path, model, sound):
    report = fracas.analyze(media.write(tmp_path / "a.mp4", media.turmoil(1, 2), sound), model)
    assert report.video.has_audio == (sound is not None)
    assert report.shots[0].cues["audio"] is None
    assert report.summary.complete
    assert 0 < report.summary.score < 1


def test_a_model_that_had_no_input_does_not_call_a_video_harmless(tiny):
    fusion = DEFAULT.recipe.fusion.model_copy(update={"cues": ["audio"] * CUES})
    deaf = replace(DEFAULT, recipe=DEFAULT.recipe.model_copy(update={"fusion": fusion}))
    summary = score(Analyzer(deaf, Settings()).measure(tiny), deaf).summary
    assert (summary.complete, summary.level) == (False, "unknown")


def test_volume_does_not_matter_to_the_default_model(tmp_path):
    frames, sound = media.take(1, 2) + media.turmoil(2, 2), np.concatenate([media.tone(2), media.bangs(2)])
    sound += np.random.default_rng(0).normal(0, 0.003, len(sound))
    loud, quiet = (fracas.analyze(media.write(tmp_path / "a.mkv", frames, sound * gain)) for gain in (1, 0.1))
    assert [each.score for each in quiet.windows] == pytest.approx([each.score for each in loud.windows], abs=0.03)


@given(st.lists(st.lists(st.floats(-4, 4), min_size=CUES, max_size=CUES), min_size=1, max_size=8), st.data())
def test_more_evidence_never_lowers_a_score(evidence, data):
    raised = np.array(evidence)
    raised[data.draw(st.integers(0, len(evidence) - 1)), data.draw(st.integers(0, CUES - 1))] += data.draw(
        st.floats(0, 3)
    )
    assert (default_scores(raised) >= default_scores(evidence) - 1e-6).all()


def test_a_missing_cue_is_neutral_not_calm():
    assert default_scores([[1, np.nan, np.nan, 1, 1, 1]]) == default_scores([[1, 0, 0, 1, 1, 1]])


def test_a_brief_fight_surfaces_and_length_alone_does_not():
    calm, fight = [-1.5] * CUES, [1.0] * CUES
    assert default_scores([calm] * 50 + [fight] + [calm] * 50)[50] >= DEFAULT.thresholds.high
    assert default_scores([calm] * 500).max() == pytest.approx(default_scores([calm])[0])


def test_neighbours_lift_a_doubtful_window():
    assert (
        default_scores([[1.0] * CUES, [-0.2] * CUES, [1.0] * CUES])[1]
        > DEFAULT.thresholds.low
        > default_scores([[-0.2] * CUES])
    )


def test_a_saved_model_has_the_same_version_and_is_not_overwritten_unasked(tmp_path):
    save_model(DEFAULT, tmp_path / "copy")
    assert load_model(tmp_path / "copy", Settings()).version == DEFAULT.version
    changed = replace(DEFAULT, thresholds=DEFAULT.thresholds.model_copy(update={"high": 0.99}))
    with pytest.raises(ModelError, match="--overwrite"):
        save_model(changed, tmp_path / "copy")
    save_model(changed, tmp_path / "copy", overwrite=True)
    assert load_model(tmp_path / "copy", Settings()).version != DEFAULT.version
    with pytest.raises(ModelError, match="other than a model"):
        save_model(changed, tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["copy"]


@pytest.mark.parametrize("fault", ["arrays", "manifest", "missing", "newer"])
def test_an_unusable_model_stops_start_up(tmp_path, fault):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "models" / "mine")
    if fault == "arrays":
        media.damaged(folder / "arrays.safetensors", folder / "arrays.safetensors", 0.9, 0.91)
    elif fault == "missing":
        (folder / "manifest.json").unlink()
    else:
        (folder / "manifest.json").write_text(json.dumps({"format_version": 99}) if fault == "newer" else "{")
    result = run("serve", "--port", 0, models_dir=folder.parent, data_dir=tmp_path / "data")
    assert result.returncode == 1
    assert ("newer Fracas" if fault == "newer" else "is damaged") in result.stderr
    assert "Traceback" not in result.stderr


def test_without_its_encoder_the_default_model_refuses_and_names_the_remedies(tmp_path, tiny, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    result = run("scan", tiny, cache_dir=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert all(remedy in result.stderr for remedy in ("models fetch", "FRACAS_ENCODER_DIR", "mm2013"))
    assert run("scan", tiny).returncode == 0  # once fetched, it needs no network

    graph = vision_graph(Settings())
    (as_in_the_image := tmp_path / "image" / graph.parent.name).mkdir(parents=True)
    (as_in_the_image / graph.name).symlink_to(graph)
    fetch = partial(run, "models", "fetch", cache_dir=as_in_the_image.parent)
    assert "ready for analysis in" in fetch().stderr
    assert "with HF_HUB_OFFLINE=0" in fetch("--training").stderr

    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).write_text("something else")
    assert "is not the file of" in run("models", "fetch", cache_dir=tmp_path, encoder_dir=tmp_path).stderr
