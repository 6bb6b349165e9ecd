"""Where a shuffle finds each row's replacement values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.keys import scramble
from paribus.data.moments import Moments, intraclass_correlation
from paribus.data.types import Array, Floats, Groups, Ints, Words
from paribus.methods.dependence.similarity import Neighbourhood, SimilarRows

_SMALLEST_STRATUM = 5
_LEAST_BETWEEN = 0.1


class Donors(Protocol):
    """The rows that lend their values, and which one each row gets in each repeat."""

    @property
    def pool(self) -> Table: ...
    @property
    def n_repeats(self) -> int: ...

    def picks(self, block: Block, repeats: range) -> Ints:
        """`(len(repeats), len(block))`: positions in `pool`."""

    def identities(self, block: Block, picks: Ints) -> tuple[Words, Words]:
        """Numbers for the block's rows and for the picked ones; the same row has the same one."""


def sampled_units(donors: Donors, block: Block, picks: Ints) -> tuple[Words, Words]:
    """Numbers for the block's rows and for the picked ones or, if there are any, their clusters."""
    if block.clusters is None or donors.pool.clusters is None:
        return donors.identities(block, picks)
    return block.clusters.astype(np.uint64), donors.pool.clusters[picks].astype(np.uint64)


def similar_rows(context: Context, groups: Groups) -> list[SimilarRows]:
    """For each group, the strata of rows that are alike in the other features.

    A trait of a customer is the same in all the customer's rows, so among those the other traits
    would seem to predict it. Its strata are therefore learned from one row of each cluster.
    """
    whole, strata = Neighbourhood.of(context), []
    for group in groups:
        sample, table = whole, whole.table
        if table.clusters is not None and (most := _rows_per_cluster(table, group)) < table.n_rows:
            if (key := ("rows per cluster", most)) not in context.memo:
                order = np.argsort(scramble(table.keys, context.seed))
                places = pd.Series(order).groupby(table.clusters[order]).cumcount().to_numpy()
                thinned = replace(context, data=table.take(np.sort(order[places < most])))
                context.memo[key] = Neighbourhood.of(thinned)
            sample = context.memo[key]
        strata.append(sample.strata(group, _SMALLEST_STRATUM))
    return strata


def _rows_per_cluster(table: Table, group: tuple[int, ...]) -> float:
    """About one over the share of the features' variance that lies between clusters."""
    assert table.clusters is not None
    ranks = (pd.Series(table.column(j)).rank(na_option="bottom").to_numpy() for j in group)
    between = max(intraclass_correlation(each, table.clusters) for each in ranks)
    return 2 ** round(-np.log2(between)) if between > _LEAST_BETWEEN else np.inf


@dataclass(frozen=True)
class _Rings:
    """The rows of each stratum round a ring, each on an arc as long as its weight."""

    order: Ints
    """The rows, stratum after stratum."""
    starts: Ints
    sizes: Ints
    ends: Floats | None
    """The stratum's number plus where the row's arc ends, from 0 to 1; None for equal weights."""

    @classmethod
    def of(cls, rows: Ints, stratum: Ints, weights: Floats) -> "_Rings":
        """`stratum` and `weights` belong to the whole table, and `rows` give the order."""
        order = rows[np.argsort(stratum[rows], kind="stable")].astype(np.int32)
        sizes = np.bincount(stratum[order])
        ends, arcs = None, weights[order]
        if np.ptp(arcs):
            ends = np.cumsum(arcs / np.bincount(stratum[order], arcs)[stratum[order]])
        return cls(order, np.cumsum(sizes) - sizes, sizes, ends)

    def at(self, stratum: Ints, share: Floats) -> Ints:
        """The row found that share of the way round a stratum's ring."""
        first, size = self.starts[stratum], self.sizes[stratum]
        if self.ends is None:
            slot = first + (share * size).astype(np.intp)
        else:
            slot = np.searchsorted(self.ends, stratum + share, "right")
        return self.order[np.clip(slot, first, first + size - 1)]


@dataclass(frozen=True)
class ShuffledDonors:
    """Shuffles of a table in memory, which take the same memory for any number of repeats.

    The rows stand in random order round a ring, and each repeat turns the ring. With equal weights
    that is a permutation in which no row keeps its own values, which would bias importance
    towards zero. With unequal weights it is systematic resampling.
    """

    pool: Table
    rings: _Rings
    stratum: Ints
    place: Ints
    """Each row's place on its ring."""
    turns: Floats
    """`(n_repeats,)`, from 0 to 1."""

    @classmethod
    def of(
        cls, table: Table, stratum: Ints, n_repeats: int, random: np.random.Generator
    ) -> "ShuffledDonors":
        rows = random.permutation(np.flatnonzero(table.weights > 0))
        rings = _Rings.of(rows, stratum, table.weights)
        place = np.zeros(table.n_rows, dtype=np.int32)
        place[rings.order] = np.arange(len(rows)) - rings.starts[stratum[rings.order]]
        return cls(table, rings, stratum, place, random.random(n_repeats))

    @property
    def n_repeats(self) -> int:
        return len(self.turns)

    def picks(self, block: Block, repeats: range) -> Ints:
        stratum = self.stratum[block.positions]
        size, turns = self.rings.sizes[stratum], self.turns[repeats, None]
        steps = np.floor(turns * (size - 1)) + 1.5 if self.rings.ends is None else turns * size
        return self.rings.at(stratum, (self.place[block.positions] + steps) / size % 1)

    def identities(self, block: Block, picks: Ints) -> tuple[Words, Words]:
        # Slots, unlike positions, do not move when rows of zero weight are dropped.
        def slots(rows: Ints) -> Words:
            return (self.rings.starts[self.stratum[rows]] + self.place[rows]).astype(np.uint64)

        return slots(block.positions), slots(picks)


@dataclass(frozen=True)
class PooledDonors:
    """Draws by weight from a sample, fixed by each row's key and so by no partition or order."""

    pool: Table
    strata: SimilarRows
    n_repeats: int
    seed: int

    def picks(self, block: Block, repeats: range) -> Ints:
        # Scrambling twice keeps these draws apart from the ones that chose the pool.
        keys = scramble(scramble(self._keys(block), self.seed))
        draws = np.stack([scramble(keys, repeat) for repeat in repeats])
        return self._rings.at(self.strata.of(block.rows), draws / 2.0**64)

    def identities(self, block: Block, picks: Ints) -> tuple[Words, Words]:
        return self._keys(block), self.pool.keys[picks]

    @staticmethod
    def _keys(block: Block) -> Words:
        return block.positions.astype(np.uint64) if block.keys is None else block.keys

    @cached_property
    def _rings(self) -> _Rings:
        stratum = self.strata.of(self.pool.rows())
        return _Rings.of(np.argsort(self.pool.keys), stratum, self.pool.weights)


@dataclass(frozen=True)
class Closeness:
    """How alike a row and its donor are within their stratum, from 0 to 1.

    A stratum is coarse, above all in a long tail, so a shuffle within it still breaks a little of
    what a feature shares with others. A test that weights its pairs by this is not misled by that.
    The weight is symmetric and rests on the other features alone, which keeps the test valid.
    """

    strata: SimilarRows
    places: Floats
    """`(n, targets)`: the linear predictions for the pool."""
    typical: float
    """The squared distance between the places of a typical pair."""

    @classmethod
    def of(cls, pool: Table, strata: SimilarRows) -> "Closeness":
        places, stratum = of_every_row(pool, strata.linear), of_every_row(pool, strata.of)
        centres = Moments.by_bin(places, pool.weights, stratum, strata.count).centre
        squares = ((places - centres[stratum]) ** 2).sum(axis=1)
        squares = squares[(squares > 1e-12) & (pool.weights > 0)]
        return cls(strata, places, 2 * float(np.median(squares)) if len(squares) else 1.0)

    def __call__(self, block: Block, picks: Ints) -> Floats:
        """Shaped like `picks`."""
        squares = ((self.places[picks] - self.strata.linear(block.rows)) ** 2).sum(axis=-1)
        return np.asarray(1 / (1 + squares / self.typical))


def of_every_row(table: Table, function: Callable[[Floats], Array]) -> Array:
    """A function of rows, taken in blocks since the table may be sparse."""
    blocks = table.blocks(max(1, BLOCK_CELLS // len(table.schema.columns) // 4))
    return np.concatenate([function(block.rows) for block in blocks])
