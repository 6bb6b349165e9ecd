"""Fitting clones of the user's estimator with some columns blanked.

A blanked column holds one value in every row. It tells the model nothing, yet the table keeps its
shape, so every setting that names or numbers a column still holds.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from paribus.context.context import Context
from paribus.context.deployment import Deployment, in_totals
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.types import Array, Bools, Floats
from paribus.engines.contract import Engine
from paribus.models.adapting import adapt
from paribus.models.libraries.sklearn import cloning

_CHECK_ROWS = 32


@dataclass(frozen=True)
class Refitter:
    template: Any
    """An unfitted clone."""
    weight_argument: str | None
    offset_argument: str | None
    fit_params: Mapping[str, Any]
    deployment: Deployment
    as_fitted: Callable[[Array], Array]

    @classmethod
    def of(cls, context: Context, fit_params: Any) -> "Refitter":
        if fit_params is not None and not isinstance(fit_params, Mapping):
            raise TypeError(f"fit_params must be a dict of arguments, not {fit_params!r:.60}.")
        template = cloning.template(context.predictor.model, context.seed)
        argument = cloning.weight_argument(template) if context.data.is_weighted else None
        offset = cloning.offset_argument(template) if context.schema.carried else None
        as_fitted = context.predictor.description.as_fitted
        return cls(template, argument, offset, fit_params or {}, context.deployment, as_fitted)

    def fit(self, table: Table, wanted: str) -> Engine:
        """A clone fitted on `table`, behind the `wanted` engine."""
        model, options = cloning.unfitted(self.template), dict(self.fit_params)
        if self.weight_argument:
            options[self.weight_argument] = table.weights.copy()
        if self.offset_argument:
            options[self.offset_argument] = _offsets(table)
        assert table.y is not None
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Features .* are constant|Feature .* is constant")
                warnings.filterwarnings("ignore", category=RuntimeWarning, module="sklearn")
                model.fit(_written(table), self.as_fitted(table.y), **options)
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
        engine, _ = self.deployment.engine(predictor, check_rows, schema, wanted, lambda: table)
        return in_totals(engine)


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
