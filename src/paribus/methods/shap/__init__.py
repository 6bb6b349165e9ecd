"""SHAP values: one quantity, and several routes to it.

`read_game` settles the quantity, `make_plan` chooses a route and prepares the background,
`run` applies the plan to a table, and `pack` makes the result.

The routes: `sums` (of `trees`, `additive` terms, and `dealing` for deep trees), `enumeration`,
`sampling` and `conditional`. `folds` repeats any of them for cross-validated models.
"""

from paribus.methods.shap.explaining import pack, run, shap
from paribus.methods.shap.game import Explained, Game, Plan, read_game
from paribus.methods.shap.routes import exact_seconds, make_plan

__all__ = [
    "Explained",
    "Game",
    "Plan",
    "exact_seconds",
    "make_plan",
    "pack",
    "read_game",
    "run",
    "shap",
]
