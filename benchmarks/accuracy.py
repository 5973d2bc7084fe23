"""Prints the tables of docs/accuracy.md."""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from fracas.model.folder import load_model
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.training.evaluation import Evaluation, evaluate
from fracas.training.labels import Label, LabelSet, read_label_sets
from fracas.training.outcomes import FUSED, Figure, auc_gain, figures
from fracas.training.trainer import train

SETTINGS = Settings()
MODELS = {name: load_model(name, SETTINGS) for name in ("default", "mm2013", "mediaeval2014")}


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def cell(figure: Figure, sign: str = "") -> str:
    interval = "" if np.isnan(figure.low) else f" ({figure.low:{sign}.2f} to {figure.high:{sign}.2f})"
    return f"{figure.value:{sign}.3f}{interval}"


def held_out_groups(labels: list[Label]) -> set[str]:
    """Every third group, in order of their animated violence, then of all their violence, then of their names."""
    seconds: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for label in labels:
        seconds[label.group] += np.array([is_animated(label), 1]) * (label.extent.seconds if label.violent else 0)
    return set(sorted(seconds, key=lambda group: (*(-seconds[group]).round(3), group))[2::3])


def held_out_series(labels: list[Label]) -> set[str]:
    """Every third group of short clips, in order of their strong clips, violent clips, all clips and names."""
    counts: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3))
    for label in labels:
        counts[label.group] += [label.severity == "strong", label.violent, 1]
    return set(sorted(counts, key=lambda group: (*-counts[group], group))[2::3])


def is_animated(label: Label) -> bool:
    return label.cells.get("style") in ("drawn", "cg")


def table(columns: list[str], parts: list[tuple[str, list[Evaluation], list[str]]]) -> None:
    row("Set", "Figure", *columns)
    row(*["---"] * (2 + len(columns)))
    for title, evaluations, names in parts:
        found = [figures(each.outcomes) for each in evaluations]
        for name in names:
            row(title, f"`{name}`", *(cell(each[name]) if name in each else "" for each in found))
    print()


def current_figures(sets: dict[str, LabelSet]) -> None:
    def measured(*names: str, **options: object) -> list[list[Evaluation]]:
        """By label file, then by model."""
        runs = [evaluate(model, [sets[name] for name in names], SETTINGS, **options) for model in MODELS.values()]
        return [list(side_by_side) for side_by_side in zip(*runs, strict=True)]

    def cross_validated(**options: object) -> list[list[Evaluation]]:
        """Film, everyday and shorts, each by model. The papers' models never saw shorts, and meet them as shipped."""
        film, everyday, shorts = sets["film"], sets["everyday"], sets["shorts"]
        default, *papers = MODELS.values()
        runs = [evaluate(default, [film, everyday, shorts], SETTINGS, refit="fusion", **options)]
        for model in papers:
            runs.append(evaluate(model, [film, everyday], SETTINGS, refit="fusion", **options))
            runs[-1] += evaluate(model, [shorts], SETTINGS)
        return [list(side_by_side) for side_by_side in zip(*runs, strict=True)]

    film, everyday, shorts = cross_validated()
    clips = [f"clips.{level}.{name}" for level in ("low", "medium") for name in ("caught", "false_alarms")]
    low, medium, high = ([f"{level}.caught", f"{level}.false_alarms"] for level in ("low", "medium", "high"))
    by_window, reasons = ["window.auc", "window.ap", "window.caught@2%"], ["reason.given", "reason.first_right"]
    by_shot = ["auc", "ap", "ap@20", "precision@20", "r_precision", "map2014"]
    levels = [*low, "low.precision", *medium, "medium.precision", *high, "high.precision"]
    animation = [each.only(is_animated) for each in film]
    table(
        list(MODELS),
        [
            ("film", film, [*by_window, *levels, *reasons, *by_shot]),
            ("film, animation", animation, ["window.ap", *medium]),
            ("film, muted", cross_validated(mute=True)[0], medium),
            ("everyday", everyday, [low[1], medium[1]]),
            ("shorts", shorts, ["ap", *clips]),
            ("hockey", measured("hockey")[0], ["auc", *low, *medium]),
            ("fights", measured("fights", refit="cues")[0], ["auc"]),
            ("Big Buck Bunny", measured("bunny")[0], low),
        ],
    )

    groups, series = held_out_groups(sets["film"].rows + sets["everyday"].rows), held_out_series(sets["shorts"].rows)

    def is_held_out(label: Label) -> bool:
        return label.group in (series if label.path.suffix == ".gif" else groups)

    def halves(evaluation: Evaluation) -> list[Evaluation]:
        return [evaluation.only(lambda label: not is_held_out(label)), evaluation.only(is_held_out)]

    table(
        ["Studied groups", "Held-out groups"],
        [
            ("film", halves(film[0]), [*by_window, *medium, reasons[1]]),
            ("film, animation", halves(animation[0]), ["window.ap"]),
            ("everyday", halves(everyday[0]), medium[1:]),
            ("shorts", halves(shorts[0]), clips[:2]),
        ],
    )

    both = replace(film[0], trials=film[0].trials + shorts[0].trials)
    strong = [
        f"strong.{level}.{name}" for level in ("medium", "low") for name in ("caught", "false_scenes", "false_clips")
    ]
    severity = [*strong, "mild.right", "mild.wrong", "style.right"]
    table(["All groups", "Studied groups", "Held-out groups"], [("film and shorts", [both, *halves(both)], severity)])


def papers_claims(sets: dict[str, LabelSet]) -> None:
    calibration = [sets["film"], sets["everyday"]]

    def outcomes(model: Model, *fused: str) -> list:
        fusion = model.recipe.fusion.model_copy(update={"cues": list(fused)} if fused else {})
        variant = replace(model, recipe=model.recipe.model_copy(update={"fusion": fusion}))
        shorts = [sets["shorts"]] * bool(model.rater)
        return evaluate(variant, calibration + shorts, SETTINGS, refit="fusion")[0].outcomes

    def best_cue(name: str, results: list) -> str:
        own = figures(results)
        return max(MODELS[name].recipe.fusion.cues, key=lambda cue: own[f"cue.{cue}.auc"].value)

    later = MODELS["mediaeval2014"]
    unpartitioned = later.recipe.model_copy(
        update={
            "cues": {
                name: cue.model_copy(update={"classifier": cue.classifier.model_copy(update={"partitions": [1]})})
                for name, cue in later.recipe.cues.items()
            }
        }
    )
    single = outcomes(train([sets["sounds"], sets["fights"]], calibration, unpartitioned, SETTINGS))
    default, first, second = (outcomes(model) for model in MODELS.values())
    best_first, best_second = best_cue("mm2013", first), best_cue("mediaeval2014", second)
    row("Claim: the first has the higher AUC", "Difference on film", "Here")
    row(*["---"] * 3)
    for claim, gain in {
        "2013: mid-level audio, low-level audio": auc_gain(first, first, ("audio", "audio_low_level")),
        "2013: audio, motion": auc_gain(first, first, ("audio", "motion")),
        f"2013: fusion, its best cue (`{best_first}`)": auc_gain(first, first, (FUSED, best_first)),
        "2014: audio (run 1), visual (run 2)": auc_gain(outcomes(later, "audio"), outcomes(later, "vif", "hog_hof")),
        f"2014: fusion (run 4), its best cue (`{best_second}`)": auc_gain(second, second, (FUSED, best_second)),
        "2014: partitioned SVMs, a single SVM": auc_gain(second, single),
        "2014: without colour (run 4), with it (run 5)": auc_gain(second, outcomes(later, *later.cues)),
        "`default`, `mm2013`": auc_gain(default, first),
        "`default`, `mediaeval2014`": auc_gain(default, second),
    }.items():
        row(
            claim, cell(gain, "+"), "holds" if gain.low > 0 else "reversed" if gain.high < 0 else "the data cannot tell"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("clips", type=Path)
    arguments = parser.parse_args()
    paths = {name: arguments.data / name / "labels.csv" for name in ("sounds", "fights", "films")}
    paths |= {name: arguments.clips / f"{name}.csv" for name in ("film", "everyday", "shorts", "hockey")}
    sets = dict(zip(paths, read_label_sets(paths.values(), SETTINGS), strict=True))
    sets["bunny"] = replace(sets["films"], rows=[label for label in sets["films"].rows if "bunny" in label.path.name])
    current_figures(sets)
    papers_claims(sets)
