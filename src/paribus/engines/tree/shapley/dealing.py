"""Estimated values of deep trees, where each tree meets background rows of its own.

A forest's values are a mean over trees and background rows. Fresh rows for each tree let the noise
of the background average out over the trees.

A tree is dealt a few samples of the background, and each explained row takes two of them by its
hash. So rows can walk together, and yet their errors are nearly independent.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from paribus.data.keys import content_hashes, scramble
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints, Words
from paribus.engines.threads import parallel_map
from paribus.engines.tree.shapley.game import ForestGame
from paribus.engines.tree.shapley.joint_walk import MAX_PLAYERS, walk_jointly
from paribus.engines.tree.shapley.walk import Jobs, walk_apart
from paribus.engines.tree.simd.bits import WORD
from paribus.models.tree_model import Encoding

SAMPLES = 8
"""In one deal."""
_BATCHES = 20
"""Deals are added up in so many batches, which are the degrees of freedom of the errors."""


@dataclass(frozen=True, eq=False)
class TreeSampler:
    """Implements `Sampler`."""

    game: ForestGame
    encoding: Encoding
    background: Floats
    """Encoded, by row."""
    ends: Floats
    """The running sum of its shares."""
    seed: int

    @property
    def n_trees(self) -> int:
        return len(self.game.forest.output)

    def __call__(self, rows: Floats, schema: Schema, per_tree: int) -> Floats:
        game, n_trees = self.game, self.n_trees
        size, n_deals = sample_size(n_trees, per_tree)
        counts = _deals_by_tree(game, n_deals)
        trees = np.repeat(np.arange(n_trees), counts)
        columns = game.tested(self.encoding(schema, rows))
        keys = content_hashes(schema.all_columns, rows)
        walk = partial(self._batch, columns, keys, size, trees, counts)
        batches = list(parallel_map(walk, range(max(1, min(_BATCHES, len(trees))))))
        return np.stack(batches, axis=2)

    def _batch(
        self, columns: Floats, keys: Words, size: int, trees: Ints, counts: Ints, batch: int
    ) -> Floats:
        game, n = self.game, len(keys)
        sums, row = game.new_sums(2 * n, pairs=False), np.arange(2 * n) // 2
        for deal in range(batch, len(trees), _BATCHES):
            random, tree = np.random.default_rng([self.seed, deal]), trees[deal]
            # A sample has one row from each of `size` strata, in the order of the background.
            places = (np.arange(size) + random.random((SAMPLES, size))).ravel() / size
            dealt = game.tested(self.background[self.ends[:-1].searchsorted(places, "right")])
            weights = np.full(len(places), 1 / (size * counts[tree]))
            first = size * _two_samples(scramble(keys, int(random.integers(2**63))))
            walk = walk_jointly if game.most_players[tree] <= MAX_PLAYERS else walk_apart
            walk(
                game, trees[deal : deal + 1], Jobs(columns, row, dealt, weights, first, size), sums
            )
        values = game.values(sums, 2 * n, pairs=False)
        return values.reshape(n, 2, *values.shape[1:])


def sample_size(n_trees: int, per_tree: int) -> tuple[int, int]:
    """The rows in a sample, which are at most a word, and the deals that all trees then need."""
    deals_per_tree = max(-(-per_tree // (2 * WORD)), -(-_BATCHES // n_trees))
    size = max(1, per_tree // (2 * deals_per_tree))
    return size, per_tree // (2 * size) * n_trees


def _deals_by_tree(game: ForestGame, total: int) -> Ints:
    """In proportion to the spread of the leaves, but at least one for each tree with splits."""
    spread = game.spread
    counts = np.maximum(1, np.round(total * spread / (spread.sum() or 1)))
    return np.asarray(counts.astype(np.int64) * (game.most_players > 0))


def _two_samples(keys: Words) -> Ints:
    """For each key in turn, two different samples of a deal."""
    step, one = np.divmod((keys % (SAMPLES * (SAMPLES - 1))).astype(np.int64), SAMPLES)
    return np.column_stack([one, (one + 1 + step) % SAMPLES]).ravel()
