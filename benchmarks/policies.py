"""Chooses the shipped policies' limits on film.csv, and prints what they pass: the table in docs/titles.md.

Each clip is a title. Its report comes from fusion and thresholds fitted without its group, and so do its limits.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from fracas.analysis.ranking import build_report
from fracas.model.folder import load_model
from fracas.settings import Settings
from fracas.titles.decisions import Case, decide
from fracas.titles.findings import Analysis, Findings
from fracas.titles.policies import Limits, Policies, Policy, load_policies
from fracas.training.calibration import calibrate
from fracas.training.feature_cache import cached_measurements
from fracas.training.folds import label_folds
from fracas.training.labels import read_label_sets
from fracas.training.progress import silent
from fracas.training.recordings import record

STEPS = [0, 15, 30, 60, 120, 180, 240, 360, 480, 720, 900, 1200, 1800, 2400, 3600]  # seconds an hour
# The share of violent titles that each policy may allow, and of harmless ones that it may block.
AIMS = {"under-7": (0.08, 0.20), "7-11": (0.15, 0.10), "12-15": (0.30, 0.05)}


@dataclass(frozen=True)
class Title:
    kind: str
    fold: str
    findings: Findings

    def rate(self, policy: Policy) -> float:
        return self.findings.levels[policy.level].seconds / self.findings.hours


def held_out_titles(clips: Path) -> list[Title]:
    settings = Settings()
    model, sets = (
        load_model("default", settings),
        read_label_sets([clips / "film.csv", clips / "everyday.csv"], settings),
    )
    labels = [row for each in sets for row in each.rows]
    folds = label_folds(labels, model.recipe.seed)
    measured = cached_measurements((row.path for row in labels), model.recipe.used_signals, settings, silent)
    film, everyday = (record(each.rows, measured, model.cues, model.recipe) for each in sets)
    kinds = ["violent" if each.spans(True) else "harmless" for each in film] + ["everyday"] * len(everyday)
    titles = []
    for fold in sorted(set(folds.values())):
        fusion, thresholds = calibrate([each for each in film + everyday if folds[each.group] != fold], model.recipe)
        for kind, each in zip(kinds, film + everyday, strict=True):
            if folds[each.group] == fold:
                report = build_report(replace(model, fusion=fusion, thresholds=thresholds), "", each.timeline, each.raw)
                titles.append(Title(kind, fold, Analysis.of(report).findings()))
    return titles


def chosen_on(titles: list[Title]) -> Policies:
    policies, allow = {}, 0
    for name, policy in load_policies(Settings(policies=None)).items():
        violent, harmless = ([t.rate(policy) for t in titles if t.kind == kind] for kind in ("violent", "harmless"))
        may_allow, may_block = AIMS[name]
        within_aim = [s for s in STEPS if sum(r <= s for r in violent) <= may_allow * len(violent)]
        allow = max([allow, *within_aim])  # what a younger child may see, an older one may too
        block = min(s for s in STEPS if s >= allow and sum(r > s for r in harmless) <= may_block * len(harmless))
        limits = {"allow": Limits(seconds_per_hour=allow), "block": Limits(seconds_per_hour=block)}
        policies[name] = Policy(level=policy.level, **limits)
    return policies


def main(titles: list[Title]) -> None:
    by_fold = {fold: chosen_on([t for t in titles if t.fold != fold]) for fold in {t.fold for t in titles}}
    counts = Counter(
        (name, title.kind, decided.decision)
        for title in titles
        for name, decided in decide(Case(findings=title.findings), by_fold[title.fold]).items()
    )
    sizes, kinds = Counter(title.kind for title in titles), ("violent", "harmless", "everyday")
    print("| Policy | Level | Allows up to | Blocks above |", *(f"{sizes[kind]} {kind} |" for kind in kinds))
    print("|---" * 7 + "|")
    for name, policy in chosen_on(titles).items():
        cells = (" / ".join(str(counts[name, kind, each]) for each in ("allow", "review", "block")) for kind in kinds)
        limits = f"{policy.allow.seconds_per_hour:g} | {policy.block.seconds_per_hour:g}"
        print(f"| `{name}` | `{policy.level}` | {limits} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="holds film.csv and everyday.csv")
    main(held_out_titles(parser.parse_args().clips))
