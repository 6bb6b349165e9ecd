"""Where a shuffle finds each row's replacement values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from paribus.data.dataset import Block, Table
from paribus.data.keys import scramble
from paribus.data.types import Floats, Ints, Words
from paribus.methods.dependence.similarity import SimilarRows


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
        assert block.keys is not None
        # Scrambling twice keeps these draws apart from the ones that chose the pool.
        keys = scramble(scramble(block.keys, self.seed))
        draws = np.stack([scramble(keys, repeat) for repeat in repeats])
        return self._rings.at(self.strata.of(block.rows), draws / 2.0**64)

    def identities(self, block: Block, picks: Ints) -> tuple[Words, Words]:
        assert block.keys is not None
        return block.keys, self.pool.keys[picks]

    @cached_property
    def _rings(self) -> _Rings:
        stratum = self.strata.of(self.pool.rows())
        return _Rings.of(np.argsort(self.pool.keys), stratum, self.pool.weights)
