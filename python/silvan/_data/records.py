"""What crosses into the engine. `crates/silvan-py/src/data.rs` reads these records; their arrays are contiguous."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
TableLike: TypeAlias = Any
"""An array, a list of rows, a dict or a list of dicts, a SciPy sparse matrix, or a pandas, polars or Arrow table."""
Unit: TypeAlias = Literal["number", "boolean", "time", "duration"]
Examples: TypeAlias = list[tuple[str, int, bool]]
"""Distinct cells of text, each with its number of rows and whether it is a number among the text."""
Notation: TypeAlias = tuple[str | None, str | None, str | None, str | None]
"""How a column of text is written: its decimal mark, its unit, the order in its dates and the meaning of `12:30`."""
Conversion: TypeAlias = tuple[Unit, Notation]
"""What a training column of text is read as. The model remembers its notation."""

NO_LEVEL = 2**32 - 1


class Numbers(NamedTuple):
    """A column of floats, with NaN for a missing value. Times are in seconds since 1970, and durations in seconds."""

    values: Array
    unit: Unit = "number"
    is_category: bool = False


class Levels(NamedTuple):
    """A column of indices into `levels`, with `NO_LEVEL` for a missing value. Plain text may yet prove numeric.

    `numbers` holds the levels of plain text that were numbers, which no decimal mark of the text affects.
    """

    codes: NDArray[np.uint32]
    levels: list[str]
    is_text: bool = False
    numbers: frozenset[int] = frozenset()


Column: TypeAlias = Numbers | Levels


class Reading(NamedTuple):
    """What is known of a table's columns, by position, before they are read.

    With `as_stored`, periods and typed categories are read as they were when models were saved in format 1.
    """

    categorical: Collection[int] = ()
    text: Collection[int] = ()
    as_stored: bool = False


class SparseRows(NamedTuple):
    """A matrix in compressed sparse row form."""

    starts: NDArray[np.uintp]
    columns: NDArray[np.uint32]
    values: Array
    width: int


Cells: TypeAlias = Array | SparseRows | list[Column]
Table: TypeAlias = tuple[Cells, list[str] | None]
"""The cells and the columns' names. It is a plain tuple because one is built for every prediction."""


def count_rows(cells: Cells) -> int:
    """The number of rows in a table."""
    if isinstance(cells, list):
        return len(cells[0].codes if isinstance(cells[0], Levels) else cells[0].values)
    return len(cells.starts) - 1 if isinstance(cells, SparseRows) else len(cells)


class Values(NamedTuple):
    """A regression target."""

    name: str
    values: NDArray[np.float64]


class Outcomes(NamedTuple):
    """A survival target: the time of each row's event, or else of its censoring."""

    name: str
    times: NDArray[np.float64]
    event_name: str
    events: NDArray[np.bool_]
    is_duration: bool


class Labels(NamedTuple):
    """A classification target: indices into the sorted `classes`, which `labels` spell."""

    name: str
    codes: NDArray[np.uint32]
    labels: list[str]
    kind: str
    classes: Array


class Written(NamedTuple):
    """How a frame's file was written: its spellings of a missing value, and each feature's and target's notation."""

    missing: list[str]
    features: list[Notation]
    targets: list[Notation]


class Dataset(NamedTuple):
    """All that a fit reads. `categorical` holds the positions of the columns that were declared as categories."""

    table: Table
    width: int
    categorical: list[int]
    targets: list[Any]
    weights: NDArray[np.float64] | None
    groups: NDArray[np.float64] | None = None
    conversions: dict[int, Conversion] | None = None
    times: NDArray[np.float64] | None = None
    written: Written | None = None

    @property
    def rows(self) -> int:
        """The number of rows, by the first target if there is one."""
        if not self.targets:
            return count_rows(self.table[0])
        _, cells, *_ = self.targets[0]
        return len(cells)
