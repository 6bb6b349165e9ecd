"""Several models of the same rows: where they agree, where they differ, and how they blend."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments import position_of, whole_number
from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints, Name, Scale
from paribus.methods.effects.pdp import pdp
from paribus.methods.improving.blending import blend
from paribus.methods.improving.contributions import affordable_rows, contributions
from paribus.methods.improving.errors import residuals
from paribus.methods.improving.folds import deal
from paribus.methods.improving.pairing import AlignedModels
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.shap import read_game
from paribus.results.comparison import Comparison, Pair
from paribus.results.shap_values import ShapValues

_EXPLAINED_ROWS = 1_000
_SCORED_ROWS = 100_000
_EFFECTS = 6
_GRID = 30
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
    aligned = AlignedModels.of(contexts)
    contexts, on_scale = aligned.contexts, aligned.scale(scale)
    # A model that knows its classes reads y for all.
    lead = max(contexts.values(), key=lambda each: each.predictor.classes is not None)
    chosen = resolve_loss(lead, loss, "loss=") if lead.data.has_y or loss is not None else None
    games = {name: read_game(each, None, None, on_scale) for name, each in contexts.items()}
    if rows is None:
        rows = min(_EXPLAINED_ROWS, *map(affordable_rows, games.values()))
    tables = _taken(contexts, lead.sample(whole_number("rows", rows)).positions)
    own = {name: contributions(game, tables[name], max_evals) for name, game in games.items()}
    shap, weights = aligned.widened(tables, own), next(iter(tables.values())).weights
    pairs = [
        Pair(a, b, _correlation(shap[a].values, shap[b].values, weights))
        for a, b in combinations(contexts, 2)
    ]
    scored = lead.sample(_SCORED_ROWS)
    if chosen is not None and scored.n_rows > 1:
        assert scored.y is not None
        same = _taken(contexts, scored.positions)
        predictions = {name: contexts[name].predict(same[name], "response") for name in same}
        misses = {name: residuals(chosen.target, scored.y, p) for name, p in predictions.items()}
        labels = None if chosen.target.classes is None else chosen.target.codes(scored.y)
        folds = deal(scored, labels, _FOLDS, lead.seed) % _FOLDS
        pairs = [
            pair._replace(
                error_similarity=_correlation(misses[pair.a], misses[pair.b], scored.weights),
                blend=blend(predictions[pair.a], predictions[pair.b], scored, folds, chosen),
            )
            for pair in pairs
        ]
    provenance = lead.provenance(on_scale, scored.n_rows)
    provenance["engine"] = " and ".join(sorted({each.engine.name for each in contexts.values()}))
    return Comparison(
        models=tuple(contexts),
        features=tuple(aligned.sources),
        shap=shap,
        effects=_effects(aligned, tables, _features(features, shap), on_scale),
        measure=None if chosen is None else chosen.name,
        _pairs=tuple(sorted(pairs, key=lambda p: -p.blend.gain if p.blend else p.shap_similarity)),
        **provenance,
    )


def _taken(contexts: Mapping[Name, Context], positions: Ints) -> dict[Name, Table]:
    return {name: each.data.whole("compare").take(positions) for name, each in contexts.items()}


def _correlation(first: Floats, second: Floats, weights: Floats) -> float:
    """Over rows and all other axes at once, each entry about its own mean. NaN if one is flat."""
    a, b = (each.reshape(len(each), -1) for each in (first, second))
    shares = weights / weights.sum()
    a, b = ((each - shares @ each) * np.sqrt(shares)[:, None] for each in (a - a[0], b - b[0]))
    size = np.linalg.norm(a) * np.linalg.norm(b)
    return float(np.clip(np.vdot(a, b) / size, -1, 1)) if size else np.nan


def _features(features: Any, shap: Mapping[Name, ShapValues]) -> list[Name]:
    names = next(iter(shap.values())).features
    if features is None:
        sizes = np.max([each.importance().values for each in shap.values()], axis=0)
        return [names[j] for j in np.argsort(-sizes, kind="stable")[:_EFFECTS]]
    is_one = isinstance(features, tuple) or not pd.api.types.is_list_like(features)
    return [names[position_of(each, names)] for each in ([features] if is_one else features)]


def _effects(
    aligned: AlignedModels, tables: Mapping[Name, Table], features: list[Name], scale: Scale
) -> dict[tuple[Name, Name], Any]:
    """By feature and model, the partial dependence of each model that sees the feature."""
    effects: dict[tuple[Name, Name], Any] = {}
    for model, context in aligned.contexts.items():
        own = dict(zip(aligned.features[model], context.schema.names, strict=True))
        if seen := [feature for feature in features if feature in own]:
            on_sample = replace(context, data=replace(tables[model], origin=None))
            curves: Any = pdp(on_sample, [own[each] for each in seen], grid=_GRID, scale=scale)
            effects |= {(feature, model): curves[own[feature]] for feature in seen}
    return dict(sorted(effects.items(), key=lambda item: features.index(item[0][0])))
