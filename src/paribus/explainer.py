"""The front door: it binds a model to its data and hands each question to a method."""

from importlib import import_module
from typing import Any

from narwhals.dependencies import is_dask_dataframe

from paribus.data.dataset import Dataset, Table
from paribus.data.schema import Schema
from paribus.methods.binding import bind, make_runner, make_seed, read_table
from paribus.methods.context import Context

_METHODS = {
    "pdp": "methods.pdp",
    "ice": "methods.ice",
    "ale": "methods.ale",
    "m_plot": "methods.m_plot",
    "overlay": "methods.overlay",
    "extrapolation": "methods.extrapolation",
    "associations": "methods.associations",
    "interactions": "methods.interactions",
    "importance": "methods.importance",
    "shap": "methods.shap",
    "shap_interactions": "methods.shap_interactions",
    "errors": "methods.errors",
    "unusual_rows": "methods.unusual_rows",
    "select_features": "methods.select_features",
    "report": "report",
}


class Explainer:
    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        categorical: Any = None,
        feature_names: Any = None,
        name: str | None = None,
        engine: str = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
        progress: bool | None = None,
        client: Any = None,
    ) -> None:
        runner, seed = make_runner(n_jobs, progress), make_seed(random_state)
        data: Dataset
        if is_dask_dataframe(X):
            from paribus.cluster import bind_partitioned

            data, chosen, reason, runner = bind_partitioned(
                model, X, y, sample_weight, categorical, feature_names, engine, progress, client
            )
        else:
            data = read_table(X, y, sample_weight, Schema.of(X, categorical, feature_names))
            chosen, reason = bind(model, X, y, data, engine)
            if client is not None:
                from paribus.cluster import ClusterRunner

                runner = ClusterRunner(client, progress)
        name = name or getattr(model, "__name__", type(model).__name__)
        self._context = Context(data, chosen, reason, runner, seed, str(name))

    @property
    def engine(self) -> str:
        return self._context.engine.name

    @property
    def engine_reason(self) -> str:
        return self._context.engine_reason

    def shap(self, X: Any = None, **options: Any) -> Any:
        if is_dask_dataframe(X) or (X is None and not isinstance(self._context.data, Table)):
            from paribus.cluster import lazy_shap

            return lazy_shap(self._context, X, **options)
        from paribus.methods.shap import shap

        return shap(self._context, X, **options)

    def __getattr__(self, name: str) -> Any:
        if name not in _METHODS:
            raise AttributeError(name)
        method = getattr(import_module(f"paribus.{_METHODS[name]}"), name)
        return lambda *args, **options: method(self._context, *args, **options)


def compare(explainers: Any, **options: Any) -> Any:
    contexts = {name: explainer._context for name, explainer in explainers.items()}
    return import_module("paribus.methods.compare").compare(contexts, **options)
