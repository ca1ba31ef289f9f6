"""Turns whatever holds the user's data into records of plain arrays, which the engine borrows."""

from silvan._data.notes import warn, warn_about
from silvan._data.outcomes import read_outcomes
from silvan._data.records import Array, Dataset, Labels, Table, TableLike, Values
from silvan._data.tables import (
    Features,
    declared_positions,
    is_ready,
    read_named_columns,
    read_table,
    read_training_table,
)
from silvan._data.targets import (
    parse_labels,
    read_groups,
    read_labels,
    read_outputs,
    read_row_times,
    read_times,
    read_values,
    read_weights,
)
from silvan._data.text import read_text
from silvan._data.written import with_written

__all__ = [
    "Array",
    "Dataset",
    "Features",
    "Labels",
    "Table",
    "TableLike",
    "Values",
    "declared_positions",
    "is_ready",
    "parse_labels",
    "read_groups",
    "read_labels",
    "read_named_columns",
    "read_outcomes",
    "read_outputs",
    "read_row_times",
    "read_table",
    "read_text",
    "read_times",
    "read_training_table",
    "read_values",
    "read_weights",
    "warn",
    "warn_about",
    "with_written",
]
