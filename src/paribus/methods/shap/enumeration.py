"""Exact values for any model, from the worth of every coalition.

Coalition number c holds player j if bit j of c is set.
"""

from functools import partial
from itertools import combinations
from math import comb

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.types import Array, Floats, Groups, Scale
from paribus.engines.contract import Engine
from paribus.methods.shap.background import mean_prediction
from paribus.methods.shap.game import Explained, Game, Plan
from paribus.methods.shap.players import without_rounding_noise

_MIXED_ROWS = 2**16
"""Mixed rows that are asked of the engine at once."""


def enumeration_plan(game: Game, donors: Table, pairs: bool) -> Plan:
    """`donors` are the whole background, with weights that sum to 1."""
    base = game.remembered("mean prediction", lambda: mean_prediction(game, donors))
    g, k = len(game.groups), len(base)
    held = max(2**g * k, g * g * k, len(game.context.schema.columns))
    block_rows = max(1, min(_MIXED_ROWS // (2**g * donors.n_rows), BLOCK_CELLS // held))
    task = partial(_explain, donors, game.groups, game.scale, base, pairs)
    method = "exact, from every coalition"
    return Plan(task, block_rows, base, True, method, predictions=2**g * donors.n_rows)


def _explain(
    donors: Table,
    groups: Groups,
    scale: Scale,
    base: Floats,
    pairs: bool,
    engine: Engine,
    block: Block,
) -> Explained:
    worth = _worth(engine, block.rows, donors, groups, scale, base)
    values = pair_values(worth) if pairs else shapley_values(worth)
    return Explained(without_rounding_noise(values, base), engine.predict(block.rows, scale))


def _worth(
    engine: Engine, rows: Floats, donors: Table, groups: Groups, scale: Scale, base: Floats
) -> Floats:
    """`(n, 2**g, k)`: the mean prediction less `base`, with each coalition's values from a row."""
    g, k = len(groups), len(base)
    worth = np.zeros((len(rows) << g, k))
    mixed_rows = max(1, min(_MIXED_ROWS, BLOCK_CELLS // k))
    for part in donors.blocks(max(1, min(mixed_rows, BLOCK_CELLS // rows.shape[1]))):
        m = len(part)
        for start in range(0, len(worth), mixed_rows // m):
            cells = np.arange(start, min(start + mixed_rows // m, len(worth)))
            present = ((cells[:, None] >> np.arange(g)) & 1).astype(bool).repeat(m, axis=0)
            pairs = np.column_stack([(cells >> g).repeat(m), np.tile(np.arange(m), len(cells))])
            mixed = engine.coalitions(rows, part.rows, pairs, present, groups, scale) - base
            # Not BLAS, whose order of summing varies: equal coalitions must get equal worth.
            worth[cells] += (mixed.reshape(-1, m, k) * part.weights[:, None]).sum(axis=1)
    return worth.reshape(len(rows), -1, k)


def shapley_values(worth: Floats) -> Floats:
    """`(n, g, k)` from the `(n, 2**g, k)` worth of all coalitions."""
    g = worth.shape[1].bit_length() - 1
    chances = _chances(g - 1)
    return np.stack([chances @ _gains(worth, j) for j in range(g)], axis=1)


def pair_values(worth: Floats) -> Floats:
    """`(n, g, g, k)`: half of each pair's interaction index, and the rest on the diagonal."""
    values = shapley_values(worth)
    n, g, k = values.shape
    matrix = np.zeros((n, g, g, k))
    chances = _chances(max(0, g - 2))
    for i, j in combinations(range(g), 2):
        matrix[:, i, j] = matrix[:, j, i] = chances @ _gains(_gains(worth, j), i) / 2
    matrix[:, range(g), range(g)] = values - matrix.sum(axis=2)
    return matrix


def _gains(worth: Floats, player: int) -> Floats:
    """What the player adds to each coalition of the others. Later players move down by one."""
    n, _, k = worth.shape
    sides = worth.reshape(n, -1, 2, 2**player, k)
    return (sides[:, :, 1] - sides[:, :, 0]).reshape(n, -1, k)


def _chances(others: int) -> Array:
    """For each coalition of the others, the chance that just they come first in a random order."""
    by_size = np.array([1 / ((others + 1) * comb(others, size)) for size in range(others + 1)])
    return np.asarray(by_size[np.bitwise_count(np.arange(2**others))])
