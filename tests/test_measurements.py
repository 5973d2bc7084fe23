"""Scoring needs only the stored measurements, and only those that the model was trained on."""

import json
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import fracas
from conftest import ROOT
from fracas.analysis.analyzer import Analyzer
from fracas.analysis.report import Report
from fracas.analysis.scoring import score
from fracas.errors import MeasurementsError, ModelError
from fracas.model.folder import SHIPPED, load_model, save_model
from fracas.settings import Settings
from fracas.signals.measurements import load_measurements, save_measurements


def stored(video, model, path):
    save_measurements(Analyzer(model, Settings()).measure(video), path)
    return path


def with_signal(model, name, **settings):
    signals = model.recipe.signals
    signals = signals.model_copy(update={name: getattr(signals, name).model_copy(update=settings)})
    return replace(model, recipe=model.recipe.model_copy(update={"signals": signals}))


def edited_model(tmp_path, edit):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "default")
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


@pytest.mark.parametrize("name", ["default", "mm2013", "mediaeval2014"])
@pytest.mark.parametrize("video", ["clip", "tiny"])
def test_stored_measurements_give_the_first_report_exactly(request, tmp_path, name, video):
    model, video = load_model(name, Settings()), request.getfixturevalue(video)
    assert score(load_measurements(stored(video, model, tmp_path / "m")), model, video.name) == fracas.analyze(
        video, name
    )


def test_a_model_gets_its_own_signal_settings_and_no_others(tmp_path, clip):
    usual = load_model("mm2013", Settings())
    save_model(with_signal(usual, "key_frame_motion", reach=1), tmp_path / "near")
    near = load_model(tmp_path / "near", Settings())
    assert fracas.analyze(clip, tmp_path / "near").shots != fracas.analyze(clip, "mm2013").shots
    measurements = load_measurements(stored(clip, usual, tmp_path / "m"))
    for model, signal in ((near, "key_frame_motion"), (load_model("default", Settings()), "object_motion")):
        with pytest.raises(MeasurementsError, match=signal):
            score(measurements, model)


def test_a_model_for_another_encoder_is_refused():
    with pytest.raises(ModelError, match="other@1"):
        Analyzer(with_signal(load_model("default", Settings()), "embedding", encoder="other@1"), Settings())


@pytest.mark.parametrize(("versions", "part"), [("signal_versions", "embedding"), ("cue_versions", "motion")])
@pytest.mark.parametrize(("step", "remedy"), [(-1, "Train it again"), (1, "newer Fracas")])
def test_a_model_of_another_signal_or_cue_version_is_refused(tmp_path, versions, part, step, remedy):
    folder = edited_model(tmp_path, lambda manifest: manifest[versions].update({part: manifest[versions][part] + step}))
    with pytest.raises(ModelError, match=f"{part}.*{remedy}"):
        load_model(folder, Settings())


@pytest.fixture
def released(tmp_path):
    """A default model of format 2, with the measurements and the report that its release made of the clip."""
    shutil.unpack_archive(ROOT / "tests" / "stored" / "model-2.zip", tmp_path)
    return Report.model_validate_json((tmp_path / "report.json").read_text())


def scores(report):
    return [window.score for window in report.windows]


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_folder_scores_as_it_did(tmp_path, clip, released, version):
    if version == 1:
        manifest = json.loads((path := tmp_path / "default" / "manifest.json").read_text())
        del manifest["signal_versions"], manifest["recipe"]["signals"]
        path.write_text(json.dumps(manifest | {"format_version": 1}))
    report = fracas.analyze(clip, tmp_path / "default")
    assert np.abs(np.subtract(scores(report), scores(released))).mean() <= 0.05


def test_older_measurements_serve_the_models_that_they_did(tmp_path, released):
    measurements, model = load_measurements(tmp_path / "measurements.zip"), load_model(tmp_path / "default", Settings())
    report = score(measurements, model)
    assert (scores(report), report.model) == (pytest.approx(scores(released), abs=2e-4), released.model)
    with pytest.raises(MeasurementsError, match="max_looks"):
        score(measurements, load_model("default", Settings()))


def test_the_default_model_of_52796ff_scores_as_it_did_and_its_measurements_get_severity(tmp_path):
    shutil.unpack_archive(ROOT / "tests" / "stored" / "model-3.zip", tmp_path)
    measurements, released = load_measurements(tmp_path / "measurements.zip"), (tmp_path / "report.json").read_text()
    old, new = (score(measurements, load_model(each, Settings())) for each in (tmp_path / "default", "default"))
    assert scores(old) == pytest.approx(scores(Report.model_validate_json(released)), abs=2e-4)
    assert (old.model, new.model.rates_severity) == (Report.model_validate_json(released).model, True)


def test_damaged_or_newer_measurements_are_refused(tmp_path, tiny):
    path = stored(tiny, load_model("mm2013", Settings()), tmp_path / "m")
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(MeasurementsError, match="damaged"):
        load_measurements(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", '{"format_version": 99}')
    with pytest.raises(MeasurementsError, match="newer"):
        load_measurements(path)
