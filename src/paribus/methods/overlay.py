"""Observed means, M-plot, PDP and ALE of a feature, for one chart."""

from dataclasses import fields
from typing import Any

from paribus.methods.ale import ale
from paribus.methods.context import Context
from paribus.methods.features import select
from paribus.methods.m_plot import m_plot
from paribus.methods.pdp import pdp
from paribus.results.effect import Effect
from paribus.results.effects import Effects
from paribus.results.overlay import Overlay


def overlay(
    context: Context, features: Any = None, *, bins: Any = 20, scale: str = "response"
) -> Effect | Effects:
    """Four views of a feature on one chart: the mean of y, the M-plot, the PDP and the ALE.

    Where the first two part, the model misses the data. Where the M-plot leaves the ALE, other
    features are at work. Where the PDP leaves the ALE, it probably rests on unrealistic rows.

    Parameters
    ----------
    features : feature, list of features, or None
        A name or position; None for all features.
    bins : int, edges, or mapping from feature to either
        As in `ale`. The PDP is taken at the same edges.
    scale : {"response", "raw"}
        The prediction, or the score before the link.

    Returns
    -------
    Effect, or Effects for a list or None
        The parts are in `m_plot`, `pdp` and `ale`; `grid` and `values` are those of the PDP.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer
    >>> X = np.array([[0.0, 1.0], [0.0, 3.0], [1.0, 8.0]])
    >>> both = Explainer(lambda rows: rows[:, 1], X).overlay(0)
    >>> both.m_plot.values[:, 0], both.pdp.values[:, 0]
    (array([2., 8.]), array([4., 4.]))
    """
    selection = select(context, features, no_pairs_in="overlay")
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
    shared = {field.name: getattr(partial, field.name) for field in fields(Effect)}
    shared["exact_grid"] = local.exact_grid and means.exact_grid
    return Overlay(m_plot=means, pdp=partial, ale=local, **shared)
