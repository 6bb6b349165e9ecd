"""Error analysis: the worst rows, what misled the model there, and where the loss sits."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import whole_number
from paribus.data.dataset import Table
from paribus.data.moments import Moments
from paribus.data.types import Array, Bools, Floats
from paribus.methods.improving.contributions import contributions
from paribus.methods.improving.segments import Finder, Segment
from paribus.methods.losses import row_losses
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.target import Target
from paribus.methods.shap import read_game
from paribus.models.links import sigmoid
from paribus.results.rows.errors import Errors, Share

_SEARCH_ROWS = 100_000
_SEARCH_CELLS = 2**24
_LEAST_EXCESS = 0.01
"""The share of the loss that a segment must add to be worth naming, however sure it is."""


def errors(context: Context, *, top: int, loss: Any, groups: Any, max_evals: int | None) -> Errors:
    """See `Explainer.errors`."""
    top = whole_number("top", top)
    explained, in_totals = context.data.whole("errors"), context.for_losses()
    table = in_totals.data.whole("errors")
    chosen = resolve_loss(in_totals, loss, "errors", per_row=True)
    if chosen.per_row is None:
        raise ValueError(
            f"errors needs a loss for each row, but {chosen.name!r} scores all rows together. "
            "Try 'mse', 'mae', 'log_loss', 'error_rate' or a function that returns one per row."
        )
    game, target = read_game(context, None, groups, "auto"), chosen.target
    counted = np.flatnonzero(table.weights > 0)
    table = table if len(counted) == table.n_rows else table.take(counted)
    assert table.y is not None
    y, predictions = table.y, in_totals.predict(table, "response")
    losses = chosen.finite(chosen.per_row(y, predictions))
    misses = residuals(target, y, predictions)
    worst = np.lexsort((-np.linalg.norm(misses, axis=1), -losses * table.weights))[:top]
    shap = contributions(game, explained.take(counted[worst]), max_evals)
    directions = _wrong_way(target, y[worst], predictions[worst])
    classifies = (target.classes is not None or target.is_multilabel) and not target.cutoff.doubt
    wrong = row_losses.error_rate(target, y, predictions) > 0 if classifies else None
    searched = replace(table, origin=None).sample(_search_rows(table), context.seed)
    finder = Finder.of(table, searched)
    segments, ranges = finder.find(losses[searched.positions])
    tally = _SegmentTally(finder, table, losses)
    return Errors(
        rows=table.positions[worst],
        losses=losses[worst],
        features=shap.features[: shap._n_ranked],
        pushes=np.einsum("ngk,nk->ng", shap.values[:, : shap._n_ranked], directions),
        shap=shap,
        measure="mean squared error" if chosen.is_root else chosen.name,
        mean_loss=float(np.average(losses, weights=table.weights)),
        misclassified=None if wrong is None else table.positions[wrong],
        _outcomes=_outcomes(target, y[worst], predictions[worst], context.predictor.outputs),
        _segments=tally.in_turn(segments),
        _ranges=tuple(share for each in ranges for share in tally.in_turn([each])[:-1]),
        _searched=searched.n_rows,
        **context.provenance("response", table.n_rows),
    )


def residuals(target: Target, y: Array, predictions: Floats) -> Floats:
    """`(n, k)`: the prediction less y. Decision scores are first squeezed into 0 to 1."""
    is_score = target.units == "decision score"
    return (sigmoid(predictions) if is_score else predictions) - target.numbers(y)


def _wrong_way(target: Target, y: Array, predictions: Floats) -> Floats:
    """`(n, k)`: the direction of each row's error; among classes, from the true to its rival."""
    if target.classes is not None:
        wanted = target.numbers(y)
        if target.n_outputs == 1:
            return 1 - 2 * wanted
        rival = np.where(wanted > 0, -np.inf, predictions).argmax(axis=1)
        return np.asarray((rival[:, None] == np.arange(target.n_outputs)) - wanted)
    misses = residuals(target, y, predictions)
    size = np.linalg.norm(misses, axis=1, keepdims=True)
    return np.asarray(misses / np.where(size > 0, size, 1))


def _outcomes(target: Target, y: Array, predictions: Floats, outputs: Any) -> dict[str, Array]:
    """The columns that set y beside the prediction; of several targets, the worst."""
    if target.classes is not None:
        columns = {"y": y, "prediction": predictions[:, 0]}
        if not target.cutoff.doubt:
            columns["prediction"] = np.fromiter(target.classes, object)[target.chosen(predictions)]
        if target.has_probabilities:
            columns["probability_of_y"] = target.chance_of(y, predictions)[:, 0]
        return columns
    if target.n_outputs == 1:
        return {"y": y if y.ndim == 1 else y[:, 0], "prediction": predictions[:, 0]}
    worst = np.arange(len(y)), np.abs(residuals(target, y, predictions)).argmax(axis=1)
    names = np.fromiter(outputs, object)[worst[1]]
    observed = y[worst] if y.ndim > 1 else y  # several quantiles estimate one column
    return {"output": names, "y": observed, "prediction": predictions[worst]}


def _search_rows(table: Table) -> int:
    return min(_SEARCH_ROWS, max(2_000, _SEARCH_CELLS // len(table.schema.columns)))


class _SegmentTally:
    """Measures segments on all rows, with their weights."""

    def __init__(self, finder: Finder, table: Table, losses: Floats) -> None:
        self.finder, self.table, self.losses = finder, table, losses
        self.least_excess = _LEAST_EXCESS * abs(np.average(losses, weights=table.weights))

    def in_turn(self, segments: list[Segment]) -> tuple[Share, ...]:
        """Each segment without the rows of those before it, and then all other rows."""
        left, shares = np.ones(self.table.n_rows, dtype=bool), []
        for segment in segments:
            inside = left & self.finder.members(segment, self.table)
            features = tuple(self.table.schema.names[each.feature] for each in segment.conditions)
            share = self._share(self.finder.describe(segment), features, inside, left & ~inside)
            if (share.loss - share.loss_elsewhere) * share.share_of_rows > self.least_excess:
                shares.append(share)
                left &= ~inside
        return (*shares, self._share("all other rows" if shares else "all rows", (), left, ~left))

    def _share(self, name: str, features: tuple[Any, ...], inside: Bools, others: Bools) -> Share:
        weights, clusters = self.table.weights, self.table.clusters
        own, rest = (Moments.of(self.losses, weights * rows, clusters) for rows in (inside, others))
        total = float(weights @ self.losses)
        return Share(
            segment=name,
            features=features,
            n_rows=int(own.count),
            loss=float(own.mean),
            std_error=float(own.std_error),
            loss_elsewhere=float(rest.mean),
            share_of_rows=float(own.weight / weights.sum()),
            share_of_loss=float(own.weight * own.mean) / total if total else np.nan,
        )
