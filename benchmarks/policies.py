"""Chooses the shipped policies' limits on 90-minute reels, and prints what they decide: the tables in docs/titles.md.

A reel is joined from the cue scores of labelled clips. It holds the groups of one fold, and is judged by fusion,
thresholds, severity and limits that were chosen without them.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from fracas.analysis.ruling import Ruling
from fracas.exports.skips import skip_spans
from fracas.model.folder import load_model
from fracas.model.levels import SEVERITIES
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.timeline.spans import Span, subtract
from fracas.titles.case import Case
from fracas.titles.decisions import decide
from fracas.titles.findings import Analysis, Findings
from fracas.titles.policies import Limits, Policies, load_policies
from fracas.titles.scenes import review_scenes
from fracas.training.evaluation import evaluate
from fracas.training.labels import read_label_sets
from fracas.training.outcomes import report_on
from fracas.training.recordings import Recording

REEL_SECONDS = 5400
REELS_PER_FOLD = 8  # of each kind; every strong event gets one
MANY_SHARE = 0.15  # of the time
STEPS = [0, 15, 30, 60, 120, 180, 240, 360, 480, 720, 900, 1200, 1800, 2400, 3600]  # seconds an hour
WITHIN_ALLOW = 0.9  # of the harmless reels
BLOCK_MARGIN = 2  # times the worst harmless reel
MIN_BLOCK = 360  # so that it takes a minute to block the shortest title
SHIPPED = load_policies(Settings(policies=None))
Piece = tuple[Recording, np.ndarray]  # and some of its windows, in a row


@dataclass(frozen=True)
class Reel:
    kind: str
    fold: int
    analysis: Analysis
    findings: Findings
    event: Span | None


def seconds_of(piece: Piece) -> float:
    return sum(piece[0].windows[index].seconds for index in piece[1])


def pieces_by_severity(recordings: list[Recording]) -> dict[str | None, list[Piece]]:
    """Harmless ones are under None. Harmless short clips are left out, since they have no sound."""
    pieces = defaultdict(list)
    for recording in recordings:
        for label, windows in recording.labelled_windows.items():
            if label.violent or label.path.suffix != ".gif":
                pieces[label.severity].append((recording, windows))
    return pieces


def drawn(pieces: list[Piece], seconds: float, random: np.random.Generator) -> list[Piece]:
    """All of them in a random order, again and again."""
    chosen, order = [], []
    while seconds > 0:
        order = order or list(random.permutation(len(pieces)))
        chosen.append(pieces[order.pop()])
        seconds -= seconds_of(chosen[-1])
    return chosen


def joined(model: Model, pieces: list[Piece]) -> Analysis:
    lengths = [recording.windows[index].seconds for recording, windows in pieces for index in windows]
    spans = [Span(*each) for each in pairwise(np.cumsum([0, *lengths]).round(3).tolist())]
    whole, first = Span(0, spans[-1].end), pieces[0][0]
    timeline = replace(first.timeline, duration=whole.end, picture=whole, shots=spans, stretches=spans, gaps=[])
    raw, pictures = (np.vstack([getattr(each, name)[own] for each, own in pieces]) for name in ("raw", "pictures"))
    return Analysis.of(report_on(model, Recording(first.labels, timeline, spans, raw, None, pictures)))


def reels_of(fold: int, model: Model, recordings: list[Recording]) -> Iterator[Reel]:
    random, pieces = np.random.default_rng(fold), pieces_by_severity(recordings)

    def reel(kind: str, events: list[Piece]) -> Reel:
        parts = drawn(pieces[None], REEL_SECONDS - sum(map(seconds_of, events)), random)
        for event in events:
            parts.insert(place := random.integers(1, len(parts)), event)
        start = sum(map(seconds_of, parts[:place])) if len(events) == 1 else None
        span = start and Span(round(start, 3), round(start + seconds_of(events[0]), 3))
        return Reel(kind, fold, analysis := joined(model, parts), analysis.findings(), span)

    yield from (reel("harmless", []) for _ in range(REELS_PER_FOLD))
    for severity in SEVERITIES:
        order = random.permutation(len(pieces[severity]))[: None if severity == "strong" else REELS_PER_FOLD]
        yield from (reel(f"one {severity} event", [pieces[severity][index]]) for index in order)
    violent = [piece for severity in SEVERITIES for piece in pieces[severity]]
    yield from (reel("many events", drawn(violent, MANY_SHARE * REEL_SECONDS, random)) for _ in range(REELS_PER_FOLD))


def chosen_on(reels: list[Reel]) -> Policies:
    policies, harmless = {}, [each.findings for each in reels if each.kind == "harmless"]
    for name, policy in SHIPPED.items():
        allowing, blocking = (
            [each.tallies[policy.at_least(limits.level)][policy.max_severity].seconds / each.hours for each in harmless]
            for limits in (policy.allow, policy.block)
        )
        allow = min(step for step in STEPS if step >= np.quantile(allowing, WITHIN_ALLOW))
        block = min(step for step in STEPS if step >= max(BLOCK_MARGIN * max(blocking), MIN_BLOCK))
        limits = {
            "allow": Limits(level=policy.allow.level, seconds_per_hour=allow),
            "block": Limits(level=policy.block.level, seconds_per_hour=block),
        }
        policies[name] = policy.model_copy(update=limits)
    return policies


def cell(reels: list[Reel], name: str, by_fold: dict[int, Policies]) -> str:
    outcomes, scenes = [], []
    for reel in reels:
        case, policies = Case(findings=reel.findings), by_fold[reel.fold]
        outcomes.append(decide(case, policies)[name].decision)
        deciding = [
            each for each in review_scenes(reel.analysis, [], [], case, policies, "low") if name in each.decides
        ]
        scenes.append(len(deciding) / reel.findings.hours)
    shares = (f"{100 * outcomes.count(each) / len(reels):.0f}" for each in ("allow", "review", "block"))
    return f"{' / '.join(shares)}; {np.mean(scenes):.1f}"


def holds_alone(reel: Reel, policies: Policies) -> bool:
    """Whether the event keeps every policy from allowing the reel once all else is marked harmless."""
    rest = subtract([Span(0, reel.analysis.duration)], [reel.event])
    findings = reel.analysis.findings([Ruling(*span, "nonviolent") for span in rest])
    return all(each.decision != "allow" for each in decide(Case(findings=findings), policies).values())


def skipped(analysis: Analysis, name: str) -> list[Span]:
    flagged = analysis.flagged(analysis.outline, SHIPPED[name].level, SHIPPED[name].max_severity)
    return skip_spans(analysis.outline.spans(flagged), [], [], analysis.duration)


def strong_examples_skipped(trials: list[tuple[Model, Recording]], name: str) -> list[bool]:
    """In their own clips: a window if its middle is skipped, and a short clip if any of it is."""
    hits = []
    for model, recording in trials:
        for label, windows in recording.labelled_windows.items():
            if label.severity == "strong":
                skips = skipped(Analysis.of(report_on(model, recording)), name)
                middles = [sum(recording.windows[index]) / 2 for index in windows]
                hits += [any(a <= time < b for a, b in skips) for time in middles] if label.span else [bool(skips)]
    return hits


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(trials: list[tuple[Model, Recording]]) -> None:
    models = list({id(model): model for model, _ in trials}.values())
    reels = [
        reel
        for fold, model in enumerate(models)
        for reel in reels_of(fold, model, [each for own, each in trials if own is model])
    ]
    by_fold = {fold: chosen_on([each for each in reels if each.fold != fold]) for fold in range(len(models))}
    by_kind = {kind: [each for each in reels if each.kind == kind] for kind in dict.fromkeys(r.kind for r in reels)}
    row("Reels", *(f"`{name}`" for name in SHIPPED))
    row(*["---"] * (1 + len(SHIPPED)))
    for kind, own in sorted(by_kind.items(), key=lambda item: item[0] == "many events"):
        row(f"{len(own)} with {kind}".replace("with harmless", "harmless"), *(cell(own, n, by_fold) for n in SHIPPED))
    cut = ([sum(s.seconds for s in skipped(each.analysis, name)) for each in by_kind["harmless"]] for name in SHIPPED)
    row("Skipped of a harmless reel", *(f"{np.mean(each) / REEL_SECONDS:.0%}" for each in cut))
    hits = [strong_examples_skipped(trials, name) for name in SHIPPED]
    row(f"Skipped of {len(hits[0])} strong windows and clips", *(f"{np.mean(each):.0%}" for each in hits))
    held = [holds_alone(each, by_fold[each.fold]) for each in by_kind["one strong event"]]
    print(f"\nThe strong event alone holds back {sum(held)} of {len(held)} reels for every profile.\n")
    for name, policy in chosen_on(reels).items():
        limits = f"allow {policy.allow.seconds_per_hour:g}, block {policy.block.seconds_per_hour:g}"
        print(f"{name}: {limits}{'' if policy == SHIPPED[name] else ', which is not what is shipped'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="holds film.csv, everyday.csv and shorts.csv")
    clips, settings = parser.parse_args().clips, Settings()
    sets = read_label_sets([clips / f"{name}.csv" for name in ("film", "everyday", "shorts")], settings)
    evaluations = evaluate(load_model("default", settings), sets, settings, refit="fusion")
    main([trial for each in evaluations for trial in each.trials])
