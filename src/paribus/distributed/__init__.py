"""Running on Dask: tables that stay in partitions, and blocks that run on workers."""

from paribus.distributed.binding import bind_partitioned
from paribus.distributed.runner import ClusterRunner
from paribus.distributed.shap import lazy_shap

__all__ = ["ClusterRunner", "bind_partitioned", "lazy_shap"]
