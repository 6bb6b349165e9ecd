"""Conditional values from chains of draws.

Players join in some order and in its reverse, and a draw is their mean gains along both chains.
Few players take every order equally often, which gives each coalition exactly its Shapley weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, permutations
from math import factorial

import numpy as np
from scipy.special import ndtri, stdtrit

from paribus.data.dataset import BLOCK_CELLS, Block
from paribus.data.keys import content_hashes
from paribus.data.types import Floats, Ints, Scale, Words
from paribus.engines.contract import Engine
from paribus.methods.dependence.sampling import Completions, Sampler
from paribus.methods.shap.game import Explained
from paribus.methods.shap.players import without_rounding_noise

FEWEST_DRAWS = 8

_MAX_PAIRS = 512
"""Each pair of orders costs a factorisation for every component, so further draws repeat them."""
_NARROW = 40
"""Past this many columns those cost so much that fewer pairs are taken."""
_DRAWS_PER_CONTROL = 10
_CALL_ROWS = 2**15


@dataclass(frozen=True)
class Orders:
    turns: Ints
    """`(orders, g)`: when each player joins. Each order is followed by its reverse."""
    passes: int
    """How often each is used."""
    are_all: bool

    @classmethod
    def of(cls, g: int, width: int, draws: int, random: np.random.Generator) -> "Orders":
        most = int(np.clip(_MAX_PAIRS * (_NARROW / width) ** 2, 64, _MAX_PAIRS))
        are_all = factorial(g) // 2 <= min(most, draws // FEWEST_DRAWS)
        if are_all:
            turns = np.array([each for each in permutations(range(g)) if each[0] <= each[-1]])
        else:
            from scipy.stats.qmc import Sobol

            # Sobol points spread the orders more evenly than chance would.
            pairs = int(np.clip(draws // 2, FEWEST_DRAWS, most))
            points = Sobol(g, seed=random).random_base2(pairs.bit_length() - 1)
            turns = points.argsort(axis=1).argsort(axis=1)
        paired = np.stack([turns, g - 1 - turns], axis=1).reshape(-1, g)
        return cls(paired, draws // len(turns), are_all)

    @property
    def n_chains(self) -> int:
        return len(self.turns) * self.passes


@dataclass(frozen=True)
class ConditionalChains:
    """The task of a conditional plan."""

    sampler: Sampler
    predictions: Floats
    """Of the sampler's rows."""
    pool_variance: float
    """As in `BackgroundPool`."""
    base: Floats
    player: Ints
    """That of each of the sampler's columns. A row keeps its further columns."""
    orders: Orders
    scale: Scale
    seed: int

    def __call__(self, engine: Engine, block: Block) -> Explained:
        predictions, columns = engine.predict(block.rows, self.scale), engine.schema.columns
        hashes = content_hashes(columns, block.rows[:, : len(columns)]).tolist()
        starts, keys = (np.array(each) for each in zip(*map(self._chance, hashes), strict=True))
        g, numeric = self.orders.turns.shape[1], np.flatnonzero(self.sampler.scores.any(axis=0))
        # chain[row, order, pass, s] is the prediction once s players are present.
        chain = np.empty((*starts.shape, g + 1, len(self.base)))
        luck = np.zeros((*starts.shape, g + 1, len(numeric)), np.float32)
        chain[..., 0, :], chain[..., g, :] = self.predictions[starts], predictions[:, None, None]
        for some, (mixed, mixed_luck) in self._draws(block.rows, starts, keys):
            luck[:, some, :, :g] = mixed_luck[..., numeric]
            if mixed.size:
                found = engine.predict(mixed.reshape(-1, mixed.shape[-1]), self.scale)
                chain[:, some, :, 1:g] = found.reshape(*mixed.shape[:-1], -1)
        estimates = np.array(list(map(self._estimate, chain, luck))).swapaxes(0, 1)
        values, std_error = (without_rounding_noise(each, self.base) for each in estimates)
        return Explained(values, predictions, std_error)

    def _chance(self, row_hash: int) -> tuple[Ints, Words]:
        """A row's `(orders, passes)` starts and keys: the same in any block or partition."""
        random, count = np.random.default_rng([self.seed, row_hash]), self.orders.n_chains
        evenly = (random.permutation(count) + random.random(count)) / count
        starts = self.sampler.starts(evenly).reshape(-1, self.orders.passes)
        return starts, random.integers(2**64, size=starts.shape, dtype=np.uint64)

    def _draws(
        self, rows: Floats, starts: Ints, keys: Words
    ) -> Iterator[tuple[slice, Completions]]:
        """Enough orders for a call of the model, with the rows of all steps but the first."""
        turns, passes = self.orders.turns, self.orders.passes
        count, (n, width), g = len(self.player), rows.shape, turns.shape[1]
        chains = self.sampler.chains(rows[:, :count], turns[:, self.player], starts, keys)
        together = max(1, min(_CALL_ROWS, BLOCK_CELLS // 4 // width) // (n * passes * g))
        for first in range(0, len(turns), together):
            some = list(islice(chains, together))
            mixed = np.empty((n, len(some), passes, g - 1, width))
            np.stack([each.rows[:, :, 1:] for each in some], axis=1, out=mixed[..., :count])
            mixed[..., count:] = rows[:, None, None, None, count:]
            luck = np.stack([each.luck for each in some], axis=1)
            yield slice(first, first + together), Completions(mixed, luck)

    def _estimate(self, chain: Floats, luck: Floats) -> tuple[Floats, Floats]:
        """One row's `(g, k)` values and errors. Two regressions on zero-mean controls cut noise."""
        chain = chain - self.base
        chain -= luck @ _slopes(np.diff(luck, axis=2), np.diff(chain, axis=2))
        gains = np.take_along_axis(np.diff(chain, axis=2), self.orders.turns[:, None, :, None], 2)
        draws, starts = ((each[::2] + each[1::2]) / 2 for each in (gains, chain[:, :, 0]))
        # The starts too average zero but for luck, and without it the values add up.
        slopes = _slopes(starts - starts.mean(axis=(0, 1)), draws.reshape(*starts.shape[:2], -1))
        draws -= (starts @ slopes).reshape(draws.shape)
        values = draws.mean(axis=(0, 1))
        values += (chain[0, 0, -1] - values.sum(axis=0)) / len(values)  # if controls were left out
        # Passes are independent if each takes every order. Else the orders are the sample.
        units = draws.mean(axis=0 if self.orders.are_all else 1)
        variance = units.var(axis=0, ddof=1) / len(units)
        variance += self.pool_variance * gains.var(axis=(0, 1))
        return values, np.sqrt(variance) * stdtrit(len(units) - 1, 0.975) / ndtri(0.975)


def _slopes(controls: Floats, outcomes: Floats) -> Floats:
    """`(c, k)`: least squares through the origin, on as many controls as the draws can bear."""
    y = outcomes.reshape(-1, outcomes.shape[-1])
    x = controls.reshape(len(y), -1)[:, : len(y) // _DRAWS_PER_CONTROL].astype(np.float64)
    slopes = np.zeros((controls.shape[-1], y.shape[1]))
    slopes[: x.shape[1]] = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-9)[0]
    return slopes
