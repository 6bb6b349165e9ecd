"""A warning, before a long call starts, of how long it will take."""

from time import perf_counter

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.messages import Urgent
from paribus.data.arguments.warning import warn
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Scale

LONG_SECONDS = 60.0

_FEW_PREDICTIONS = 2**15
"""A job of no more than these is not worth timing the model for."""
_TRIAL_ROWS = (32, 512, 8192)
_TRIAL_SECONDS = 0.2


def warn_of_wait(
    context: Context,
    what: str,
    remedy: str,
    predictions: int,
    scale: Scale = "response",
    seconds: float = 0.0,
) -> None:
    """Warn if a job is long. It takes `seconds` of one core, and so many predicted rows on top."""
    threads = context.runner.n_threads
    if predictions > _FEW_PREDICTIONS:
        enough = (LONG_SECONDS * threads - seconds) / predictions
        seconds += predictions * _prediction_seconds(context, scale, enough)
    if seconds > LONG_SECONDS * threads:
        estimate = f"{what} may take about {_duration(seconds / threads)}. "
        warn(Urgent(estimate, remedy))


def _prediction_seconds(context: Context, scale: Scale, enough: float) -> float:
    """The time per row, in ever larger calls, until it is under `enough` or a call is slow."""
    sample = context.sample(_TRIAL_ROWS[0]).rows()
    for size in _TRIAL_ROWS:
        rows = sample[np.arange(min(size, 1 + BLOCK_CELLS // sample.shape[1])) % len(sample)]
        start = perf_counter()
        context.engine.predict(rows, scale)
        seconds = perf_counter() - start
        if seconds / len(rows) < enough or (seconds > _TRIAL_SECONDS and size > _TRIAL_ROWS[0]):
            break
    return seconds / len(rows)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
