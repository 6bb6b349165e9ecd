"""Steps without rows borrow from the nearest step that has some."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paribus.data.types import Array, Bools, Floats, Ints
from paribus.methods.effects.ale.axis import Axis
from paribus.methods.effects.ale.design import Design


class Borrowing(NamedTuple):
    donors: Ints
    """For each step, the step that it takes its value from: itself where it has one."""
    stretch: Floats
    """A lone feature's bin borrows the slope, so the value grows with the bin's width."""

    def fill(self, values: Array) -> Array:
        return np.asarray((values[self.donors].T * self.stretch).T)


def borrowing(design: Design, filled: Bools) -> Borrowing:
    """Within each part of the design, from the steps that are `filled` to the others."""
    donors, stretch = np.arange(design.n_steps), np.ones(design.n_steps)
    for part in design.parts:
        own = filled[part.steps]
        if own.any() and not own.all():
            found = nearest_filled(part.axes, own.reshape(part.shape))
            donors[part.steps] = part.steps.start + found
            if len(part.axes) == 1:
                widths = part.axes[0].widths
                stretch[part.steps] = widths / widths[found]
    return Borrowing(donors, stretch)


def nearest_filled(axes: Sequence[Axis], filled: Bools) -> Ints:
    """For each cell, the flat position of the nearest filled one, with both axes scaled to 1.

    Of equally near cells the lowest wins: along a categorical axis before a numeric one, and else
    in column order, so that the order in which a pair is named does not matter.
    """
    from scipy.spatial import KDTree

    middles = [np.cumsum(axis.widths) - axis.widths / 2 for axis in axes]
    places = np.stack(np.meshgrid(*middles, indexing="ij"), axis=-1).reshape(filled.size, -1)
    donors = np.arange(filled.size)
    priority = sorted(range(len(axes)), key=lambda d: (axes[d].is_binned, axes[d].feature))
    ranked = donors.reshape(filled.shape).transpose(priority)[filled.transpose(priority)]
    empty = ~filled.ravel()
    tree = KDTree(places[ranked])
    reach = tree.query(places[empty])[0] * (1 + 5e-10)
    donors[empty] = ranked[[min(tied) for tied in tree.query_ball_point(places[empty], reach)]]
    return donors
