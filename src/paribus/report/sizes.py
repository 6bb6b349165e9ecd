"""How many rows each part of the report uses. Counts decide, so a report can be repeated."""

from dataclasses import astuple, dataclass, replace

from paribus.context.context import Context
from paribus.data.arguments.options import REPEATS
from paribus.data.dataset import BLOCK_CELLS
from paribus.methods.shap import exact_seconds, read_game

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
    """For importance. It is generous, so that the page has the numbers of `importance()`."""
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
        seconds = _exact_seconds(context)
        if not context.engine.calls_model:
            sizes = cls(20_000, max(200, 4_000_000 // width), 20_000, 500, 300, 1_000, 5_000)
        else:
            shuffled = max(30, 3 * _PREDICTIONS // (REPEATS * width))
            local = max(300, min(2_000, _PREDICTIONS // (2 * charted)))
            curves = max(30, min(150, _PREDICTIONS // (POINTS * charted)))
            sizes = cls(2_000, shuffled, local, curves, 60, 1_000, 2_000)
        if seconds is None:
            affordable = _PREDICTIONS // _evals(context) if context.engine.calls_model else 200
            sizes = replace(sizes, explained=max(5, affordable), background=100)
        elif seconds > _SHAP_SECONDS:
            sizes = replace(sizes, explained=200)
        fitted = cls(*(min(size, fitting, limit or size) for size in astuple(sizes)))
        return replace(fitted, shuffled=min(sizes.shuffled, limit or sizes.shuffled))


def shap_evals(context: Context) -> int | None:
    """The predictions that sampled SHAP may spend on one row. Trees choose for themselves."""
    return _evals(context) if _exact_seconds(context) is None else None


def _evals(context: Context) -> int:
    return max(1_000 if context.engine.calls_model else 4_000, 8 * len(context.schema.columns))


def _exact_seconds(context: Context) -> float | None:
    return exact_seconds(read_game(context, None, None, "auto"), 1_000, 5_000)
