import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import fracas
import media
from fracas.errors import TrainingError
from fracas.model.folder import load_model
from fracas.model.recipe import ClassifierRecipe
from fracas.settings import Settings
from fracas.signals.encoder.weights import encoder_folder
from fracas.signals.measuring import measure
from fracas.timeline.spans import Span
from fracas.timeline.timeline import Timeline
from fracas.training.calibration import calibrate
from fracas.training.classifiers import Parameters, fit_classifier, undersample
from fracas.training.feature_cache import cached_measurements
from fracas.training.folds import fold_numbers
from fracas.training.labels import Label
from fracas.training.progress import silent
from fracas.training.recipes import read_recipe, recipe_text
from fracas.training.recordings import Recording
from servers import fracas as run


def scene(path, seed):
    """Agitated and loud from 2 to 4 s and from 6 to 8 s."""
    calm, wild = (
        [make(10 * seed + first + part, 2) for part in range(2)]
        for make, first in ((media.take, 0), (media.turmoil, 5))
    )
    sound = np.tile(np.concatenate([media.tone(2, 200 + 40 * seed), media.bangs(2, seed)]), 2)
    return media.write(path, calm[0] + wild[0] + calm[1] + wild[1], sound)


def label_file(path, names, classes=("nonviolent", "violent")):
    rows = [f"{name},{start},{start + 2},{classes[start // 2 % 2]}\n" for name in names for start in range(0, 8, 2)]
    path.write_text("file,start,end,label\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    label_file(folder / "films.csv", [scene(folder / f"{seed}.mp4", seed).name for seed in range(5)])
    label_file(folder / "unseen.csv", [scene(folder / f"{seed}.mp4", seed).name for seed in range(5, 8)])
    return folder


def command(corpus, *arguments):
    return run(*arguments, cwd=corpus, cache_dir=corpus / "cache", model="mm2013")


@pytest.mark.parametrize("recipe", ["mm2013", "mediaeval2014"])
def test_labelled_films_alone_train_a_model_that_works_on_others(corpus, recipe):
    for out in (recipe, f"{recipe}-again"):
        result = command(corpus, "train", "films.csv", "--recipe", recipe, "--out", f"out/{out}")
        assert result.returncode == 0, result.stderr
    assert "Reading files" not in result.stderr  # the second run found its features cached
    report, again = (fracas.analyze(corpus / "7.mp4", corpus / "out" / name) for name in (recipe, f"{recipe}-again"))
    assert report.model.version == again.model.version
    assert {shot.start for shot in report.shots[:2]} == {2, 6}

    result = command(corpus, "evaluate", "films.csv", "unseen.csv", "--model", f"out/{recipe}", "--format", "json")
    seen, unseen = json.loads(result.stdout)
    assert (seen["fitted_to_these_labels"], unseen["fitted_to_these_labels"]) == (True, False)
    assert unseen["figures"]["auc"]["value"] > 0.9

    refused = command(corpus, "train", "films.csv", "--recipe", recipe, "--out", f"out/{recipe}")
    assert (refused.returncode, "--overwrite" in refused.stderr) == (1, True)


def test_a_changed_recipe_trains_on_sound_files_and_calibrates_on_video(corpus, tmp_path):
    for kind, make in (
        ("violent", media.bangs),
        ("nonviolent", lambda seconds, seed: media.tone(seconds, 150 + 50 * seed)),
    ):
        (tmp_path / kind).mkdir()
        for seed in range(6):
            media.write(tmp_path / kind / f"{seed}.wav", sound=make(3, seed))
    (tmp_path / "mine.toml").write_text(
        'windows = "stretches"\nfusion.cues = ["heard"]\n'
        '[cues.heard]\nfeatures.kind = "sound_texture"\nmix_sound_files = true'
    )
    arguments = ["train", tmp_path, "--recipe", tmp_path / "mine.toml", "--out", tmp_path / "mine"]
    assert "Add some videos" in command(corpus, *arguments).stderr
    assert command(corpus, *arguments, "--calibrate-on", "films.csv").returncode == 0
    report = fracas.analyze(corpus / "7.mp4", tmp_path / "mine")
    assert [(scene.start, scene.end) for scene in report.scenes] == [(2, 4), (6, 8)]

    (tmp_path / "mine.toml").write_text(run("models", "recipe", "mm2013").stdout.replace("words = 1000", "wrods = 9"))
    assert "wrods" in command(corpus, *arguments, "--overwrite").stderr


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("context_seconds = 2.0", "context_seconds"),
        ("max_dilution = 0.75", "max_dilution"),
        ("sharpness = 40", "sharpness"),
    ],
)
def test_a_recipe_with_an_infinite_value_is_refused_before_training(tmp_path, line, name):
    (tmp_path / "a.toml").write_text(recipe_text("default").replace(line, f"{name} = inf"))
    with pytest.raises(TrainingError, match=f"{name}.*finite"):
        read_recipe(str(tmp_path / "a.toml"))


def test_cross_validation_cannot_learn_the_fold_that_it_tests(corpus):
    """The two folds disagree, so whatever is learned from one is wrong on the other."""
    rows = [
        f"{seed}.mp4,{start},{start + 2},{(start // 2 + seed) % 2},{seed % 2}\n"
        for seed in range(8)
        for start in range(0, 8, 2)
    ]
    (corpus / "contrary.csv").write_text("file,start,end,label,fold\n" + "".join(rows))
    result = command(corpus, "evaluate", "contrary.csv", "--retrain", "--format", "json")
    assert json.loads(result.stdout)[0]["figures"]["cue.motion.auc"]["value"] < 0.1


def test_a_single_fold_is_named_as_the_cause(corpus):
    rows = "".join(f"{name}.mp4,0,2,no,1\n{name}.mp4,2,4,yes,1\n" for name in range(3))
    (corpus / "one_fold.csv").write_text("file,start,end,label,fold\n" + rows)
    assert "`fold` column" in command(corpus, "evaluate", "one_fold.csv", "--cross-validate").stderr


def test_models_side_by_side_with_a_plot(corpus, tmp_path):
    models = ["--model", "mm2013", "--model", "mediaeval2014"]
    result = command(
        corpus, "evaluate", "films.csv", *models, "--cross-validate", "--mute", "--plot", tmp_path / "a.png"
    )
    assert all(word in result.stdout for word in ("mediaeval2014", "cross-validated", "map2014", "cue.motion.auc"))
    assert "cue.audio" not in result.stdout
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_figures_are_broken_down_by_any_column(corpus):
    (corpus / "described.csv").write_text(
        "file;start;end;label;Style;kind\n"
        "0.mp4;0;2;no;Live;-\n0.mp4;2;4;yes; live ;fight, weapon\n0.mp4;6;7;yes;LIVE;fight+Fight\n"
        "1.mp4;2;3;no;[red]16+;N/A\n1.mp4;4;6;yes;[red]16+;crash\n2.mp4;0;1;no;;\n"
    )
    result = command(
        corpus, "evaluate", "described.csv", "unseen.csv", "--by", "STYLE", "--by", "kind", "--format", "json"
    )
    described, plain = (entry["by"] for entry in json.loads(result.stdout))
    parts = described["style"] | described["kind"]
    assert {value: (part["violent_seconds"], part["harmless_seconds"]) for value, part in parts.items()} == {
        **{"(empty)": (0, 1), "[red]16+": (2, 1), "Live": (3, 2)},
        **{"crash": (2, 4), "fight": (3, 4), "weapon": (2, 4)},
    }
    assert [parts[style]["figures"]["window.auc"]["value"] for style in ("Live", "[red]16+")] == [1, 0]
    assert plain == {"style": {}, "kind": {}}
    assert "[red]16+" in command(corpus, "evaluate", "described.csv", "--by", "style").stdout
    refused = command(corpus, "evaluate", "described.csv", "--by", "genre")
    assert (refused.returncode, "Choose from file, start, end, label, style, kind" in refused.stderr) == (1, True)


def test_evaluate_says_what_its_figures_leave_out(clip, tmp_path):
    media.remux(tmp_path / "holed.mp4", media.Track(clip, "video", keep=lambda time: not 2.4 <= time < 3.84))
    (tmp_path / "a.csv").write_text(
        f"file,start,end,label,kind\nholed.mp4,0,3,no,sport\nholed.mp4,3,6,yes,Gun+fight\n{clip},4,6,yes,car crash\n"
    )
    (entry,) = json.loads(run("evaluate", tmp_path / "a.csv", "--format", "json").stdout)
    (gap,) = fracas.analyze(tmp_path / "holed.mp4", model="mm2013").gaps
    assert entry["seconds_in_gaps"] == pytest.approx({"harmless": 3 - gap.start, "violent": gap.end - 3}, abs=0.06)
    assert entry["unknown_kinds"] == ["gun"]
    table = run("evaluate", tmp_path / "a.csv").stdout
    assert "These have gaps: holed.mp4." in table
    assert "ignore these kinds: gun." in table


def test_an_error_that_quotes_accents_is_shown_in_an_ascii_locale(clip, tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "labels.csv").write_text(f"file,start,end,label\n{clip},,,mêlée\n", encoding="utf-8")
    result = run("evaluate", tmp_path / "labels.csv")
    assert "line 2: the label 'm" in result.stderr
    assert "Traceback" not in result.stderr


def test_scores_are_chances_for_the_recipes_share_of_violence():
    random, model = np.random.default_rng(0), load_model("mediaeval2014", Settings())
    violent, windows = np.arange(4000) % 2 == 0, [Span(start, start + 1) for start in range(4000)]
    labels = [Label(Path("a"), span, bool(kind), "a", "") for span, kind in zip(windows, violent, strict=True)]
    raw = random.normal(size=(4000, 4)) + violent[:, None]
    recording = Recording(labels, Timeline(4000, 1, 1, True, Span(0, 4000), windows, windows, []), windows, raw)
    for share in (0.1, 0.3):
        recipe = model.recipe.model_copy(
            update={"fusion": model.recipe.fusion.model_copy(update={"violent_share": share})}
        )
        scores = calibrate([recording], recipe)[0].scores(raw, windows, recipe)
        assert share * scores[violent].mean() + (1 - share) * scores[~violent].mean() == pytest.approx(share, abs=0.005)


def test_adapt_says_what_it_found(corpus, tmp_path):
    def adapt(labels, out, *options):
        return command(corpus, "adapt", labels, "--out", tmp_path / out, *options)

    few = adapt(label_file(corpus / "few.csv", ["0.mp4"]), "few")
    assert (few.returncode, "Too little data" in few.stderr, (tmp_path / "few").exists()) == (1, True, False)
    adapt("films.csv", "once")
    assert "No gain" in adapt("films.csv", "twice", "--model", tmp_path / "once").stdout

    contrary = adapt(label_file(corpus / "opposite.csv", [f"{n}.mp4" for n in range(7)], ("yes", "no")), "opposite")
    assert "A gain" in contrary.stdout
    assert {shot.start for shot in fracas.analyze(corpus / "7.mp4", tmp_path / "opposite").shots[:2]} == {0, 4}


@pytest.mark.parametrize("name", ["default", "mm2013", "mediaeval2014"])
def test_training_sees_the_features_that_analysis_sees(clip, name, tmp_path):
    (tmp_path / encoder_folder(Settings()).name).symlink_to(encoder_folder(Settings()))
    signals, settings = read_recipe(name).used_signals, Settings(cache_dir=tmp_path)
    fresh, cached = measure(clip, signals, settings), cached_measurements([clip], signals, settings, silent)[clip]
    assert cached.timeline == fresh.timeline
    for signal, track in fresh.series.items():
        assert np.array_equal(cached.series[signal].rows, track.rows)
        assert np.array_equal(cached.series[signal].spans, track.spans)


def test_a_stored_svm_decides_as_scikit_learn_does():
    random = np.random.default_rng(0)
    x, y, unseen = random.normal(size=(200, 4)), np.arange(200) < 100, random.normal(size=(50, 4))
    x[y] += 1
    for gamma, svm in ((1.0, SVC(gamma=1 / 4)), (0.0, SVC(kernel="linear"))):
        ours = fit_classifier(x, y, ClassifierRecipe(), Parameters(1.0, gamma, 1), 0)
        expected = svm.fit((x - x.mean(0)) / x.std(0), y).decision_function((unseen - x.mean(0)) / x.std(0))
        assert ours.decide(unseen) == pytest.approx(expected, abs=0.02)


def test_each_partition_has_its_own_svm_even_with_one_class():
    x = np.column_stack([np.repeat([-50, 0, 50], 100), np.tile(np.linspace(-1, 1, 100), 3)])
    y = np.concatenate([x[:100, 1] > 0, x[:100, 1] < 0, np.zeros(100, bool)])
    recipe = ClassifierRecipe(nonviolent_per_violent=2, standardise=False)
    classifier = fit_classifier(x, y, recipe, Parameters(1000, 0, 3), 0)
    probes = np.array([[-50, 0.8], [-50, -0.8], [0, 0.8], [0, -0.8], [50, 0.8], [50, -0.8]])
    assert list(classifier.decide(probes) > 0) == [True, False, False, True, False, False]


def test_undersampling_and_folds():
    violent = np.arange(1000) < 100
    assert np.bincount(violent[undersample(violent, 2, 4000, 0)]).tolist() == [200, 100]
    assert np.bincount(violent[undersample(~violent, 1, 4000, 0)]).tolist() == [100, 100]
    groups = np.arange(1000) // 10
    folds = fold_numbers(groups, violent, 0)
    assert len(set(zip(groups, folds, strict=True))) == 100
    assert np.bincount(folds[violent]).tolist() == [20] * 5
