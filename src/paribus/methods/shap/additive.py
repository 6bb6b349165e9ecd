"""The closed form for a model that is a sum of one term per feature.

Feature j's value is its term at the row, less the mean of that term over the background.
Terms are read from predictions, so they are in the user's columns whatever encodes them.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block, Dataset
from paribus.data.moments import Moments
from paribus.data.precision import is_single, relative_rounding
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, Member
from paribus.engines.runner import Task
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import sum_by_group
from paribus.methods.shap.typical import SAMPLE_ROWS, made_up_row, median_row
from paribus.models.linear import is_additive

_PADDING = 16


@dataclass(frozen=True)
class Terms:
    """Each feature's term, measured from a reference row."""

    reference: Floats
    level: Floats
    """`(k,)`: the prediction for the reference row."""
    scale: Scale
    slopes: Floats
    """`(p, k)` for terms that look straight, else NaN. They save a prediction per cell."""

    def of(self, engine: Engine, rows: Floats, predictions: Floats) -> Floats:
        """`(n, p, k)`. Slopes serve the rows whose predictions they reproduce."""
        with np.errstate(invalid="ignore", over="ignore"):
            terms = (rows - self.reference)[:, :, None] * self.slopes
        moved = (rows != self.reference) & ~(np.isnan(rows) & np.isnan(self.reference))
        terms[~moved] = 0.0
        unknown = np.asarray(~np.isfinite(terms).all(axis=2))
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
        size = max(1, min(2**15, BLOCK_CELLS // len(self.reference)) - 1 - _PADDING)
        for start in range(0, len(distinct), size):
            part = distinct[start : start + size]
            found[start : start + size] = self._rises(engine, feature[part], values[part])
        terms = np.empty((len(order), len(self.level)))
        terms[order] = found[np.cumsum(is_new) - 1]
        return terms

    def _rises(self, engine: Engine, features: Ints, values: Floats) -> Floats:
        """How the prediction moves when the reference takes each of these values in turn.

        A matrix product rounds the last rows of a call in another way. With copies of the
        reference at both ends, a feature that the model ignores moves it by exactly zero.
        """
        changed = np.tile(self.reference, (1 + len(values) + _PADDING, 1))
        changed[1 + np.arange(len(values)), features] = values
        predictions = engine.predict(changed, self.scale)
        return np.asarray(predictions[1:-_PADDING] - predictions[0])

    def _adds_up(self, terms: Floats, predictions: Floats, moved: Bools) -> Bools:
        size = np.abs(self.level) + np.abs(terms).sum(axis=1)
        allowed = (
            relative_rounding(is_single(predictions)) * size * np.sqrt(moved.sum(axis=1))[:, None]
        )
        error = np.abs(self.level + terms.sum(axis=1) - predictions)
        return np.asarray((error <= allowed).all(axis=1))


def has_additive_terms(member: Member) -> bool:
    engine, scale = member
    return not engine.members and is_additive(engine.predictor, engine.schema, scale)


@dataclass(frozen=True)
class AdditiveWalker:
    """Implements `Walker`: a mixed row's prediction is a sum of terms from either row."""

    member: Member
    groups: Groups
    seconds: float = 1e-8

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        (engine, scale), both = self.member, np.concatenate([rows, donors])
        terms = _terms(engine, scale, both[:SAMPLE_ROWS], median_row(both[:SAMPLE_ROWS]))
        by_feature = terms.of(engine, both, engine.predict(both, scale))
        by_player = np.stack(
            [by_feature[:, list(each)].sum(axis=1) for each in self.groups], axis=1
        )
        ends = pairs[:, 0], len(rows) + pairs[:, 1]
        own, other = (by_player[end, orders.T] for end in ends)
        # Nothing is subtracted, or one huge term would swallow the digits of the others.
        g, along = len(own), np.full((2 * len(own) + 1, *own.shape[1:]), terms.level)
        along[1 : g + 1] += own.cumsum(axis=0)
        along[g + 1 :] += other.cumsum(axis=0)
        along[:g] += other[::-1].cumsum(axis=0)[::-1]
        along[g + 1 : -1] += own[:0:-1].cumsum(axis=0)[::-1]
        return np.ascontiguousarray(along.swapaxes(0, 1))


def additive_plan(game: Game, background: Dataset) -> Plan:
    context = game.context
    cells = len(context.schema.columns) * context.engine.n_outputs
    block_rows = max(1, BLOCK_CELLS // 8 // cells)

    def prepare() -> tuple[Terms, Floats, Floats]:
        sample = background.sample(SAMPLE_ROWS, context.seed).rows()
        sample = sample[:, : context.schema.width]
        reference = (
            made_up_row(context.engine, sample) if game.keeps_no_rows else median_row(sample)
        )
        terms = _terms(context.engine, game.scale, sample, reference)
        sums, moments = context.sum(partial(_sums, terms), block_rows, "background", background)
        return terms, sums / moments.weight, moments.mean

    terms, means, base = game.remembered("additive terms", prepare)
    task = partial(_explain, terms, means, game.groups)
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


def _terms(engine: Engine, scale: Scale, sample: Floats, reference: Floats) -> Terms:
    level = engine.predict(reference[None], scale)[0]
    terms = Terms(reference, level, scale, np.full((len(reference), len(level)), np.nan))
    return replace(terms, slopes=_slopes(engine, terms, sample))


def _slopes(engine: Engine, terms: Terms, sample: Floats) -> Floats:
    """The slope to each feature's farthest value, if a value halfway lies on that line too."""
    with np.errstate(invalid="ignore"):
        distances = np.nan_to_num(np.abs(sample - terms.reference), nan=0.0, posinf=0.0)
    off_centre = np.where(distances > 0, np.abs(distances - distances.max(axis=0) / 2), np.inf)
    rows = [distances.argmax(axis=0), off_centre.argmin(axis=0)]
    probes = np.take_along_axis(sample, np.array(rows), axis=0)
    is_numeric = np.array([not column.is_categorical for column in engine.schema.columns])
    probed = is_numeric & distances.any(axis=0)
    rises = terms.predicted(engine, probes, np.array([probed, probed]))
    far, near = np.split(rises, 2)
    runs = (probes[:, probed] - terms.reference[probed])[:, :, None]
    rounding = relative_rounding(is_single(rises + terms.level))
    allowed = rounding * (np.abs(terms.level) + np.abs(far).sum(axis=0))
    slopes = terms.slopes.copy()
    slopes[probed] = np.where(
        np.abs(far / runs[0] * runs[1] - near) <= allowed, far / runs[0], np.nan
    )
    return slopes


def _sums(terms: Terms, engine: Engine, block: Block) -> tuple[Floats, Moments]:
    rows = block.rows[:, : engine.schema.width]
    predictions = engine.predict(rows, terms.scale)
    sums = np.tensordot(block.weights, terms.of(engine, rows, predictions), 1)
    return sums, Moments.of(predictions, block.weights)


def _explain(
    terms: Terms, means: Floats, groups: Groups, engine: Engine, block: Block
) -> Explained:
    predictions = engine.predict(block.rows, terms.scale)
    values = terms.of(engine, block.rows, predictions) - means
    return Explained(sum_by_group(values, groups), predictions)
