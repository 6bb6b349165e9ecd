"""Observed means, M-plot, PDP and ALE of a feature, for one chart."""

from dataclasses import fields
from typing import Any

from paribus.context.context import Context
from paribus.methods.axes.features import OneOrMany, select
from paribus.methods.effects.ale import ale
from paribus.methods.effects.m_plot import m_plot
from paribus.methods.effects.pdp import pdp
from paribus.results.effects.effect import Effect
from paribus.results.effects.overlay import Overlay


def overlay(context: Context, features: Any, *, bins: Any, scale: str) -> OneOrMany:
    """See `Explainer.overlay`."""
    selection = select(context, features, no_pairs_in="overlay")
    scale = context.scale(scale)
    asked = None if selection.is_everything else list(selection.keys)
    means: Any = m_plot(context, asked, bins=bins, scale=scale)
    local: Any = ale(context, asked, bins=bins, scale=scale)
    grids = {}
    for key, (j,) in zip(selection.keys, selection.terms, strict=True):
        points = (means if context.schema.columns[j].is_categorical else local)[key].grid[0]
        if len(points):
            grids[selection.names[j]] = points
    partial: Any = pdp(context, asked, grid=grids, scale=scale)
    return selection.pack([_joined(means[key], partial[key], local[key]) for key in selection.keys])


def _joined(means: Any, partial: Effect, local: Effect) -> Overlay:
    common = {field.name: getattr(partial, field.name) for field in fields(Effect)}
    common["exact_grid"] = local.exact_grid and means.exact_grid
    common["notes"] = local.notes + partial.notes
    return Overlay(m_plot=means, pdp=partial, ale=local, **common)
