"""CSV files: the ranked shots, and verdicts as a label file."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import get_args

from fracas.analysis.report import Report, Verdict
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import ruled
from fracas.media.spans import Span, subtract


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Quoting all text also keeps it in one cell where a spreadsheet splits at semicolons.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _file_cell(name: str) -> str:
    """A spreadsheet would run a leading = + - or @ as a formula. With ./ before it, it is still the same file."""
    return f"./{name}" if name[0] in "=+-@" or name[0].isspace() else name


def shots_csv(report: Report, rulings: Sequence[Ruling]) -> str:
    """Gaps come first, with the level `unknown`, so that the top of the table cannot hide them.

    Verdicts that no shot's row shows come last.
    """
    cues, file = list(report.shots[0].cues), _file_cell(report.video.path or report.video.name)
    header = ",".join(["file", "rank", "index", "start", "end", "score", "level", "reasons", "verdict", *cues])
    gaps = [[file, "", "", gap.start, gap.end, "", "unknown", gap.reason, "", *[""] * len(cues)] for gap in report.gaps]
    shots = [
        [file, s.rank, s.index, s.start, s.end, s.score, s.level, " ".join(s.reasons), s.verdict, *s.cues.values()]
        for s in report.shots
    ]
    shown = [Span(shot.start, shot.end) for shot in report.shots if shot.verdict]
    parts = sorted(
        (*span, verdict) for verdict in get_args(Verdict) for span in subtract(ruled(rulings, verdict), shown)
    )
    verdicts = [[file, "", "", start, end, "", "", "", verdict, *[""] * len(cues)] for start, end, verdict in parts]
    return f"{header}\r\n{_csv([*gaps, *shots, *verdicts])}"


def labels_csv(verdicts: Iterable[tuple[str, float, float, Verdict]]) -> str:
    return "file,start,end,label\r\n" + _csv((_file_cell(file), *rest) for file, *rest in verdicts)
