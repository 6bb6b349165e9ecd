"""The closed form for a model that is a sum of one term per feature.

Feature j's value is its term at the row, less the mean of that term over the background.
Terms are read from predictions, so they are in the user's columns whatever encodes them.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block, Dataset
from paribus.data.types import Bools, Floats, Groups, Scale
from paribus.engines.contract import Engine
from paribus.engines.runner import Task
from paribus.methods.moments import Moments
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import sum_by_group, without_dust

_WIDE = 32
"""From this many features on, slopes are tried before one prediction per cell."""
_SAMPLE_ROWS = 512


@dataclass(frozen=True)
class Terms:
    """Each feature's term, measured from a reference row."""

    reference: Floats
    level: Floats
    """`(k,)`: the prediction for the reference row."""
    scale: Scale
    slopes: Floats
    """`(p, k)`; NaN where unknown."""

    def of(self, engine: Engine, rows: Floats, predictions: Floats) -> Floats:
        """`(n, p, k)`. Slopes serve the rows whose predictions they reproduce."""
        with np.errstate(invalid="ignore", over="ignore"):
            terms = (rows - self.reference)[:, :, None] * self.slopes
        moved = (rows != self.reference) & ~(np.isnan(rows) & np.isnan(self.reference))
        terms[~moved] = 0.0
        unknown = ~np.isfinite(terms).all(axis=2)
        terms[unknown] = self.predicted(engine, rows, unknown)
        doubtful = moved & ~unknown & ~self._adds_up(terms, predictions, moved)[:, None]
        terms[doubtful] = self.predicted(engine, rows, doubtful)
        return terms

    def predicted(self, engine: Engine, rows: Floats, cells: Bools) -> Floats:
        """`(marked cells, k)`: the term of each, from one prediction per distinct value."""
        row, feature = np.nonzero(cells)
        values = rows[row, feature]
        order = np.lexsort((values, feature))
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (np.diff(feature[order]) != 0) | (values[order][1:] != values[order][:-1])
        distinct = order[is_new]
        found = np.empty((len(distinct), len(self.level)))
        size = max(1, BLOCK_CELLS // len(self.reference))
        for start in range(0, len(distinct), size):
            part = distinct[start : start + size]
            changed = np.tile(self.reference, (len(part), 1))
            changed[np.arange(len(part)), feature[part]] = values[part]
            found[start : start + size] = engine.predict(changed, self.scale) - self.level
        terms = np.empty((len(order), len(self.level)))
        terms[order] = found[np.cumsum(is_new) - 1]
        return terms

    def _adds_up(self, terms: Floats, predictions: Floats, moved: Bools) -> Bools:
        is_single = (predictions.astype(np.float32) == predictions).all()
        digit = float(np.finfo(np.float32 if is_single else np.float64).eps)
        size = np.abs(self.level) + np.abs(terms).sum(axis=1)
        allowed = 16 * digit * size * np.sqrt(moved.sum(axis=1))[:, None]
        gap = np.abs(self.level + terms.sum(axis=1) - predictions)
        return np.asarray((gap <= allowed).all(axis=1))


def additive_plan(game: Game, background: Dataset) -> Plan:
    context = game.context
    cells = len(context.schema.columns) * context.engine.n_outputs
    block_rows = max(1, BLOCK_CELLS // 8 // cells)

    def prepare() -> tuple[Terms, Floats, Floats]:
        terms = _terms(game, background.sample(_SAMPLE_ROWS, context.seed).rows())
        sums, moments = context.sum(partial(_sums, terms), block_rows, "background", background)
        return terms, sums / moments.weight, moments.mean

    terms, means, base = game.remembered("additive terms", prepare)
    task = partial(_explain, terms, means, base, game.groups)
    return Plan(task, block_rows, base, True, "exact, from the terms of an additive model")


def on_the_diagonal(plan: Plan, n_players: int) -> Plan:
    """The plan for pairs: an additive model has no interactions."""
    block_rows = max(1, plan.block_rows // n_players)
    return replace(plan, task=partial(_as_matrices, plan.task), block_rows=block_rows)


def _as_matrices(task: Task[Explained], engine: Engine, block: Block) -> Explained:
    values, predictions, _ = task(engine, block)
    n, g, k = values.shape
    matrices = np.zeros((n, g, g, k))
    matrices[:, range(g), range(g)] = values
    return Explained(matrices, predictions)


def _terms(game: Game, sample: Floats) -> Terms:
    """Medians as the reference: they are values that the model accepts, and never outliers."""
    engine, p = game.context.engine, sample.shape[1]
    middle = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0) // 2
    reference = np.sort(sample, axis=0)[middle, range(p)]
    level = engine.predict(reference[None], game.scale)[0]
    terms = Terms(reference, level, game.scale, np.full((p, len(level)), np.nan))
    if p < _WIDE:
        return terms
    with np.errstate(invalid="ignore"):
        distances = np.nan_to_num(np.abs(sample - reference), nan=0.0, posinf=0.0)
    farthest = sample[distances.argmax(axis=0), range(p)]
    is_numeric = np.array([not column.is_categorical for column in engine.schema.columns])
    probed = is_numeric & distances.any(axis=0)
    slopes = terms.slopes.copy()
    runs = farthest[probed] - reference[probed]
    slopes[probed] = terms.predicted(engine, farthest[None], probed[None]) / runs[:, None]
    return replace(terms, slopes=slopes)


def _sums(terms: Terms, engine: Engine, block: Block) -> tuple[Floats, Moments]:
    predictions = engine.predict(block.rows, terms.scale)
    sums = np.tensordot(block.weights, terms.of(engine, block.rows, predictions), 1)
    return sums, Moments.of(predictions, block.weights)


def _explain(
    terms: Terms, means: Floats, base: Floats, groups: Groups, engine: Engine, block: Block
) -> Explained:
    predictions = engine.predict(block.rows, terms.scale)
    values = terms.of(engine, block.rows, predictions) - means
    return Explained(without_dust(sum_by_group(values, groups), base), predictions)
