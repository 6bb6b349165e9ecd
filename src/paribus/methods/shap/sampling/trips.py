"""Predictions on round trips between a background row and an explained row (see `Walker`).

A composed model is taken apart as far as that leads to trees or to additive terms, which make such
trips quickly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Floats, Groups, Ints
from paribus.engines.contract import Formula, Member, Walker, group_of_feature
from paribus.methods.shap.additive import AdditiveWalker, has_additive_terms

_MIXED_ROWS = 2**14


@dataclass(frozen=True)
class Trips:
    rows: Floats
    donors: Floats
    pairs: Ints
    groups: Groups
    orders: Ints
    lengths: Ints
    """By trip: how many players differ between its two rows. They come first in its order."""

    def gains(self, along: Floats) -> Floats:
        """`(g, k, t)`: the mean of what each player adds on the way there and takes away after.

        The way back, seen from its end, is the reverse order of joining.
        """
        g, lines = len(self.groups), along.reshape(-1, along.shape[2])
        # Whole arrays are shifted, which is quicker than slicing each trip.
        chain = lines[:-g] - lines[g:]
        gains = (chain[1:] - chain[:-1]).take(self._steps, axis=0)
        gains /= 2
        return np.ascontiguousarray(gains.swapaxes(1, 2))

    @cached_property
    def turns(self) -> Ints:
        """By trip and player: its place in the order."""
        (t, g), turns = self.orders.shape, np.empty(self.orders.size, np.int32)
        turns[self.orders + g * np.arange(t)[:, None]] = np.arange(g)
        return turns.reshape(t, g)

    @cached_property
    def _steps(self) -> Ints:
        """By player and trip: the line before its first step, among those of all trips."""
        t, g = self.orders.shape
        return np.asarray(np.add(self.turns.T, (2 * g + 1) * np.arange(t), order="C"))


def parts(whole: Member, groups: Groups) -> Iterator[tuple[Member, Walker | None]]:
    """The members that `travel` asks for predictions, in its order, each with its walker if any."""
    formula = _formula(whole, groups)
    if formula is None:
        yield whole, _walker(whole, groups)
    else:
        for member in formula.members:
            yield from parts(member, groups)


def travel(
    whole: Member, trips: Trips, ends: tuple[Floats, Floats] | None = None
) -> tuple[Floats, list[Floats]]:
    """The `(t, 2g + 1, k)` predictions, and those of each part that has a walker.

    `ends` are the predictions of the trips' rows and of their donors, where they are known.
    """
    rows, donors = whole.own(trips.rows), whole.own(trips.donors)
    if (formula := _formula(whole, trips.groups)) is not None:
        outputs, walked = zip(*(travel(member, trips) for member in formula.members), strict=True)
        along = formula(outputs, _carried(whole, trips))
        return along, [each for some in walked for each in some]
    if (walker := _walker(whole, trips.groups)) is not None:
        along = walker(rows, donors, trips.pairs, trips.orders)
        return along, [along]
    if ends is None:
        own, others = np.split(
            whole.engine.predict(np.vstack([rows, donors]), whole.scale), [len(rows)]
        )
        ends = own, others
    return _by_coalitions(whole, trips, *ends), []


def _formula(whole: Member, groups: Groups) -> Formula | None:
    """One step of taking it apart, if that leads to a walker."""
    engine, scale = whole
    if (formula := engine.formula(scale)) is None:
        if scale != "response" or not engine.predictor.link or _walker(whole, groups):
            return None
        formula = Formula((Member(engine, "raw"),), finish=engine.predictor.link.respond)
    found = (walker for member in formula.members for _, walker in parts(member, groups))
    return formula if any(found) else None


def _walker(member: Member, groups: Groups) -> Walker | None:
    width = member.engine.schema.width
    narrowed = tuple(tuple(j for j in group if j < width) for group in groups)
    if has_additive_terms(member):
        return AdditiveWalker(member, narrowed)
    return member.engine.walker(narrowed, member.scale)


def _carried(whole: Member, trips: Trips) -> Floats:
    """The carried columns at every step. Those of a player change sides with it."""
    schema, g = whole.engine.schema, len(trips.groups)
    places = slice(len(schema.columns), schema.width)
    own = trips.rows[trips.pairs[:, :1], places]
    player = group_of_feature(trips.groups, trips.rows.shape[1])[places]
    if not (player >= 0).any():
        return own
    turn, steps = trips.turns[:, None, player], np.arange(2 * g + 1)[:, None]
    is_own = (player < 0) | ((turn < steps) & (steps <= turn + g))
    return np.where(is_own, own, trips.donors[trips.pairs[:, 1:], places])


def _by_coalitions(member: Member, trips: Trips, own: Floats, others: Floats) -> Floats:
    """A trip of d differing players takes 2 (d - 1) predictions, since its ends are known."""
    g, (groups, kept) = len(trips.groups), member.engine.own_groups(trips.groups)
    along = np.empty((len(trips.pairs), 2 * g + 1, own.shape[1]))
    along[:] = others[trips.pairs[:, 1:]]
    along[:, 1 : g + 1] = own[trips.pairs[:, :1]]
    along[trips.lengths == 0] = along[trips.lengths == 0, :1]
    turns = np.ascontiguousarray(trips.turns[:, kept], np.min_scalar_type(g))  # read at every step
    trip, size = np.nonzero(np.arange(1, g) < trips.lengths[:, None])
    step = max(1, min(_MIXED_ROWS, BLOCK_CELLS // g))
    for start in range(0, len(trip), step):
        t, s = trip[start : start + step], size[start : start + step] + 1
        pairs, present = trips.pairs.take(t, 0), turns.take(t, 0) < s[:, None].astype(turns.dtype)
        pairs[:, 1], used = pd.factorize(pairs[:, 1])
        mixed = member.engine.coalitions(
            member.own(trips.rows),
            member.own(trips.donors.take(used, 0)),
            np.tile(pairs, (2, 1)),
            np.concatenate([present, ~present]),
            groups,
            member.scale,
        )
        along[t, s], along[t, g + s] = np.split(mixed, 2)
    return along
