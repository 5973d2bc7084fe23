"""One labelled span or file, and a file's worth of them."""

import hashlib
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from fracas.cues.prompts import Reason
from fracas.files import printable
from fracas.model.levels import SEVERITIES, Severity
from fracas.signals.measurements import Measurements
from fracas.timeline.spans import Span

CLASSES = dict.fromkeys(("violent", "violence", "1", "1.0", "1,0", "yes", "y", "true"), True) | dict.fromkeys(
    ("nonviolent", "nonviolence", "notviolent", "harmless", "0", "0.0", "0,0", "no", "n", "false"), False
)
SEVERITY_COLUMNS = ("severity", "intensity")
SEVERITY_NAMES: dict[str, Severity] = {
    name: severity for number, severity in enumerate(SEVERITIES, 1) for name in (severity, str(number))
}
NO_VALUE = {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "none", "n/a", "na", "null"}


def reasons_in(kind: str) -> set[str]:
    return set(re.findall(r"\w+", kind.casefold())) & set(get_args(Reason))


def parse_class(text: str) -> bool | None:
    return CLASSES.get(re.sub(r"(?<=[a-z])[\s_-]+", "", text.strip().lower()))


def parse_severity(cells: Mapping[str, str], violent: bool) -> Severity | None:
    texts = {re.sub(r"[.,]0+$", "", cells.get(column, "").casefold()) for column in SEVERITY_COLUMNS}
    stated = texts - NO_VALUE - {"", "0", "unknown"}
    if unknown := stated - set(SEVERITY_NAMES):
        raise ValueError(
            f"the severity '{min(unknown)}' is not mild, moderate or strong (or 1, 2 or 3). "
            "If that column holds something else, rename it."
        )
    found = {SEVERITY_NAMES[text] for text in stated}
    if len(found) > 1:
        raise ValueError("severity and intensity differ. Give one of them.")
    if found and not violent:
        raise ValueError("it is non-violent, but has a severity. Change the label, or empty that cell.")
    return next(iter(found), None)


@dataclass(frozen=True)
class Label:
    path: Path
    span: Span | None  # None labels the whole file
    violent: bool
    group: str
    origin: str  # the label file and line, for messages
    fold: str | None = None
    credit: str = ""
    implied: bool = False  # not a row of its own: the time that an annotation file leaves unmarked
    severity: Severity | None = None
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)  # its row, by column in lower case

    @property
    def extent(self) -> Span:
        return self.span or Span(0.0, math.inf)

    def values(self, column: str) -> list[str]:
        """As written. Only `kind` can hold several."""
        cell = self.cells.get(column, "")
        if column != "kind":
            return [cell] if cell else []
        parts = [] if cell.casefold() in NO_VALUE else re.split(r"[+,;/|&]", cell)
        return [part.strip() for part in parts if part.strip()]

    @property
    def kinds(self) -> set[str]:
        """The reasons that would be right for it."""
        return {reason for value in self.values("kind") for reason in reasons_in(value)}


@dataclass(frozen=True)
class LabelSet:
    path: Path
    rows: list[Label]
    measured: dict[Path, Measurements] = field(default_factory=dict)  # of videos that are not at hand

    @property
    def name(self) -> str:
        return printable(self.path.resolve().parent.name if self.path.stem.lower() == "labels" else self.path.name)

    @property
    def digest(self) -> str:
        """The same for the same labels, wherever they lie and however they were saved."""
        rows = sorted({(row.path.name, *map(float, row.extent), row.violent) for row in self.rows})
        return hashlib.sha256(os.fsencode(repr(rows))).hexdigest()[:16]
