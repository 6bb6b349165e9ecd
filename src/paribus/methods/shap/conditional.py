"""Conditional values: absent players are drawn given the present ones.

Players join in some order and in its reverse, and a draw is their mean gains along both chains.
Few players take every order equally often, which gives each coalition exactly its Shapley weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, permutations
from math import factorial

import numpy as np
from scipy.special import ndtri, stdtrit

from paribus.data.dataset import BLOCK_CELLS, Block, Dataset, Table
from paribus.data.keys import content_hashes, scramble
from paribus.data.messages import Argument, InPython, Message
from paribus.data.types import Floats, Ints, Scale, Words
from paribus.data.warning import warn
from paribus.engines.contract import Engine, group_of_feature
from paribus.methods.dependence.sampling import Fit, Sampler, fit_sampler
from paribus.methods.shap.background import mean_prediction
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import without_rounding_noise

MAX_PLAYERS = 64
MAX_COLUMNS = 512
DEFAULT_EVALS = 2**14
POOR_REALISM = 0.6

_ENUMERATED_PLAYERS = 5
_PAIRS = 256
"""The most pairs of orders. Each costs a factorisation, so further draws repeat them."""
_FEWEST_DRAWS = 8
_DEFAULT_DRAWS = 2_048
"""Very few players could afford more, which the error of the sampler itself would waste."""
_DRAWS_PER_CONTROL = 10
_POOL_ROWS = 20_000
_CALL_ROWS = 2**15
_SECONDS_PER_CELL = 2e-7
_CONDITIONAL = Argument("conditional", True)


def conditional_plan(game: Game, method: str, max_evals: int | None) -> Plan:
    background, g = _checked_background(game, method), len(game.groups)
    orders, passes = _design(game, max_evals)
    table, fit = _fitted(game, background)
    base = game.remembered("mean prediction", lambda: mean_prediction(game, background))
    sampler, k = fit.sampler, len(base)
    is_whole = table.n_rows < _pool_size(game) or table.n_rows == background.n_rows
    task = _Chains(
        sampler,
        game.context.predict(table, game.scale),
        base,
        group_of_feature(game.groups, sampler.rows.shape[1]),
        orders,
        passes,
        0.0 if is_whole else float(sampler.shares @ sampler.shares),
        game.scale,
        int(game.context.random("conditional shap").integers(2**63)),
    )
    per_chain = max(len(orders) * (g + 1) * k, g * max(game.context.schema.width, 32))
    evals = len(orders) * passes * (g - 1) + 1
    chosen = "every coalition" if g <= _ENUMERATED_PLAYERS else "sampled feature orders"
    return Plan(
        task,
        block_rows=max(1, min(64, BLOCK_CELLS // (passes * per_chain))),
        base=base,
        exact=False,
        method=f"estimated, from {chosen} and conditional draws",
        seconds=evals * _SECONDS_PER_CELL * sampler.rows.shape[1],
        predictions=evals,
        realism=fit.realism,
        notes=(_verdict(fit, table.n_rows),),
    )


def _verdict(fit: Fit, n_rows: int) -> str:
    """A sentence on how far to trust the sampler. A poor one is a warning too."""
    if np.isnan(fit.realism):
        note = (
            f"The background has only {n_rows:,} rows: too few to learn how the features go "
            "together, or to check it. Conditional SHAP values need some hundreds."
        )
    else:
        note = (
            f"The drawn rows have a realism of {fit.realism:.2f}, and ordinary SHAP's of "
            f"{fit.ordinary_realism:.2f}; at 1, a classifier cannot tell them from held-out rows."
        )
        if fit.realism >= POOR_REALISM:
            return note
        note += (
            " That is poor, so the conditional SHAP values are rough. More rows in the background "
            "help, as does leaving out a feature that others determine."
        )
    warn(note)
    return note


def _checked_background(game: Game, method: str) -> Dataset:
    if game.background is None:
        problem = " learns how features go together from the rows of a background, and "
        remedy = " has none. Leave it out, or pass the training table."
        raise ValueError(Message(_CONDITIONAL, problem, Argument("background", "training"), remedy))
    if method == "exact":
        problem = " draws from an estimated distribution, so its values are never exact. Leave out "
        raise ValueError(Message(_CONDITIONAL, problem, Argument("method", "exact"), "."))
    g, p = len(game.feature_groups), len(game.context.schema.columns)
    if g > MAX_PLAYERS or p > MAX_COLUMNS:
        problem = (
            f" takes at most {MAX_PLAYERS} features or groups, of {MAX_COLUMNS} columns in all, "
            f"but there are {g:,} of {p:,}."
        )
        raise ValueError(Message(_CONDITIONAL, problem, InPython(" Join features with groups=.")))
    return game.background


def _design(game: Game, max_evals: int | None) -> tuple[Ints, int]:
    """`(orders, g)` turns of the players, each beside its reverse; and how often to use each."""
    g = len(game.groups)
    cost, is_enumerated = 2 * max(1, g - 1), g <= _ENUMERATED_PLAYERS
    every = max(1, factorial(g) // 2) if is_enumerated else 1
    draws = (
        min(_DEFAULT_DRAWS, DEFAULT_EVALS // cost) if max_evals is None else (max_evals - 1) // cost
    )
    if draws < _FEWEST_DRAWS * every:
        problem = (
            f" is too few for {g:,} features: conditional values with standard errors need at "
            f"least {_FEWEST_DRAWS * every * cost + 1:,}."
        )
        raise ValueError(Message(Argument("max_evals", max_evals), problem))
    if is_enumerated:
        turns = np.array([each for each in permutations(range(g)) if each[0] <= each[-1]])
    else:
        from scipy.stats.qmc import Sobol

        # Sobol points spread the orders more evenly than chance would.
        points = Sobol(g, seed=game.context.random("conditional orders"))
        turns = (
            points.random_base2(min(_PAIRS, draws).bit_length() - 1).argsort(axis=1).argsort(axis=1)
        )
    return np.stack([turns, g - 1 - turns], axis=1).reshape(-1, g), draws // len(turns)


def _pool_size(game: Game) -> int:
    return min(_POOL_ROWS, BLOCK_CELLS // 4 // game.context.schema.width)


def _fitted(game: Game, background: Dataset) -> tuple[Table, Fit]:
    """The rows that lend their values, and their sampler. It serves any groups and scale."""
    context = game.context
    last = context.memo.get("conditional sampler")
    if last is None or last[0] != game.background_key:
        sample = background.sample(_pool_size(game), context.seed)
        table = sample.take(np.argsort(scramble(sample.keys, context.seed + 1)))
        count = sum(map(len, game.groups))
        columns, rows = (
            context.schema.all_columns[:count],
            np.ascontiguousarray(table.rows()[:, :count]),
        )
        fit = fit_sampler(columns, rows, table.weights, context.random("conditional sampler"))
        last = context.memo["conditional sampler"] = game.background_key, table, fit
    return last[1], last[2]


@dataclass(frozen=True)
class _Chains:
    sampler: Sampler
    predictions: Floats
    """Of the sampler's rows."""
    base: Floats
    player: Ints
    """That of each of the sampler's columns. A row keeps its further columns."""
    orders: Ints
    passes: int
    pool_variance: float
    scale: Scale
    seed: int

    def __call__(self, engine: Engine, block: Block) -> Explained:
        predictions = engine.predict(block.rows, self.scale)
        hashes = content_hashes(engine.schema.columns, block.rows[:, : len(engine.schema.columns)])
        starts, keys = (
            np.stack(each, axis=1) for each in zip(*map(self._chance, hashes.tolist()), strict=True)
        )
        # chain[order, row, pass, s] is the prediction once s players are present.
        chain = np.empty((*starts.shape, self.orders.shape[1] + 1, len(self.base)))
        chain[..., 0, :], chain[..., -1, :] = self.predictions[starts], predictions[:, None]
        if self.orders.shape[1] > 1:
            chain[..., 1:-1, :] = np.concatenate(
                list(self._predict(engine, block.rows, starts, keys))
            )
        gains = np.take_along_axis(np.diff(chain, axis=3), self.orders[:, None, None, :, None], 3)
        estimates = [
            self._estimate(gains[:, row], starts[:, row], prediction - self.base)
            for row, prediction in enumerate(predictions)
        ]
        values, std_error = (
            without_rounding_noise(np.array(each), self.base)
            for each in zip(*estimates, strict=True)
        )
        return Explained(values, predictions, std_error)

    def _chance(self, row_hash: int) -> tuple[Ints, Words]:
        """A row's `(orders, passes)` starts and keys: the same in any block or partition."""
        random, shape = (
            np.random.default_rng([self.seed, row_hash]),
            (len(self.orders), self.passes),
        )
        count = shape[0] * shape[1]
        evenly = (random.permutation(count) + random.random(count)).reshape(shape) / count
        return self.sampler.starts(evenly), random.integers(2**64, size=shape, dtype=np.uint64)

    def _predict(self, engine: Engine, rows: Floats, starts: Ints, keys: Words) -> Iterator[Floats]:
        """`(some orders, n, passes, g − 1, k)` predictions of the draws."""
        count, (n, width) = len(self.player), rows.shape
        chains = self.sampler.chains(rows[:, :count], self.orders[:, self.player], starts, keys)
        per_order = n * self.passes * (self.orders.shape[1] - 1)
        together = max(1, min(_CALL_ROWS, BLOCK_CELLS // 4 // width) // per_order)
        while some := list(islice(chains, together)):
            drawn = np.empty((len(some), *some[0].shape[:-1], width))
            drawn[..., :count], drawn[..., count:] = some, rows[:, None, None, count:]
            yield engine.predict(drawn.reshape(-1, width), self.scale).reshape(
                *drawn.shape[:-1], -1
            )

    def _estimate(self, gains: Floats, starts: Ints, total: Floats) -> tuple[Floats, Floats]:
        """One row's `(g, k)` values and errors, from its `(orders, passes, g, k)` gains.

        The draws are regressed on what is known of their starts, to take out the luck in those.
        """
        pairs, g, k = len(gains) // 2, *gains.shape[2:]
        draws = ((gains[::2] + gains[1::2]) / 2).reshape(-1, g * k)
        known = self.predictions[starts] - self.base
        known = (known[::2] + known[1::2]).reshape(len(draws), -1)[
            :, : len(draws) // _DRAWS_PER_CONTROL
        ]
        centre, mean = known.mean(axis=0), draws.mean(axis=0)
        spread = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.inf)
        standard = (known - centre) / spread
        slopes = np.linalg.lstsq(standard.T @ standard, standard.T @ (draws - mean), rcond=1e-9)[0]
        values = (mean - (centre / spread) @ slopes).reshape(g, k)
        residuals = (draws - mean - standard @ slopes).reshape(pairs, self.passes, g, k)
        # Passes are independent if each takes every order. Else the orders are the sample.
        units = residuals.mean(axis=0 if g <= _ENUMERATED_PLAYERS else 1)
        variance = units.var(axis=0, ddof=1) / len(units) / (1 - 2 * len(centre) / len(draws))
        variance += self.pool_variance * residuals.var(axis=(0, 1))
        values += (total - values.sum(axis=0)) / g
        return values, np.sqrt(variance) * stdtrit(len(units) - 1, 0.975) / ndtri(0.975)
