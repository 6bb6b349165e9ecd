"""Running on Dask: tables that stay in partitions, and blocks that run on workers."""

from paribus.distributed.binding import bind_partitioned
from paribus.distributed.graphs import active_client
from paribus.distributed.runner import ClusterRunner
from paribus.distributed.shap import lazy_shap

__all__ = ["ClusterRunner", "active_client", "bind_partitioned", "lazy_shap"]
