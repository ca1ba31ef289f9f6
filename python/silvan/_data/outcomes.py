"""Reads the `y` of a survival model: an event and a time for each row."""

from typing import Any

import numpy as np

from silvan._data.columns import find_missing
from silvan._data.records import Array, Outcomes
from silvan._data.targets import read_outputs, read_times, read_values

_FORM = (
    "y must be a structured array of two fields, or a table of two columns: first whether each row had its event, "
    "and then the time of that event or of its censoring"
)


def read_outcomes(y: Any) -> Outcomes:
    """A survival target. Durations are in seconds. The engine checks the times' values."""
    (event_name, events), (name, times) = _named_columns(y)
    if events.dtype == object and find_missing(events).any():
        raise ValueError(f"{_FORM}; but `{event_name}` has missing values")
    if not (is_valid := (events == 0) | (events == 1)).all():
        raise ValueError(f"{_FORM}; but `{event_name}` holds {events[~is_valid][:1].tolist()[0]!r}, not True or False")
    if seconds := read_times(times):
        if seconds.unit != "duration":
            raise ValueError(f"`{name}` holds dates; subtract the date at which each row's observation began")
        times = seconds.values
    is_event = np.ascontiguousarray(events == 1, dtype=bool)
    return Outcomes(name, read_values(name, times).values, event_name, is_event, seconds is not None)


def read_wanted_times(times: Array, in_seconds: bool) -> Array:
    """The times at which to read a curve. Durations suit only a model that learnt them, whose times are in seconds."""
    seconds = read_times(times.ravel()) if times.size else None
    if seconds and seconds.unit != "duration":
        raise ValueError("times holds dates, but counts from the start of each row's observation")
    if seconds and not in_seconds:
        raise ValueError("times holds durations, but the model learnt plain numbers; give numbers in the same unit")
    return np.ascontiguousarray(seconds.values if seconds else times, dtype=np.float64).reshape(times.shape)


def _named_columns(y: Any) -> list[tuple[str, Array]]:
    if isinstance(y, np.ndarray) and y.dtype.names:
        columns = [(name, y[name]) for name in y.dtype.names]
    elif y is None:
        columns = []
    elif hasattr(y, "column_names") or hasattr(y, "columns"):
        # One array of both would lose the types of truth values and of durations.
        columns = [(str(name), read_outputs(y[name])[0]) for name in getattr(y, "column_names", y.columns)]
    else:
        cells = read_outputs(y)[0]
        columns = list(zip(("event", "time"), cells.T, strict=True)) if cells.shape[1:] == (2,) else []
    if len(columns) != 2 or any(cells.ndim != 1 for _, cells in columns):
        raise ValueError(_FORM)
    return columns
