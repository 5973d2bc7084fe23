"""An evaluation in parts, by the values of a label column."""

from collections.abc import Iterator
from functools import partial

from fracas.errors import TrainingError
from fracas.training.evaluation import Evaluation
from fracas.training.labels import Label, LabelSet

EMPTY = "(empty)"
MAX_VALUES = 200


def column_name(text: str) -> str:
    return text.strip().lower()


def check_column(sets: list[LabelSet], column: str) -> None:
    """Call before the long work."""
    known = dict.fromkeys(
        name for each in sets for row in each.rows for name, cell in row.cells.items() if name and cell
    )
    if column not in known:
        offer = f"Choose from {', '.join(known)}." if known else "Only CSV label files have columns."
        raise TrainingError(f"No label file has values in a column {column}. {offer}")
    for each in sets:
        if len({value for row in each.rows for value in _values(row, column)}) > MAX_VALUES:
            raise TrainingError(f"{each.path}: the column {column} has over {MAX_VALUES} values. Choose a coarser one.")


def break_down(evaluation: Evaluation, column: str) -> Iterator[tuple[str, Evaluation]]:
    """Where only violent rows fill the column, each of its values is set against all the harmless rows."""
    rows = evaluation.labels.rows
    filled = [row for row in rows if EMPTY not in _values(row, column)]
    share_harmless = all(row.violent for row in filled)

    def belongs(key: str, row: Label) -> bool:
        return key in _values(row, column) or (share_harmless and not row.violent)

    own = (row for row in reversed(rows) if filled and (row.violent or not share_harmless))
    for key, spelling in sorted({key: text for row in own for key, text in _values(row, column).items()}.items()):
        yield spelling, evaluation.only(partial(belongs, key))


def _values(row: Label, column: str) -> dict[str, str]:
    """Each as written, under a key without letter case."""
    return {value.casefold(): value for value in row.values(column)} or {EMPTY: EMPTY}
