"""Warnings about the user's data."""

import inspect
import warnings


def warn(message: str) -> None:
    """Warn at the line that called silvan, however deep within it the reason was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("silvan."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)


def warn_about(column: str, rest: str) -> None:
    """Warn with a sentence that starts with a column."""
    warn(f"column `{column}` {rest}")


def name_of(position: int, names: list[str] | None) -> str:
    """What the engine calls a column."""
    return names[position] if names else f"x{position}"
