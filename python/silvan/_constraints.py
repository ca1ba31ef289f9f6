"""Turns constraints that name features into ones by position."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from numbers import Integral
from typing import Any


def monotonic_signs(given: Any, names: Sequence[str] | None) -> Any:
    """`monotonic_cst` as a sign for each feature, if it is a dict by name."""
    if not isinstance(given, dict):
        return given
    if names is None:
        raise ValueError("monotonic_cst can be a dict only if X has column names; give a sign for each feature")
    if unknown := sorted(map(str, set(given).difference(names))):
        raise ValueError(f"monotonic_cst names columns that X lacks: {unknown}")
    return [given.get(name, 0) for name in names]


def interaction_groups(given: Any, names: Sequence[str] | None, width: int) -> list[list[int]] | None:
    """`interaction_cst` as lists of positions."""
    if given is None:
        return None
    if isinstance(given, str):
        return [list(group) for group in combinations(range(width), 2 if given == "pairwise" else 1)]
    if not all(isinstance(group, Iterable) and not isinstance(group, str) for group in given):
        raise ValueError(f"interaction_cst must hold a list, tuple or set of features for each group, not {given!r}")
    positions = {name: position for position, name in enumerate(names or [])}

    def position_of(feature: Any) -> int:
        if isinstance(feature, Integral) and 0 <= int(feature) < width:
            return int(feature)
        if isinstance(feature, str) and feature in positions:
            return positions[feature]
        raise ValueError(f"interaction_cst must hold column names or positions from 0 to {width - 1}, not {feature!r}")

    return [sorted(set(map(position_of, group))) for group in given]
