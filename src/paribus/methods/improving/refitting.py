"""Fitting clones of the user's estimator with some columns blanked.

A blanked column holds one value in every row. It tells the model nothing, yet the table keeps its
shape, so every setting that names or numbers a column still holds.
"""

import inspect
import warnings
from collections.abc import Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from paribus.context.context import Context
from paribus.context.deployment import Deployment, in_totals
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.table.targets import events_and_times
from paribus.data.types import Array, Bools, Floats
from paribus.engines.contract import Engine
from paribus.models.adapting import adapt
from paribus.models.wrappers.unwrapping import class_paths, is_a, unwrap

_CHECK_ROWS = 32
_OFFSET_ARGUMENTS = {"base_margin", "init_score", "baseline", "offset"}


@dataclass(frozen=True)
class Refitter:
    template: Any
    """An unfitted clone."""
    weight_argument: str | None
    offset_argument: str | None
    fit_params: Mapping[str, Any]
    deployment: Deployment

    @classmethod
    def of(cls, context: Context, fit_params: Any) -> "Refitter":
        if fit_params is not None and not isinstance(fit_params, Mapping):
            raise TypeError(f"fit_params must be a dict of arguments, not {fit_params!r:.60}.")
        template = _template(context.predictor.model, context.seed)
        argument = _weight_argument(template) if context.data.is_weighted else None
        offset = _offset_argument(template) if context.schema.carried else None
        return cls(template, argument, offset, fit_params or {}, context.deployment)

    def fit(self, table: Table, wanted: str) -> Engine:
        """A clone fitted on `table`, behind the `wanted` engine."""
        model, options = _unfitted(self.template), dict(self.fit_params)
        if self.weight_argument:
            options[self.weight_argument] = table.weights.copy()
        if self.offset_argument:
            options[self.offset_argument] = _offsets(table)
        assert table.y is not None
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Features .* are constant|Feature .* is constant")
                warnings.filterwarnings("ignore", category=RuntimeWarning, module="sklearn")
                model.fit(_written(table), _as_fitted(model, table.y), **options)
        except Exception as error:
            error.add_note(
                f"select_features was fitting a clone on {table.n_rows:,} rows, with dropped "
                "columns made constant. Pass what else its fit needs as fit_params."
            )
            raise
        schema = table.schema
        features = table.numbers[:_CHECK_ROWS, : len(schema.columns)]
        check_rows = Table(schema.carrying(), features)
        predictor = adapt(model, schema.write(check_rows.rows()), None)
        engine, _ = self.deployment.engine(predictor, check_rows, schema, wanted, lambda: table.y)
        return in_totals(engine)


def _as_fitted(model: Any, y: Array) -> Array:
    is_survival = any(path.startswith("sksurv.") for path in class_paths(unwrap(model)[1]))
    return events_and_times(y) if is_survival else y.copy()


def _offsets(table: Table) -> Floats:
    """As the model was fitted with them: an exposure counts by its logarithm."""
    columns = [table.column(j) for j in table.schema.places("offset")] or [np.zeros(table.n_rows)]
    offsets = np.array(columns) + (np.log(table.exposure) if table.schema.places("exposure") else 0)
    return np.asarray(offsets[0] if len(offsets) == 1 else offsets.T)


def blanked(table: Table, kept: Bools, like: Table) -> Table:
    """`table`, with each column that is not kept at its median in `like`, or zero if sparse."""
    if sparse.issparse(table.numbers):
        numbers = table.numbers.copy()
        numbers.data[np.isin(numbers.indices, np.flatnonzero(~kept))] = 0
        numbers.eliminate_zeros()
        return replace(table, numbers=numbers)
    numbers = table.numbers.copy()
    for j in np.flatnonzero(~kept).tolist():
        finite = like.distribution(j).finite()
        numbers[:, j] = finite.quantiles(np.array(0.5)) if len(finite.values) else like.column(j)[0]
    return replace(table, numbers=numbers)


def _written(table: Table) -> Any:
    if not sparse.issparse(table.numbers):
        return table.schema.write(table.rows())
    blocks = table.blocks(max(1, BLOCK_CELLS // len(table.schema.columns)))
    parts = [table.schema.write(block.rows) for block in blocks]
    return sparse.vstack(parts, format=parts[0].format)


def _unfitted(model: Any) -> Any:
    """`sklearn.clone`, which by itself refuses a CatBoost model that has a list as a setting."""
    from sklearn.base import clone

    if is_a(model, "CatBoostClassifier", "CatBoostRegressor"):
        return type(model)(**deepcopy(model.get_params()))
    if is_a(model, "Pipeline"):
        return copy(model).set_params(steps=[(name, _unfitted(s)) for name, s in model.steps])
    return clone(model, safe=False)


def _template(model: Any, seed: int) -> Any:
    if is_a(model, "BaseSearchCV"):
        model = model.best_estimator_
    if not hasattr(model, "fit") or not hasattr(model, "get_params"):
        raise TypeError(
            "select_features refits the model, so it needs an estimator with fit and get_params, "
            f"but this model is a {type(model).__name__}. Pass the estimator or pipeline itself; "
            "for a native booster, its scikit-learn class, such as XGBRegressor."
        )
    template = _unfitted(model)
    parts = [template, *template.get_params().values()]
    if any(is_a(part, "FrozenEstimator") for part in parts):
        raise TypeError(
            "select_features refits the model, but it holds a FrozenEstimator, which ignores fit. "
            "Pass a model that can be fitted from the start."
        )
    for part in parts:
        if hasattr(part, "get_params") and not isinstance(part, type):
            part.set_params(**_settings(part, seed))
    return template


def _settings(part: Any, seed: int) -> dict[str, Any]:
    """What makes many fits on parts of the rows repeatable, quiet, and safe from rare levels."""
    own = part.get_params(deep=False)
    if is_a(part, "CatBoost"):
        is_set = own.keys() & {"verbose", "silent", "logging_level", "verbose_eval"}
        return {"allow_writing_files": False} | ({} if is_set else {"verbose": False})
    if is_a(part, "OneHotEncoder") and own["handle_unknown"] == "error":
        return {"handle_unknown": "ignore"}
    if is_a(part, "OrdinalEncoder") and own["handle_unknown"] == "error":
        return {"handle_unknown": "use_encoded_value", "unknown_value": -2}
    return {"random_state": seed % 2**31} if own.get("random_state", 0) is None else {}


def _weight_argument(model: Any) -> str:
    prefix, last = _last_step(model)
    parameters = inspect.signature(last.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise TypeError(
            f"The rows have weights, but {type(last).__name__}.fit takes no sample_weight. "
            "Make the Explainer without weights to select features for this model."
        )
    return prefix + "sample_weight"


def _offset_argument(model: Any) -> str:
    prefix, last = _last_step(model)
    for name in inspect.signature(last.fit).parameters.keys() & _OFFSET_ARGUMENTS:
        return prefix + name
    raise TypeError(
        f"select_features refits the model with its offset or exposure, but {type(last).__name__}"
        f".fit takes none of {sorted(_OFFSET_ARGUMENTS)}. For a rate, fit on y / exposure and pass "
        "the exposure as sample_weight."
    )


def _last_step(model: Any) -> tuple[str, Any]:
    """The prefix by which `fit` passes arguments on, and the estimator that gets them."""
    from sklearn import get_config

    if not is_a(model, "Pipeline") or get_config()["enable_metadata_routing"]:
        return "", model
    name, step = model.steps[-1]
    prefix, last = _last_step(step)
    return f"{name}__{prefix}", last
