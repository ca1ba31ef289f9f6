"""Turns whatever holds the user's data into records of plain arrays, which the engine borrows."""

from silvan._data.records import Array, Dataset, Labels, Table, TableLike, Values
from silvan._data.tables import is_ready, read_table, read_training_table
from silvan._data.targets import parse_labels, read_groups, read_labels, read_outputs, read_values, read_weights

__all__ = [
    "Array",
    "Dataset",
    "Labels",
    "Table",
    "TableLike",
    "Values",
    "is_ready",
    "parse_labels",
    "read_groups",
    "read_labels",
    "read_outputs",
    "read_table",
    "read_training_table",
    "read_values",
    "read_weights",
]
