"""Fracas's own CSV, as spreadsheets save it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fracas.timeline.spans import Span
from fracas.training.labels.label import SEVERITY_COLUMNS, Label, parse_class, parse_severity

SEPARATORS = ",;\t|"
MAX_TITLE_ROWS = 50
COLUMNS = ("file", "start", "end", "label", "group", "fold")
GROUPED_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,.' \u00a0\u202f])\d{3}(?!\1)[.,]\d+")


def read_table(text: str, path: Path, problems: list[str]) -> list[Label]:
    try:
        header, numbered, separator = _split(text)
    except (ValueError, csv.Error) as error:
        problems.append(f"{path}: {error}")
        return []
    records = [(line, dict(zip(header, cells, strict=False)), cells[len(header) :]) for line, cells in numbered]
    times = [record.get(column, "") for _, record, _ in records for column in ("start", "end")]
    mark = _decimal_mark(times, separator)
    rows = []
    for line, record, surplus in records:
        try:
            if any(surplus):
                raise ValueError(f"has more cells than the header. Put quotes round a cell that holds '{separator}'.")
            rows.append(_label(record, path, f"{path}, line {line}", mark))
        except ValueError as error:
            problems.append(f"{path}, line {line}: {error}")
    return rows


def _split(text: str) -> tuple[list[str], list[tuple[int, list[str]]], str]:
    """The header, the rows below it with their line numbers, and the separator that reveals them."""
    for separator in SEPARATORS:
        lines = io.StringIO(text)
        for number, line in enumerate(islice(lines, MAX_TITLE_ROWS), 1):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            header = [cell.strip().lower() for cell in cells]
            if "file" in header and "label" in header:
                if doubled := [column for column in COLUMNS + SEVERITY_COLUMNS if header.count(column) > 1]:
                    raise ValueError(f"the header has the column {doubled[0]} twice.")
                if missing := [column for column in ("start", "end") if column not in header]:
                    raise ValueError(f"the header has no column {missing[0]}. Leave it empty to label whole files.")
                rows = _rows(lines, separator, number)
                return header, [row for row in rows if [cell.lower() for cell in row[1]] != header], separator
    raise ValueError("no header with the columns file, start, end and label was found. Save it as CSV in UTF-8.")


def _rows(lines: io.StringIO, separator: str, lines_before: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = lines_before + 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = lines_before + reader.line_num + 1
    except csv.Error as error:  # a lenient reader would take all later rows for one cell
        raise ValueError(f"a quote on line {line} is not closed at the end of its cell.") from error


def _decimal_mark(times: list[str], separator: str) -> str | None:
    """The mark that the file's unambiguous times use. 1,234 and 1.234 could each be over a thousand."""
    clear = (time for time in times if not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", time))
    marks = {match[1] for time in clear if (match := re.search(r"([.,])\d+$", time))}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    return "," if separator == ";" else "."


def parse_time(text: str, mark: str | None) -> float:
    if (lone := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text)) and lone[1] != mark:
        raise ValueError(f"'{text}' could be a decimal or a number in the thousands. Write it as h:mm:ss instead.")
    plain = text.replace(grouped[1], "") if (grouped := GROUPED_THOUSANDS.fullmatch(text)) else text
    if not re.fullmatch(r"(\d{1,6}(:[0-5]?\d){0,2})?([.,]\d+)?", plain):
        raise ValueError(f"'{text}' is not a time. Write seconds (61.5), m:ss or h:mm:ss.")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(plain.replace(",", ".").split(":"))))


def _label(record: dict[str, str], path: Path, origin: str, mark: str | None) -> Label:
    name, start, end, label, group, fold = (record.get(column, "") for column in COLUMNS)
    if not name or "\0" in name:
        raise ValueError("the file is missing.")
    violent = parse_class(label)
    if violent is None:
        raise ValueError(f"the label '{label}' is not violent or nonviolent (or 1 or 0, yes or no).")
    if bool(start) != bool(end):
        raise ValueError("give both start and end, or neither to label the whole file.")
    span = Span(parse_time(start, mark), parse_time(end, mark)) if start else None
    if span and span.end <= span.start:
        raise ValueError(f"the end ({end}) is not after the start ({start}).")
    name = name.replace("\\", "/")
    # macOS spells accents in file names differently from what is typed.
    spellings = [path.parent / each for each in (name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD")))]
    file = next(filter(os.path.exists, spellings), spellings[0]).resolve()
    credit = "; ".join(filter(None, (record.get("credit"), record.get("licence"))))
    severity, group = parse_severity(record, violent), group.casefold() or str(file)
    return Label(file, span, violent, group, origin, fold or None, credit, severity=severity, cells=record)
