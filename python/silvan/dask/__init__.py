"""Grows forests on a Dask cluster, and predicts for Dask's collections. It needs the extra `silvan[dask]`."""

try:
    import distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('silvan.dask needs Dask: pip install "silvan[dask]"', name=error.name) from error

from silvan.dask._fitting import fit
from silvan.dask._predicting import predict, predict_proba

__all__ = ["fit", "predict", "predict_proba"]
