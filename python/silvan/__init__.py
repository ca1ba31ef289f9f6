"""Fast drop-in replacements for scikit-learn's decision trees, forests and gradient boosting."""

import importlib
import typing

from silvan._native import VERSION

__version__ = VERSION

if typing.TYPE_CHECKING:
    from silvan import dask as dask
    from silvan._api import *  # noqa: F403
else:
    # Importing scikit-learn takes a second, which the `silvan` command must not wait for.
    def __getattr__(name: str) -> object:
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module 'silvan' has no attribute {name!r}")
        if name == "dask":
            return importlib.import_module("silvan.dask")
        return getattr(importlib.import_module("silvan._api"), name)

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
