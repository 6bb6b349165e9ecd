"""Computing several partial dependences in one pass, in scikit-learn's shapes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch
from sklearn.utils.extmath import cartesian

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import preview
from paribus.data.dataset import Block, Table
from paribus.data.table.reading import Source
from paribus.data.types import Array, Floats, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.engines.tree.engine import TreeEngine
from paribus.inspection.binding import answering, bind_estimator
from paribus.inspection.grids import GridRule, custom_axis, to_points
from paribus.inspection.quantity import prediction_method, trees_alone, uses_recursion


@dataclass(frozen=True, eq=False)
class Panel:
    """One partial dependence: features that vary together, and their grids."""

    features: tuple[int, ...]
    axes: list[Array]
    kind: str

    @classmethod
    def of(
        cls, table: Table, rule: GridRule, custom: dict[int, Any], features: Any, kind: str
    ) -> "Panel":
        axes = [
            custom_axis(custom[feature], place) if feature in custom else rule.axis(table, feature)
            for place, feature in enumerate(features)
        ]
        return cls(tuple(features), axes, kind)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(axis) for axis in self.axes)

    def bunch(self, average: Floats, individual: Floats | None = None) -> Any:
        """From `(G, k)` and `(k, n, G)` to scikit-learn's result."""
        result = Bunch(grid_values=self.axes)
        if self.kind != "individual":
            result["average"] = average.T.reshape(-1, *self.shape)
        if individual is not None:
            result["individual"] = individual.reshape(*individual.shape[:2], *self.shape)
        return result


def compute(
    estimator: Any,
    source: Source,
    table: Table,
    panels: Sequence[Panel],
    method: str,
    response_method: str,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Any]:
    """One result per panel. Panels of the same quantity share a pass over the rows."""
    response = prediction_method(estimator, response_method)
    weighted = table.is_weighted
    recursive = [
        p for p in panels if uses_recursion(estimator, p.features, method, p.kind, weighted)
    ]
    results: dict[Panel, Any] = {}
    context = None
    if recursive:
        trees = trees_alone(estimator, response_method)
        context = bind_estimator(trees, source, table, n_jobs, verbose > 0)
        results.update(zip(recursive, _by_recursion(context, recursive), strict=True))
    if brute := [panel for panel in panels if panel not in results]:
        if context is None or context.predictor.model is not estimator:
            context = bind_estimator(estimator, source, table, n_jobs, verbose > 0)
        found = _by_averaging(*answering(context, response), brute)
        results.update(zip(brute, found, strict=True))
    return [results[panel] for panel in panels]


def _by_recursion(context: Context, panels: list[Panel]) -> list[Any]:
    if not isinstance(context.engine, TreeEngine):
        return [_left_to_sklearn(context, panel) for panel in panels]
    context, sweeps = _sweeps(context, panels)
    row = context.data.whole("a row").rows(slice(1))[0]
    covers = _without_base(context.engine).covers("raw")
    assert covers is not None
    curves = covers.curves(row, sweeps)
    return [panel.bunch(curve) for panel, curve in zip(panels, curves, strict=True)]


def _without_base(engine: Any) -> Engine:
    """A tree engine whose sums start at 0. Subtracting a large base later would cost digits."""
    forest = engine.trees.forest
    trees = replace(engine.trees, forest=forest._replace(base=np.zeros_like(forest.base)))
    return TreeEngine(engine.predictor, engine.schema, trees)


def _left_to_sklearn(context: Context, panel: Panel) -> Any:
    """Recursion for trees that we cannot vouch for, such as those of a user's subclass."""
    estimator = context.predictor.model
    if getattr(estimator, "is_categorical_", None) is not None:
        raise ValueError(
            f"Recursion needs this model's trees: {context.engine_reason}. Pass method='brute'."
        )
    # The public function takes no grid before scikit-learn 1.7.
    grid = cartesian(panel.axes).astype(np.float64)
    curves = estimator._compute_partial_dependence_recursion(
        grid, np.array(panel.features, np.intp)
    )
    return panel.bunch(np.reshape(curves, (-1, len(grid))).T)


def _by_averaging(context: Context, scale: Scale, panels: list[Panel]) -> list[Any]:
    context, sweeps = _sweeps(context, panels)
    table, engine = context.data.whole("partial dependence"), context.engine
    sizes = [len(sweep.points) for sweep in sweeps]
    lines = {
        place: np.empty((engine.n_outputs, table.n_rows, sizes[place]))
        for place, panel in enumerate(panels)
        if panel.kind != "average"
    }
    noise = _rounding_noise(engine)
    task = partial(_block_sums, sweeps, scale, lines, noise)
    sums = context.sum(task, engine.block_rows(sum(sizes), max(sizes)), "partial dependence")
    weight = table.weights.sum()
    return [
        panel.bunch(_cleaned(sums[i] / weight, noise), lines.get(i))
        for i, panel in enumerate(panels)
    ]


def _block_sums(
    sweeps: list[Sweep],
    scale: Scale,
    lines: dict[int, Floats],
    noise: float,
    engine: Engine,
    block: Block,
) -> dict[int, Floats]:
    """Each sweep's weighted sum of curves. It also fills this block's rows of `lines`."""
    sums: dict[int, Floats] = {}
    if plain := [place for place in range(len(sweeps)) if place not in lines]:
        found = engine.sums(scale).of(block.rows, block.weights, [sweeps[i] for i in plain])
        sums.update(zip(plain, found, strict=True))
    if lines:
        curves = engine.curves(block.rows, [sweeps[place] for place in lines], scale)
        for place, each in zip(lines, curves, strict=True):
            lines[place][:, block.positions] = _cleaned(each, noise).transpose(2, 0, 1)
            sums[place] = np.einsum("n,ngk->gk", block.weights, each)
    return sums


def _rounding_noise(engine: Engine) -> float:
    """What can be left of leaves that cancel, such as a forest's probability just below 0."""
    if not isinstance(engine, TreeEngine) or engine.trees.link is not None:
        return 0.0
    forest = engine.trees.forest
    return 1e-14 * float(np.ptp(forest.value)) * len(forest.output)


def _cleaned(values: Floats, noise: float) -> Floats:
    return np.where(np.abs(values) < noise, 0.0, values) if noise else values


def _sweeps(context: Context, panels: list[Panel]) -> tuple[Context, list[Sweep]]:
    """The panels' grids as numbers, and a context that knows any levels that they add."""
    rows = [1 if panel.kind == "average" else context.data.n_rows for panel in panels]
    cells = sum(count * prod(panel.shape) for count, panel in zip(rows, panels, strict=True))
    remedy = "Lower grid_resolution, or pass fewer rows or features."
    refuse_large_result(cells * context.engine.n_outputs, "The partial dependence", remedy)
    columns, sweeps = list(context.schema.columns), []
    for panel in panels:
        points = []
        for feature, axis in zip(panel.features, panel.axes, strict=True):
            columns[feature] = columns[feature].including(pd.Series(axis))
            points.append(to_points(columns[feature], axis))
        sweeps.append(Sweep(panel.features, cartesian(points)))
    for old, new in zip(context.schema.columns, columns, strict=True):
        if added := new.levels[len(old.levels) :]:
            problem = f"custom_values has {preview(added)} for {old.name!r}, which X never has."
            warnings.warn(f"{problem} Its levels are {preview(old.levels)}.", stacklevel=5)
    schema = context.schema.with_columns(columns)
    if schema is not context.schema:
        context = replace(context, engine=context.engine.with_schema(schema))
    return context, sweeps
