"""How many rows each part of the report uses. Counts decide, so a report can be repeated."""

from dataclasses import astuple, dataclass, replace

from paribus.context.context import Context
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Scale
from paribus.models.linear import is_additive

REPEATS = 3
POINTS = 24
"""Of a feature's curve; as many of its levels are shown."""

_PREDICTIONS = 150_000
"""What one part may ask of a model that has to be called for every changed row."""
_SHAP_SECONDS = 4.0


@dataclass(frozen=True)
class Sizes:
    rows: int
    """For the fit, the associations and the search for notable rows."""
    shuffled: int
    local: int
    """For ALE."""
    curves: int
    paired: int
    explained: int
    background: int

    @classmethod
    def of(cls, context: Context, limit: int | None, max_features: int) -> "Sizes":
        width = len(context.schema.columns)
        fitting, charted = max(200, BLOCK_CELLS // width), min(width, max_features)
        scale: Scale = "raw" if context.predictor.link else "response"
        if not context.engine.calls_model:
            sizes = cls(
                20_000, max(200, min(20_000, 400_000 // width)), 20_000, 500, 300, 1_000, 5_000
            )
            if not _trees_are_quick(context, scale):
                sizes = replace(sizes, explained=200, background=100)
        else:
            shuffled = max(30, min(2_000, _PREDICTIONS // (REPEATS * width)))
            local = max(300, min(2_000, _PREDICTIONS // (2 * charted)))
            curves = max(30, min(150, _PREDICTIONS // (POINTS * charted)))
            is_linear = is_additive(context.predictor, context.schema, scale)
            explained = 150 if is_linear else max(5, _PREDICTIONS // shap_evals(context))
            sizes = cls(2_000, shuffled, local, curves, 60, explained, 100)
        return cls(*(min(size, fitting, limit or size) for size in astuple(sizes)))


def shap_evals(context: Context) -> int:
    """The predictions that sampled SHAP may spend on one row."""
    return max(1_000, 8 * len(context.schema.columns))


def _trees_are_quick(context: Context, scale: Scale) -> bool:
    trees = context.engine.shapley(scale)
    players = [(j,) for j in range(len(context.schema.columns))]
    return trees is not None and trees.seconds(players, 1_000, 5_000, False) < _SHAP_SECONDS
