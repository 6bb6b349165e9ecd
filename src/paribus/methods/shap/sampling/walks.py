"""Predictions on the walk from a background row to an explained row and back (see `Walker`).

A composed model is taken apart as far as that leads to trees or to additive terms, which make such
walks quickly.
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
class Walks:
    rows: Floats
    donors: Floats
    pairs: Ints
    groups: Groups
    orders: Ints
    lengths: Ints
    """By walk: how many players differ between its two rows. They come first in its order."""

    def gains(self, along: Floats) -> Floats:
        """`(g, k, t)`: the mean of what each player adds on the way there and takes away after.

        The way back, seen from its end, is the reverse order of joining.
        """
        g, lines = len(self.groups), along.reshape(-1, along.shape[2])
        # Whole arrays are shifted, which is quicker than slicing each walk.
        chain = lines[:-g] - lines[g:]
        gains = (chain[1:] - chain[:-1]).take(self._steps, axis=0)
        gains /= 2
        return np.ascontiguousarray(gains.swapaxes(1, 2))

    @cached_property
    def turns(self) -> Ints:
        """By walk and player: its place in the order."""
        (t, g), turns = self.orders.shape, np.empty(self.orders.size, np.int32)
        turns[self.orders + g * np.arange(t)[:, None]] = np.arange(g)
        return turns.reshape(t, g)

    @cached_property
    def _steps(self) -> Ints:
        """By player and walk: the line before its first step, among those of all walks."""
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
    whole: Member, walks: Walks, ends: tuple[Floats, Floats] | None = None
) -> tuple[Floats, list[Floats]]:
    """The `(t, 2g + 1, k)` predictions, and those of each part that has a walker.

    `ends` are the predictions of the walks' rows and of their donors, where they are known.
    """
    rows, donors = whole.own(walks.rows), whole.own(walks.donors)
    if (formula := _formula(whole, walks.groups)) is not None:
        outputs, walked = zip(*(travel(member, walks) for member in formula.members), strict=True)
        along = formula(outputs, _carried(whole, walks))
        return along, [each for some in walked for each in some]
    if (walker := _walker(whole, walks.groups)) is not None:
        along = walker(rows, donors, walks.pairs, walks.orders)
        return along, [along]
    if ends is None:
        own, others = np.split(
            whole.engine.predict(np.vstack([rows, donors]), whole.scale), [len(rows)]
        )
        ends = own, others
    return _by_coalitions(whole, walks, *ends), []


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


def _carried(whole: Member, walks: Walks) -> Floats:
    """The carried columns at every step. Those of a player change sides with it."""
    schema, g = whole.engine.schema, len(walks.groups)
    places = slice(len(schema.columns), schema.width)
    own = walks.rows[walks.pairs[:, :1], places]
    player = group_of_feature(walks.groups, walks.rows.shape[1])[places]
    if not (player >= 0).any():
        return own
    turn, steps = walks.turns[:, None, player], np.arange(2 * g + 1)[:, None]
    is_own = (player < 0) | ((turn < steps) & (steps <= turn + g))
    return np.where(is_own, own, walks.donors[walks.pairs[:, 1:], places])


def _by_coalitions(member: Member, walks: Walks, own: Floats, others: Floats) -> Floats:
    """A walk of d differing players takes 2 (d - 1) predictions, since its ends are known."""
    g, (groups, kept) = len(walks.groups), member.engine.own_groups(walks.groups)
    along = np.empty((len(walks.pairs), 2 * g + 1, own.shape[1]))
    along[:] = others[walks.pairs[:, 1:]]
    along[:, 1 : g + 1] = own[walks.pairs[:, :1]]
    along[walks.lengths == 0] = along[walks.lengths == 0, :1]
    turns = np.ascontiguousarray(walks.turns[:, kept], np.min_scalar_type(g))  # read at every step
    walk, size = np.nonzero(np.arange(1, g) < walks.lengths[:, None])
    step = max(1, min(_MIXED_ROWS, BLOCK_CELLS // g))
    for start in range(0, len(walk), step):
        t, s = walk[start : start + step], size[start : start + step] + 1
        pairs, present = walks.pairs.take(t, 0), turns.take(t, 0) < s[:, None].astype(turns.dtype)
        pairs[:, 1], used = pd.factorize(pairs[:, 1])
        mixed = member.engine.coalitions(
            member.own(walks.rows),
            member.own(walks.donors.take(used, 0)),
            np.tile(pairs, (2, 1)),
            np.concatenate([present, ~present]),
            groups,
            member.scale,
        )
        along[t, s], along[t, g + s] = np.split(mixed, 2)
    return along
