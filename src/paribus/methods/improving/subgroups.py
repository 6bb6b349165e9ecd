"""The parts of one split, side by side: who is treated differently, and through which features."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import whole_number
from paribus.data.moments import Moments
from paribus.data.types import Name
from paribus.methods.effects.pdp import pdp
from paribus.methods.improving.contributions import affordable_rows, contributions
from paribus.methods.improving.estimates import correlations
from paribus.methods.improving.figures import Figures
from paribus.methods.improving.overview import EXPLAINED_ROWS, GRID, shown_features
from paribus.methods.improving.splitting import SplitPart
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.shap import read_game
from paribus.results.comparing.subgroups import SubgroupComparison

_FEWEST_ROWS = 30
_MOST_ROWS = 10_000
"""Explained by default, in all parts together."""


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
    figures = Figures(parent, chosen, loss)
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

    shown = shown_features(features, shap, parent.schema.names, parent.schema.position)
    curves: dict[Name, Any] = {
        name: pdp(
            parent, shown, grid=GRID, background=replace(sample, origin=None), scale=game.scale
        )
        for name, sample in samples.items()
        if shown
    }
    means = [Moments.of(shap[name].values, e.weights, e.clusters) for name, e in samples.items()]
    counted = [each.positions[figures.table.weights[each.positions] > 0] for each in parts.values()]
    lines = [figures.means_and_loss(each) | figures.rates(each) for each in counted]
    counts = np.array([*map(len, counted)])
    columns = {key: [line[key] for line in lines] for key in lines[0]}
    numbers = {key: np.array([each[:4] for each in own], float).T for key, own in columns.items()}
    shared = columns if parent.data.n_clusters else {}
    return SubgroupComparison(
        by=partition.by,
        models=tuple(parts),
        features=values.features,
        shap=shap,
        effects={(feature, name): curves[name][feature] for feature in shown for name in parts},
        measure=None if chosen is None else chosen.name,
        _pairs=(),
        _counts=counts,
        _estimates={key: each[:2] for key, each in numbers.items()},
        _limits={key: each[2:] for key, each in numbers.items()},
        _correlations={key: correlations(own) for key, own in shared.items()},
        _shifts=np.array([(each.mean, each.std_error) for each in means]).swapaxes(0, 1),
        **parent.provenance(game.scale, int(counts.sum())),
    )


def _default_rows(affordable: int, parts: Iterable[SplitPart]) -> int:
    """The most rows of each part, such that all together are affordable."""
    limits = np.arange(_FEWEST_ROWS, EXPLAINED_ROWS + 1)
    totals = sum(np.minimum(limits, len(part.positions)) for part in parts)
    return int(limits[totals <= affordable].max(initial=_FEWEST_ROWS))
