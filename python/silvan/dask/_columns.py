"""The kind of each column of a partitioned table, decided once for all its partitions."""

from typing import NamedTuple

import numpy as np

from silvan._data import Dataset
from silvan._data.records import NO_LEVEL, Column, Conversion, Examples, Levels, Numbers, Unit
from silvan._data.text import decide, find_examples, text_columns

# Where another partition has text, one of these stands for a partition's typed values.
_SPELLED = {"boolean": "1", "time": "1970-01-01", "duration": "0 days 00:00:00"}


class Part(NamedTuple):
    """What one partition shows of a column: a unit, "text" or "levels", and its rows that have a value."""

    kind: Unit | str
    present: int
    examples: Examples


class Kinds(NamedTuple):
    """The columns by position. `text_rows` counts the values of those that are categories only for being text."""

    units: dict[int, Unit]
    conversions: dict[int, Conversion]
    categorical: list[int]
    text_rows: dict[int, int]


def examine_columns(data: Dataset) -> dict[int, Part]:
    """On a worker: the columns of a partition. Those of a matrix of numbers are left out, unless they are declared."""
    cells, text = data.table[0], text_columns(data)
    columns = enumerate(cells if isinstance(cells, list) else [])
    parts = {position: _examine(column, position in text) for position, column in columns}
    return parts | {position: Part("levels", 1, []) for position in data.categorical}


def decide_kinds(partitions: list[dict[int, Part]], names: list[str] | None) -> Kinds:
    """What each column would be if the whole table were in memory."""
    units: dict[int, Unit] = {}
    categorical, examples, present = [], {}, {}
    for position in sorted(set().union(*partitions)):
        parts = [columns[position] for columns in partitions if position in columns]
        # A partition without values has no say, unless none has any.
        kinds = {part.kind for part in parts if part.present} or {parts[0].kind}
        if "text" in kinds and "levels" not in kinds:
            text_first = sorted(parts, key=lambda part: part.kind != "text")
            examples[position] = [example for part in text_first for example in part.examples]
            present[position] = sum(part.present for part in parts)
        elif kinds == {"number", "boolean"}:
            units[position] = "number"
        elif len(kinds) > 1 or kinds == {"levels"}:
            categorical.append(position)
        else:
            units[position] = kinds.pop()  # type: ignore[assignment]
    conversions = decide(examples, names)
    units |= {position: unit for position, (unit, _) in conversions.items()}
    text_rows = {position: rows for position, rows in present.items() if position not in conversions}
    return Kinds(units, conversions, [*categorical, *text_rows], text_rows)


def in_units(columns: list[Column], units: dict[int, Unit]) -> list[Column]:
    """A sample without values in a column cannot tell its unit."""
    return [c._replace(unit=units.get(at, c.unit)) if isinstance(c, Numbers) else c for at, c in enumerate(columns)]


def _examine(column: Column, is_text: bool) -> Part:
    if isinstance(column, Levels):
        present = int(np.count_nonzero(column.codes != NO_LEVEL))
        return Part("text", present, find_examples(column)) if is_text else Part("levels", present, [])
    values = column.values[~np.isnan(column.values)]
    if not len(values):
        return Part(column.unit, 0, [])
    # A fraction, if there is one, shows that the numbers are no codes.
    example = np.format_float_positional(values[np.argmax(values != np.floor(values))], trim="-")
    return Part(column.unit, len(values), [(_SPELLED.get(column.unit, example), len(values), column.unit == "number")])
