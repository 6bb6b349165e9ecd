"""The exact values of the sums of trees inside a model, as control variates for its own.

A draw gives the gains of such a sum along with those of the prediction. The two move together,
and the mean of the former is the sum's exact Shapley value.
"""

from dataclasses import dataclass

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Floats
from paribus.engines.contract import Member, Solver
from paribus.methods.shap.background import BackgroundPool
from paribus.methods.shap.game import Game
from paribus.methods.shap.sampling.walks import parts

_TYPICAL_ROWS = 1024
"""The choice is made for this many rows, so that no row's values depend on how many there are."""


@dataclass(frozen=True)
class TreeMeans:
    chosen: tuple[int, ...] = ()
    """Positions among the parts that have a walker."""
    solvers: tuple[Solver, ...] = ()

    @classmethod
    def of(cls, game: Game, donors: BackgroundPool, budget: int) -> "TreeMeans":
        """For the sums whose exact values cost less than the half of the draws that they save."""
        whole, groups = Member(game.context.engine, game.scale), game.feature_groups
        walked = [(member, walker) for member, walker in parts(whole, game.groups) if walker]
        chosen, solvers = [], []
        for place, (member, walker) in enumerate(walked):
            trees = member.engine.shapley(member.scale)
            # More scores than outputs, as before a median of members, cost more than they explain.
            if (
                trees is None
                or member == whole
                or member.engine.n_outputs > whole.engine.n_outputs + 1
            ):
                continue
            seconds = trees.seconds(groups, _TYPICAL_ROWS, len(donors.rows), False)
            if seconds <= _TYPICAL_ROWS * budget * walker.seconds / 2:
                summary = trees.summarise(groups, member.own(donors.rows), donors.shares)
                chosen.append(place)
                solvers.append(trees.solver(groups, summary, _TYPICAL_ROWS, False))
        return cls(tuple(chosen), tuple(solvers))

    def __call__(self, rows: Floats, schema: Schema, n_players: int) -> Floats:
        """`(n, g, s)`. An offset, the one player that no tree sees, gets zero."""
        if not self.solvers:
            return np.empty((len(rows), n_players, 0))
        own, schema = rows[:, : len(schema.columns)], schema.carrying()
        means = np.concatenate([solve(own, schema)[0] for solve in self.solvers], 2)
        return np.pad(means, [(0, 0), (0, n_players - means.shape[1]), (0, 0)])
