"""Passing a table through the steps of a pipeline."""

from collections.abc import Callable, Sequence
from typing import Any


def is_passthrough(step: Any) -> bool:
    """Whether a step does nothing at prediction, as a sampler of imbalanced-learn does."""
    if isinstance(step, str):
        return step == "passthrough"
    return step is None or (hasattr(step, "fit_resample") and not hasattr(step, "transform"))


def transform(steps: Sequence[Any], table: Any) -> Any:
    for step in steps:
        table = step.transform(table)
    return table


def call_behind(steps: Sequence[Any], call: Callable[[Any], Any], table: Any) -> Any:
    return call(transform(steps, table))
