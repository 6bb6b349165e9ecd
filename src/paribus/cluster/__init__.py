"""Running on Dask: tables that stay in partitions, and blocks that run on workers."""

from paribus.cluster.binding import bind_partitioned
from paribus.cluster.runner import ClusterRunner
from paribus.cluster.shap import lazy_shap

__all__ = ["ClusterRunner", "bind_partitioned", "lazy_shap"]
