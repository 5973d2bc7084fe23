"""CSV files: the ranked shots, and verdicts as a label file."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import get_args

from fracas.analysis.report import Report, Verdict
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import ruled
from fracas.timeline.spans import Span, subtract


def _csv(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Quoting all text also keeps it in one cell where a spreadsheet splits at semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return f"{','.join(header)}\r\n{text.getvalue()}"


def _file_cell(name: str) -> str:
    """A spreadsheet would run a leading = + - or @ as a formula. With ./ before it, it is still the same file."""
    return f"./{name}" if name[0] in "=+-@" or name[0].isspace() else name


def shots_csv(report: Report, rulings: Sequence[Ruling]) -> str:
    """Gaps come first, with the level `unknown`, so that the top of the table cannot hide them.

    Verdicts that no shot's row shows come last.
    """
    cues, file = list(report.shots[0].cues), _file_cell(report.video.path or report.video.name)
    header = ["file", "rank", "index", "start", "end", "score", "level", "reasons", "verdict", *cues]
    header += ["severity"] * report.model.rates_severity
    rows: list[dict[str, object]] = [
        {"start": gap.start, "end": gap.end, "level": "unknown", "reasons": gap.reason} for gap in report.gaps
    ]
    rows += [shot.cues | dict(shot) | {"reasons": " ".join(shot.reasons)} for shot in report.shots]
    shown = [Span(shot.start, shot.end) for shot in report.shots if shot.verdict]
    parts = sorted(
        (*span, verdict) for verdict in get_args(Verdict) for span in subtract(ruled(rulings, verdict), shown)
    )
    rows += [{"start": start, "end": end, "verdict": verdict} for start, end, verdict in parts]
    return _csv(header, ([file, *(row.get(name) for name in header[1:])] for row in rows))


def labels_csv(verdicts: Sequence[tuple[str, Ruling]]) -> str:
    """Each comes after its file's name."""
    header = ["file", "start", "end", "label", *["severity"] * any(each.severity for _, each in verdicts)]
    rows = ([_file_cell(file), each.start, each.end, each.verdict, each.severity] for file, each in verdicts)
    return _csv(header, (row[: len(header)] for row in rows))
