"""Turns columns of text into the numbers, dates or durations that they spell, by the command's rules."""

from collections.abc import Mapping

import numpy as np

from silvan import _native
from silvan._data.columns import expand
from silvan._data.notes import name_of, warn_about
from silvan._data.records import NO_LEVEL, Array, Column, Conversion, Dataset, Examples, Levels, Numbers, Unit


def read_text(data: Dataset) -> Dataset:
    """A whole training table, whose own cells decide what its text is. The user is told."""
    columns, names = text_columns(data), data.table[1]
    conversions = decide({position: find_examples(column) for position, column in columns.items()}, names)
    for position, column in columns.items():
        if position not in conversions:
            warn_of_ids(name_of(position, names), column.levels, int(np.count_nonzero(column.codes != NO_LEVEL)))
    return convert(data, conversions)


def text_columns(data: Dataset) -> dict[int, Levels]:
    """The columns of plain text that nothing marks as categories, by position."""
    cells, declared = data.table[0], set(data.categorical)
    columns = enumerate(cells if isinstance(cells, list) else [])
    return {
        at: column for at, column in columns if isinstance(column, Levels) and column.is_text and at not in declared
    }


def find_examples(column: Levels) -> Examples:
    """The few cells that decide a column's kind. Those of its parts, put end to end, decide it too."""
    return _native.text_examples(_counted(column))


def decide(examples: Mapping[int, Examples], names: list[str] | None) -> dict[int, Conversion]:
    """How to convert those of the columns that are no categories. Each gets a warning, and so does one in doubt."""
    conversions = {}
    for position, cells in examples.items():
        conversion, note = _native.judge_text(cells)
        if conversion is not None:
            conversions[position] = conversion
        if note is not None:
            advice = "convert it yourself, or list it in categorical_features to treat it as categorical"
            warn_about(name_of(position, names), f"{note}; {advice}")
    return conversions


def warn_of_ids(name: str, levels: list[str], present: int) -> None:
    """Warn if the levels are ids or free text, or could be numbers or dates in an unknown spelling."""
    if concern := _native.judge_levels(levels, present):
        warn_about(name, f"{concern}; convert or drop it, or name it in categorical_features")


def convert(data: Dataset, conversions: dict[int, Conversion]) -> Dataset:
    """The dataset with these conversions done."""
    cells, names = data.table
    if conversions and isinstance(cells, list):
        cells = list(cells)
        for position, conversion in conversions.items():
            if isinstance(column := cells[position], Levels):
                cells[position] = as_numbers(column, name_of(position, names), conversion)
    return data._replace(table=(cells, names), conversions=conversions)


def as_numbers(column: Levels, name: str, like: Conversion | tuple[_native.Model, int]) -> Column:
    """A column of text, read by a conversion of training or as a numeric feature of a model."""
    values: Array
    unit: Unit
    try:
        match like:
            case (_native.Model() as model, int(feature)):
                values, unit, notes = _native.read_text_for(_counted(column), model, feature)
                for note in notes:
                    warn_about(name, f"differs from training: {note}")
            case (str() as unit, tuple(notation)):
                values = _native.read_text(_counted(column), unit, notation)
    except ValueError as error:
        raise ValueError(f"column `{name}` holds text that cannot be read as it was in training: {error}") from None
    return expand(Numbers(values, unit), column.codes.view(np.int32))


def _counted(column: Levels) -> Examples:
    counts = np.bincount(column.codes[column.codes != NO_LEVEL], minlength=len(column.levels))
    cells = enumerate(zip(column.levels, counts.tolist(), strict=True))
    return [(text, rows, level in column.numbers) for level, (text, rows) in cells]
