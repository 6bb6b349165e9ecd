"""A check that a model with a log link predicts about as much as was observed."""

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.messages import Argument, Message, Y
from paribus.data.arguments.warning import warn
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.moments import Moments
from paribus.models.links import LOG

_ROWS = 2_000
_FAR = 1.25
"""The ratio past which the means are too far apart, if chance cannot explain it either."""


def warn_if_off_level(context: Context) -> None:
    """A forgotten offset is the usual cause, and few models remember that they had one."""
    data = context.data
    if not data.has_y or not _is_multiplicative(context) or _is_no_mean(context):
        return
    table = data if isinstance(data, Table) else context.sample(10 * _ROWS)
    kept, y = np.flatnonzero(table.weights > 0), table.y
    assert y is not None
    if (
        y.dtype.kind not in "iuf"
        or y.size != table.n_rows * context.engine.n_outputs
        or y.min() < 0
    ):
        return
    count = min(len(kept), _ROWS, max(2, BLOCK_CELLS // table.schema.width))
    some = kept[context.random("level").choice(len(kept), count, replace=False)]
    observed = Moments.of(y.reshape(table.n_rows, -1).astype(np.float64), table.weights)
    predicted = Moments.of(
        context.engine.predict(table.rows(some), "response"), table.weights[some]
    )
    low, high = np.sort([observed.mean, predicted.mean], axis=0)
    chance = 4 * np.hypot(observed.std_error, predicted.std_error)
    if not (is_far := (high > _FAR * low) & (high - low > chance) & (observed.mean > 0)).any():
        return
    mean, wanted = predicted.mean[is_far][0], observed.mean[is_far][0]
    per_unit = " per unit of exposure" * context.schema.is_per_unit
    found = f"The model predicts {mean:.3g}{per_unit} on average, but the mean of "
    has_some = bool(context.schema.places("offset") or context.schema.places("exposure"))
    advice = "Check that it was fitted with this" if has_some else "If it was fitted with one, pass"
    either = Message(Argument("offset", ...), " or ", Argument("exposure", ...))
    warn(Message(found, Y, f" is {wanted:.3g}. {advice} ", either, "."))


def _is_multiplicative(context: Context) -> bool:
    """Whether it has an exposure or a log link, or is made of models that all have that link."""
    own = context.predictor.link
    links = [own] if own else [each.predictor.link for each in context.engine.leaves()]
    return context.schema.is_per_unit or all(link and link.units == LOG.units for link in links)


def _is_no_mean(context: Context) -> bool:
    """Whether the prediction is a hazard, a time, a quantile, or made from a mean of logs."""
    objective = context.predictor.objective
    is_transformed = context.predictor.description.hides_link
    return is_transformed or objective.predicts != "y" or objective.loss in ("quantile", "mae")
