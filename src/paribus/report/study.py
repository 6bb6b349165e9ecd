"""The sample and the results that several sections of the report use."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from paribus.context.context import Context
from paribus.data.column import Column
from paribus.data.dataset import Table
from paribus.data.types import Floats, Name
from paribus.methods.dependence.associations import association_matrix
from paribus.methods.importance.permutation import importance
from paribus.methods.losses.choosing import Loss, resolve_loss
from paribus.methods.shap import Game, Plan, make_plan, pack, read_game, run
from paribus.report.sizes import REPEATS, Sizes, shap_evals
from paribus.results.associations import Associations
from paribus.results.importance import Importance
from paribus.results.shap_values import ShapValues

_FEWEST_PER_CLASS = 5
_MOST_ASSOCIATED = 200


@dataclass(frozen=True)
class Study:
    context: Context
    """Its data is `table`."""
    table: Table
    n_rows: int
    """Of all the data, of which `table` may be a sample."""
    sizes: Sizes
    max_features: int
    max_classes: int

    @classmethod
    def of(cls, context: Context, sizes: Sizes, features: int, classes: int, numbers: Any) -> Self:
        n_rows, table = context.data.n_rows, context.sample(sizes.rows)
        if numbers is not None:
            numbers = np.asarray(numbers)
            if numbers.shape != (n_rows,) or numbers.dtype.kind not in "iu":
                raise ValueError(f"row_numbers must be {n_rows:,} whole numbers, one per row of X.")
            table = replace(table, origin=numbers[table.positions])
        return cls(replace(context, data=table), table, n_rows, sizes, features, classes)

    def on(self, size: int) -> Context:
        """A context with up to `size` of the rows."""
        table = self.context.sample(size)
        return self.context if table is self.table else replace(self.context, data=table)

    def column(self, name: Name) -> Column:
        return self.context.schema.columns[self.names.index(name)]

    @property
    def names(self) -> tuple[Name, ...]:
        return self.context.schema.names

    @cached_property
    def predictions(self) -> Floats:
        return self.context.predict(self.table, "response")

    @cached_property
    def loss(self) -> Loss | None:
        return resolve_loss(self.context) if self.table.has_y else None

    @cached_property
    def importance(self) -> Importance:
        """By shuffling where there is y to measure a loss against, else from SHAP values."""
        if self.loss is None:
            return self.shap.importance()
        # A root has the units of the target, which a reader can judge.
        loss = "rmse" if self.loss.name == "mean squared error" else self.loss
        return importance(self.on(self.sizes.shuffled), loss=loss, n_repeats=REPEATS)

    @cached_property
    def shap(self) -> ShapValues:
        return self.explain(self.context.sample(self.sizes.explained))

    def explain(self, table: Table) -> ShapValues:
        game, plan = self._shap_plan
        return pack(game, plan, table, run(game, plan, table))

    @cached_property
    def associations(self) -> Associations:
        """Among the most important features, in a very wide table."""
        kept = np.sort(np.argsort(-self.importance.values, kind="stable")[:_MOST_ASSOCIATED])
        schema = self.table.schema
        narrow = replace(schema, columns=tuple(schema.columns[j] for j in kept))
        table = Table(narrow, self.table.numbers[:, kept], self.table.given_weights)
        return Associations(
            features=narrow.names,
            values=association_matrix(table),
            **self.context.provenance("response"),
        )

    @cached_property
    def outputs(self) -> list[int]:
        """The positions of the outputs that get charts."""
        order = np.arange(self.context.engine.n_outputs)
        if self.context.predictor.units != "prediction":
            order = np.argsort(-self.mean(self.predictions), kind="stable")
        return sorted(order[: self.max_classes].tolist())

    @property
    def n_charted(self) -> int:
        """How many features get curves for each output."""
        each = max(_FEWEST_PER_CLASS, self.max_features // len(self.outputs))
        return min(each, self.max_features, len(self.names))

    def ranked(self, output: int) -> list[Name]:
        """The features, with those that matter most to this output first."""
        is_alone = self.context.engine.n_outputs == 1
        result = self.importance if is_alone else self.shap[..., self.key(output)].importance()
        return [self.names[j] for j in np.argsort(-result.values, kind="stable")]

    def key(self, output: int) -> Name:
        """What a result takes as `output=`: a position could be mistaken for a class label."""
        return self.context.predictor.outputs[output]

    def quantity(self, output: int) -> str:
        """Such as "predicted price" or "probability of yes"."""
        return self.associations._quantity(output)

    def mean(self, per_row: Any) -> Any:
        return np.average(per_row, axis=0, weights=self.table.weights)

    @cached_property
    def background(self) -> Context:
        """Its rows are those that SHAP values compare with."""
        return self.on(self.sizes.background)

    @cached_property
    def _shap_plan(self) -> tuple[Game, Plan]:
        game = read_game(self.background, None, None, "auto")
        n_rows = min(self.sizes.explained, self.table.n_rows)
        return game, make_plan(game, n_rows, "auto", shap_evals(self.context))
