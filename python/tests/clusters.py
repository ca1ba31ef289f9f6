"""What the tests of `silvan.dask` share."""

import dask.array as da
from distributed import LocalCluster


def start_cluster(workers):
    loopback = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit="1GB", dashboard_address=None, **loopback)


def partitioned(X, y, rows=50):
    return da.from_array(X, (rows, 2)), da.from_array(y, rows + 7)
