"""Rows are matched by position, so pandas indexes that show another order are refused."""

from collections.abc import Sequence
from typing import Any

from narwhals.dependencies import get_pandas


def compare_indexes(X: Any, other: Any) -> int | None:
    """On a worker: the difference between the sums of the labels' hashes, or `None` if nothing disagrees."""
    if not (hasattr(X, "iloc") and hasattr(other, "iloc")) or X.index.equals(other.index):
        return None
    own, others = (int(get_pandas().util.hash_pandas_object(part.index).to_numpy().sum()) for part in (X, other))
    return own - others


def check_order(name: str, comparisons: Sequence[int | None]) -> None:
    """Given those of all partitions. Indexes with other labels say nothing about the order."""
    differences = [difference for difference in comparisons if difference is not None]
    if differences and sum(differences) % 2**64 == 0:
        raise ValueError(
            f"X and {name} have the same index labels in a different order, as when dd.from_pandas has sorted X. "
            f"Take both from one Dask data frame. Only if their rows do match by position, pass {name} as an array"
        )
