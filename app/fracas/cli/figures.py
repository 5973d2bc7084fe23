"""Evaluation figures as tables or JSON."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import asdict
from itertools import islice, product
from typing import get_args

from fracas.cli.terminal import new_table, plain, results
from fracas.cues.prompts import Reason
from fracas.training.breakdown import break_down
from fracas.training.by_window import STEP_SECONDS, pooled_windows
from fracas.training.evaluation import Evaluation
from fracas.training.outcomes import Figure, figures

METHODS = {
    "nothing": "models as they are",
    "fusion": "cross-validated by group",
    "cues": "cross-validated by group, with the cues retrained",
}
MAX_NAMES = 10
PART_FIGURES = ("window.ap", "window.caught@2%", "medium.caught", "medium.false_alarms", "reason.first_right")


def _cell(figure: Figure | None) -> str:
    if figure is None:
        return "-"
    return f"{figure.value:.3f}" + ("" if math.isnan(figure.low) else f" ({figure.low:.2f}-{figure.high:.2f})")


def show_figures(columns: list[tuple[str, dict[str, Figure]]], *, brief: bool = False) -> None:
    table = new_table("", *(title for title, _ in columns))
    for name in dict.fromkeys(name for _, column in columns for name in column):
        if (
            not brief
            or name in ("auc", "ap")
            or name.startswith(("medium.", "severity.", "strong.medium.caught", "mild."))
        ):
            table.add_row(name, *(_cell(column.get(name)) for _, column in columns))
    results.print(table)


def show_tables(by_set: list[list[Evaluation]], by_columns: list[str]) -> None:
    for side_by_side in by_set:
        first = side_by_side[0]
        groups = len({outcome.group for outcome in first.outcomes})
        results.print(f"{plain(first.labels.name)}: {groups} groups, {METHODS[first.refit]}", style="bold")
        show_figures([(_title(each), figures(each.outcomes)) for each in side_by_side])
        for column, each in product(by_columns, side_by_side):
            _show_parts(each, column)
        for caveat in dict.fromkeys(caveat for each in side_by_side for caveat in _caveats(each)):
            results.print(plain(caveat), style="yellow", soft_wrap=True)
        results.print()


def _caveats(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.fitted:
        remedy = "--cross-validate" if evaluation.refit == "nothing" else "--retrain"
        yield f"* Fitted to these labels, so its figures are too good. Use {remedy}."
    if any(lost := [evaluation.seconds_in_gaps(violent) for violent in (True, False)]):
        files = dict.fromkeys(each.labels[0].path.name for _, each in evaluation.trials if each.timeline.gaps)
        yield f"Left out: {lost[0]} violent and {lost[1]} harmless seconds in gaps. These have gaps: {_some(files)}."
    if kinds := evaluation.unknown_kinds:
        yield f"The reason figures ignore these kinds: {_some(kinds)}. Reasons are {', '.join(get_args(Reason))}."


def _some(names: Collection[str]) -> str:
    return ", ".join(islice(names, MAX_NAMES)) + (" and more" if len(names) > MAX_NAMES else "")


def _title(evaluation: Evaluation) -> str:
    return evaluation.model.name + ("*" if evaluation.fitted else "")


def _show_parts(evaluation: Evaluation, column: str) -> None:
    """Headings and figures take two lines each, to fit in 80 columns."""
    headings = [name.replace(".", ".\n") for name in PART_FIGURES]
    table = new_table(f"{_title(evaluation)}\nby {column}", "violent\nharmless", *headings)
    table.columns[0].overflow = "fold"
    for each in table.columns[1:]:
        each.no_wrap = True
    for value, part in break_down(evaluation, column):
        own = figures(part.outcomes, brief=True)
        seconds = "\n".join(f"{each:.1f} s" for each in _seconds(part).values())
        table.add_row(
            plain(value), seconds, *(_cell(own.get(name)).replace(" (", "\n").rstrip(")") for name in PART_FIGURES)
        )
    if table.rows:
        results.print("", table)


def _seconds(evaluation: Evaluation) -> dict[str, float]:
    truth, _, counts = pooled_windows([outcome.windows for outcome in evaluation.outcomes])
    sides = {"violent_seconds": truth, "harmless_seconds": ~truth}
    return {name: round(float(counts @ side) * STEP_SECONDS, 1) for name, side in sides.items()}


def _as_json(found: dict[str, Figure]) -> dict[str, dict[str, float | None]]:
    return {
        name: {key: None if math.isnan(value) else round(value, 4) for key, value in asdict(figure).items()}
        for name, figure in found.items()
    }


def print_json(by_set: list[list[Evaluation]], by_columns: list[str]) -> None:
    def parts(evaluation: Evaluation, column: str) -> dict[str, object]:
        return {
            value: {**_seconds(part), "figures": _as_json(figures(part.outcomes, brief=True))}
            for value, part in break_down(evaluation, column)
        }

    entries = [
        {
            "labels": each.labels.name,
            "model": {"name": each.model.name, "version": each.model.version},
            "refit": each.refit,
            "fitted_to_these_labels": each.fitted,
            "seconds_in_gaps": {"violent": each.seconds_in_gaps(True), "harmless": each.seconds_in_gaps(False)},
            "unknown_kinds": each.unknown_kinds,
            "figures": _as_json(figures(each.outcomes)),
            "by": {column: parts(each, column) for column in by_columns},
        }
        for side_by_side in by_set
        for each in side_by_side
    ]
    print(json.dumps(entries, indent=1))
