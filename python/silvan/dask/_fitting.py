"""The entry to a fit on a cluster, and its checks."""

from numbers import Integral
from typing import Any, TypeVar

from dask.base import is_dask_collection
from distributed import Client, get_client

from silvan._ensemble import BaggedEnsemble
from silvan._selecting import Selecting
from silvan._survival import Survival
from silvan.dask._in_memory import fit_in_memory
from silvan.dask._partitioned import Sizes, fit_partitioned
from silvan.dask._partitions import Partitions

_Forest = TypeVar("_Forest", bound=BaggedEnsemble)


def fit(
    estimator: _Forest,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    sample_rows: int | None = None,
    region_rows: int | None = None,
    n_tops: int | None = None,
    client: Client | None = None,
) -> _Forest:
    """Fit a forest, extra trees or bagging on the workers of a cluster, and return that estimator.

    Data in memory goes to each worker once, and the result is that of `estimator.fit`, bit for bit. A Dask array or
    data frame stays on the cluster. If no worker can hold it, each group of trees shares its first splits, the *top*.
    All rows are shuffled to the top's regions, and the rest of each tree grows there.

    Parameters
    ----------
    sample_rows : int or None, default=None
        Grow each tree on a random sample of so many rows of a Dask collection instead. That needs no shuffle.
    region_rows : int or None, default=None
        The most rows in a region. `None` is as many as a thread of the smallest worker can hold.
    n_tops : int or None, default=None
        The number of tops, each of which costs one shuffle. More make the trees more diverse. `None` is 8.
    client : distributed.Client or None, default=None
        `None` is the current client.
    """
    _check_estimator(estimator)
    sizes = _checked_sizes(Sizes(sample_rows, region_rows, n_tops))
    is_partitioned = is_dask_collection(X)
    if not is_partitioned and (any(sizes) or any(map(is_dask_collection, [y, sample_weight, groups]))):
        raise ValueError(
            "X must be a Dask collection if another argument is one, or with sample_rows, region_rows or n_tops"
        )
    if is_partitioned and groups is not None:
        raise ValueError("groups needs data in memory, because a Dask collection is sampled row by row")
    if is_partitioned and isinstance(estimator, Survival):
        raise ValueError("a survival forest needs data in memory, because all its trees share the training times")
    client = client or _current_client()
    if not client.nthreads():
        raise RuntimeError("the cluster has no workers; client.wait_for_workers() waits for them")
    if is_partitioned:
        fit_partitioned(client, estimator, Partitions.of(client, X, y, sample_weight), sizes)
    else:
        fit_in_memory(client, estimator, estimator._training_data(X, y, sample_weight, groups))
    return estimator


def _check_estimator(estimator: Any) -> None:
    if isinstance(estimator, Selecting):
        raise TypeError(
            f"silvan.dask.fit cannot fit {type(estimator).__name__}, because each boosted tree needs all those before "
            "it, so workers cannot grow them in parallel; fit it on one machine, and use silvan.dask.predict"
        )
    if not isinstance(estimator, BaggedEnsemble):
        raise TypeError(
            "silvan.dask.fit distributes the trees of silvan's random forests, extra trees and bagging, "
            f"and cannot fit {type(estimator).__module__.partition('.')[0]}'s {type(estimator).__name__}"
        )
    if estimator.n_estimators == "auto":
        raise ValueError('silvan.dask.fit needs a fixed number of trees, not n_estimators="auto"')
    if estimator.warm_start and estimator.__sklearn_is_fitted__():
        raise ValueError("silvan.dask.fit has no warm start; fit a forest with another seed, and use silvan.merge")
    estimator._check_parameters()


def _checked_sizes(sizes: Sizes) -> Sizes:
    for name, size in sizes._asdict().items():
        if size is not None and (not isinstance(size, Integral) or size < 1):
            raise ValueError(f"{name} must be a whole number above zero, not {size!r}")
    if sizes.sample_rows and (sizes.region_rows or sizes.n_tops):
        raise ValueError("sample_rows grows whole trees on samples, so it cannot go with region_rows or n_tops")
    return Sizes(*(size and int(size) for size in sizes))


def _current_client() -> Client:
    try:
        return get_client()
    except ValueError:
        raise RuntimeError("silvan.dask.fit needs a cluster; start a distributed.Client first") from None
