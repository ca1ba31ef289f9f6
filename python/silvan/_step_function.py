"""One row's curve over time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from silvan._data import Array
from silvan._data.outcomes import read_wanted_times


@dataclass(eq=False)
class StepFunction:
    """A curve that is `a * y[i] + b` from the time `x[i]` until the next, and `a * start + b` before the first.

    Call it with a time or an array of times within its `domain`. If `x` is `in_seconds`, they can be durations.
    """

    x: Array
    y: Array
    start: float
    a: float = 1.0
    b: float = 0.0
    in_seconds: bool = False

    @property
    def domain(self) -> tuple[float, float]:
        """From zero to the last training time."""
        return 0.0, float(self.x[-1])

    def __call__(self, x: ArrayLike) -> Any:
        times = read_wanted_times(np.atleast_1d(x), self.in_seconds)
        first, last = self.domain
        if not ((times >= first) & (times <= last)).all():
            raise ValueError(f"x must be from 0 to {last:g}, the last time that the model was trained on")
        passed = np.searchsorted(self.x, times, side="right")
        values = self.a * np.where(passed > 0, self.y[passed - 1], self.start) + self.b
        return values[0] if len(values) == 1 else values

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StepFunction):
            return NotImplemented
        return all(np.array_equal(value, vars(other)[name]) for name, value in vars(self).items())
