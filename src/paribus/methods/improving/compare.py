"""Several models of the same rows: where they agree, where they differ, and how they blend."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import whole_number
from paribus.data.dataset import Table
from paribus.data.folds import deal
from paribus.data.types import Floats, Ints, Name, Scale
from paribus.methods.effects.pdp import pdp
from paribus.methods.improving.contributions import affordable_rows, contributions
from paribus.methods.improving.errors import residuals
from paribus.methods.improving.estimates import Scored, difference_error
from paribus.methods.improving.overview import EXPLAINED_ROWS, GRID, shown_features
from paribus.methods.improving.pairing import AlignedModels
from paribus.methods.improving.subgroups import compare_parts, parts_of_one_split
from paribus.methods.losses.choosing import check_shared, resolve_loss
from paribus.methods.losses.loss import Loss
from paribus.methods.shap import read_game
from paribus.results.comparing.comparison import BLEND_WEIGHTS, Blend, Comparison, Pair

_SCORED_ROWS = 100_000
_FOLDS = 5


def compare(
    contexts: Mapping[Name, Context],
    *,
    features: Any,
    loss: Any,
    rows: int | None,
    scale: str,
    max_evals: int | None,
) -> Comparison:
    """See `paribus.compare`."""
    if parts := parts_of_one_split(contexts):
        return compare_parts(
            parts, features=features, loss=loss, rows=rows, scale=scale, max_evals=max_evals
        )
    aligned = AlignedModels.of(contexts)
    contexts, on_scale = aligned.contexts, aligned.scale(scale)
    # A model that knows its classes reads y for all.
    lead = max(contexts.values(), key=lambda each: each.predictor.classes is not None)
    chosen = resolve_loss(lead, loss, "loss=") if lead.data.has_y or loss is not None else None
    if chosen is not None:
        for name, each in contexts.items():
            check_shared(chosen, name, each)
    games = {name: read_game(each, None, None, on_scale) for name, each in contexts.items()}
    if rows is None:
        rows = min(EXPLAINED_ROWS, *map(affordable_rows, games.values()))
    tables = _taken(contexts, _sampled(lead, whole_number("rows", rows)))
    own = {name: contributions(game, tables[name], max_evals) for name, game in games.items()}
    shap, weights = aligned.widened(tables, own), next(iter(tables.values())).weights
    pairs = [
        Pair(a, b, _correlation(shap[a].values, shap[b].values, weights))
        for a, b in combinations(contexts, 2)
    ]
    scored = _sampled(lead, _SCORED_ROWS)
    if chosen is not None and len(scored) > 1:
        pairs = _with_losses(pairs, contexts, scored, chosen, loss)
    shown = shown_features(features, shap, tuple(aligned.sources), aligned.position)
    provenance = lead.provenance(on_scale, len(scored))
    provenance["engine"] = " and ".join(sorted({each.engine.name for each in contexts.values()}))
    return Comparison(
        models=tuple(contexts),
        features=tuple(aligned.sources),
        shap=shap,
        effects=_effects(aligned, tables, shown, on_scale),
        measure=None if chosen is None else chosen.name,
        _pairs=tuple(sorted(pairs, key=lambda p: -p.blend.gain if p.blend else p.shap_similarity)),
        **provenance,
    )


def _with_losses(
    pairs: list[Pair], contexts: Mapping[Name, Context], index: Ints, chosen: Loss, loss: Any
) -> list[Pair]:
    contexts = {name: each.for_losses() for name, each in contexts.items()}
    tables, first = _taken(contexts, index), next(iter(contexts.values()))
    table, target = next(iter(tables.values())), chosen.target
    assert table.y is not None
    predictions = {name: contexts[name].predict(tables[name], "response") for name in tables}
    misses = {name: residuals(target, table.y, each) for name, each in predictions.items()}
    labels = None if target.classes is None else target.codes(table.y)
    folds = deal(table, labels, _FOLDS, first.seed) % _FOLDS
    own = dict.fromkeys(contexts, chosen)
    if len({each.predictor.cutoff for each in contexts.values()}) > 1:
        # Each model decides at its own cut-off, but none brings a loss of its own.
        found = {name: resolve_loss(each, loss) for name, each in contexts.items()}
        own |= {name: each for name, each in found.items() if each.name == chosen.name}
    scored = {name: Scored(predictions[name], own[name]) for name in contexts}
    return [
        pair._replace(
            error_similarity=_correlation(misses[pair.a], misses[pair.b], table.weights),
            blend=_blend(scored[pair.a], scored[pair.b], table, folds, chosen),
            difference_error=difference_error(table, scored[pair.a], scored[pair.b]),
        )
        for pair in pairs
    ]


def _blend(one: Scored, other: Scored, table: Table, folds: Ints, loss: Loss) -> Blend:
    """Each fold's rows are blended with the weight that was best on the other folds."""
    assert table.y is not None
    y, weights, first, second = table.y, table.given_weights, one.predictions, other.predictions

    def curve(rows: Ints) -> Floats:
        a, b, target = first[rows], second[rows], y[rows]
        own = None if weights is None else weights[rows]
        return np.array([loss.total(target, w * a + (1 - w) * b, own) for w in BLEND_WEIGHTS])

    held_out = np.empty_like(first)
    for fold in np.unique(folds):
        own = folds == fold
        weight = BLEND_WEIGHTS[curve(np.flatnonzero(~own)).argmin()]
        held_out[own] = weight * first[own] + (1 - weight) * second[own]
    losses, total = curve(np.arange(table.n_rows)), loss.total(y, held_out, weights)
    losses[[-1, 0]] = [each.loss.total(y, each.predictions, weights) for each in (one, other)]
    alone, better = min((losses[-1], one), (losses[0], other), key=lambda pair: pair[0])
    error = difference_error(table, better, Scored(held_out, loss))
    return Blend(float(BLEND_WEIGHTS[losses.argmin()]), total, alone - total, error, losses)


def _sampled(context: Context, size: int) -> Ints:
    """Positions in `context.data`, which out of fold are not those in X."""
    return replace(context.data.whole("compare"), origin=None).sample(size, context.seed).positions


def _taken(contexts: Mapping[Name, Context], positions: Ints) -> dict[Name, Table]:
    return {name: each.data.whole("compare").take(positions) for name, each in contexts.items()}


def _correlation(first: Floats, second: Floats, weights: Floats) -> float:
    """Over rows and all other axes at once, each entry about its own mean. NaN if one is flat."""
    a, b = (each.reshape(len(each), -1) for each in (first, second))
    shares = weights / weights.sum()
    a, b = ((each - shares @ each) * np.sqrt(shares)[:, None] for each in (a - a[0], b - b[0]))
    size = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.clip(np.vdot(a, b) / size, -1, 1)) if size else np.nan


def _effects(
    aligned: AlignedModels, tables: Mapping[Name, Table], features: list[Name], scale: Scale
) -> dict[tuple[Name, Name], Any]:
    """By feature and model, the partial dependence of each model that sees the feature."""
    effects: dict[tuple[Name, Name], Any] = {}
    for model, context in aligned.contexts.items():
        own = dict(zip(aligned.features[model], context.schema.names, strict=True))
        if seen := [feature for feature in features if feature in own]:
            on_sample = replace(context, data=replace(tables[model], origin=None))
            curves: Any = pdp(on_sample, [own[each] for each in seen], grid=GRID, scale=scale)
            effects |= {(feature, model): curves[own[feature]] for feature in seen}
    return dict(sorted(effects.items(), key=lambda item: features.index(item[0][0])))
