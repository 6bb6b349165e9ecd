"""The parts of one split, side by side: who is treated differently, and through which features."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.context.moments import Moments
from paribus.data.arguments.checks import whole_number
from paribus.data.dataset import Table
from paribus.data.types import Bools, Floats, Name
from paribus.methods.effects.pdp import pdp
from paribus.methods.improving.contributions import affordable_rows, contributions
from paribus.methods.improving.overview import EXPLAINED_ROWS, GRID, shown_features
from paribus.methods.improving.splitting import SplitPart
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.loss import Loss
from paribus.methods.shap import read_game
from paribus.plots.data.text import Z95
from paribus.results.comparing.subgroups import SubgroupComparison

_FEWEST_ROWS = 30
_MOST_ROWS = 10_000
"""Explained by default, in all parts together."""

_Estimates = dict[str, tuple[Any, Any]]
"""By name, a value and its standard error."""


def parts_of_one_split(contexts: Mapping[Name, Context]) -> dict[Name, SplitPart] | None:
    parts = {name: each.part_of for name, each in contexts.items() if each.part_of is not None}
    is_one = len(parts) == len(contexts) > 1 and len({p.partition for p in parts.values()}) == 1
    return parts if is_one else None


def compare_parts(
    parts: Mapping[Name, SplitPart],
    *,
    features: Any,
    loss: Any,
    rows: int | None,
    scale: str,
    max_evals: int | None,
) -> SubgroupComparison:
    """See `paribus.compare`."""
    partition = next(iter(parts.values())).partition
    parent = partition.parent
    game = read_game(parent, None, None, scale)
    chosen = resolve_loss(parent, loss, "loss=") if parent.data.has_y or loss is not None else None
    if rows is None:
        rows = _default_rows(min(affordable_rows(game), _MOST_ROWS), parts.values())
    contexts = {name: parent.take(part.positions) for name, part in parts.items()}
    samples = {name: each.sample(whole_number("rows", rows)) for name, each in contexts.items()}

    # One table, so that the background is prepared once. Each row keeps its position in its part.
    taken = [parts[name].positions[sample.positions] for name, sample in samples.items()]
    together = parent.data.whole("compare").take(np.concatenate(taken))
    origin = np.concatenate([s.positions for s in samples.values()])
    together = replace(together, origin=origin, has_default_labels=False)
    values, ends = contributions(game, together, max_evals), np.cumsum([0, *map(len, taken)])
    shap = {name: values[ends[i] : ends[i + 1]] for i, name in enumerate(parts)}

    shown = shown_features(features, shap, parent.schema.names)
    curves: dict[Name, Any] = {
        name: pdp(
            parent, shown, grid=GRID, background=replace(sample, origin=None), scale=game.scale
        )
        for name, sample in samples.items()
        if shown
    }
    means = [Moments.of(shap[name].values, sample.weights) for name, sample in samples.items()]
    lines = [_estimates(each, chosen) for each in contexts.values()]
    counts = np.array(
        [np.count_nonzero(e.data.whole("compare").weights) for e in contexts.values()]
    )
    return SubgroupComparison(
        by=partition.by,
        models=tuple(parts),
        features=values.features,
        shap=shap,
        effects={(feature, name): curves[name][feature] for feature in shown for name in parts},
        measure=None if chosen is None else chosen.name,
        _pairs=(),
        _counts=counts,
        _estimates={key: np.array([line[key] for line in lines], float).T for key in lines[0]},
        _shifts=np.array([(each.mean, each.std_error) for each in means]).swapaxes(0, 1),
        **parent.provenance(game.scale, int(counts.sum())),
    )


def _default_rows(affordable: int, parts: Iterable[SplitPart]) -> int:
    """The most rows of each part, such that all together are affordable."""
    limits = np.arange(_FEWEST_ROWS, EXPLAINED_ROWS + 1)
    totals = sum(np.minimum(limits, len(part.positions)) for part in parts)
    return int(limits[totals <= affordable].max(initial=_FEWEST_ROWS))


def _estimates(context: Context, loss: Loss | None) -> _Estimates:
    """One part's line of the table, from all its rows."""
    context = context.take(np.flatnonzero(context.data.whole("compare").weights))
    table, predictor = context.data.whole("compare"), context.predictor
    predictions = context.predict(table, "response")
    line = _means("mean_prediction", predictions, table.weights, predictor.outputs)
    if loss is None:
        if len(predictor.classes or ()) == 2:
            line["decision_rate"] = _rate(predictor.decide(predictions) == 1, table.weights)
        return line
    assert table.y is not None
    observed = loss.target.numbers(table.y)
    if loss.target.estimates_y:
        line |= _means("observed_mean", observed, table.weights, predictor.outputs)
    in_totals = context.for_losses()
    scored = in_totals.data.whole("compare")
    totals = predictions if in_totals is context else in_totals.predict(scored, "response")
    line["loss"] = _loss(loss, scored, totals)
    if len(loss.target.classes or ()) == 2 and len(predictor.outputs) == 1:
        decided, is_positive = loss.target.chosen(predictions) == 1, observed[:, 0] == 1
        line["observed_mean"] = _rate(is_positive, table.weights)
        line["decision_rate"] = _rate(decided, table.weights)
        line["false_positive_rate"] = _rate(decided, table.weights * ~is_positive)
        line["false_negative_rate"] = _rate(~decided, table.weights * is_positive)
    return line


def _means(name: str, values: Floats, weights: Floats, outputs: tuple[Name, ...]) -> _Estimates:
    moments = Moments.of(values, weights)
    names = [f"{name} ({output})" for output in outputs] if len(outputs) > 1 else [name]
    return dict(zip(names, zip(moments.mean, moments.std_error, strict=True), strict=True))


def _rate(happens: Bools, weights: Floats) -> tuple[float, float]:
    """With Agresti and Coull's error, by which 0 of 5 rows is not a certain 0%."""
    if not weights.any():
        return np.nan, np.nan
    rate, count = weights @ happens / weights.sum(), weights.sum() ** 2 / (weights @ weights)
    padded = (rate * count + Z95**2 / 2) / (count + Z95**2)
    return rate, np.sqrt(padded * (1 - padded) / (count + Z95**2))


def _loss(loss: Loss, table: Table, predictions: Floats) -> tuple[float, float]:
    assert table.y is not None
    if loss.per_row is None:
        try:
            return loss.total(table.y, predictions, table.given_weights), np.nan
        except ValueError:  # such as the AUC of a part with one class
            return np.nan, np.nan
    moments = Moments.of(loss.per_row(table.y, predictions), table.weights)
    total = float(loss.of_mean(moments.mean))
    return total, float(moments.std_error) / (2 * total if loss.is_root and total else 1)
