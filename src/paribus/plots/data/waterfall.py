"""The steps from the mean prediction to one row's prediction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from paribus.data.types import Name
from paribus.plots.data.text import factor, number, percent, signed


class Step(NamedTuple):
    name: Name
    """None for the features that share one step."""
    label: str
    value: float
    error: float
    start: float
    is_logarithm: bool

    @property
    def end(self) -> float:
        return self.start + self.value

    @property
    def factor(self) -> float | None:
        """What the step multiplies the prediction by, under a log link."""
        return math.exp(min(self.value, 709)) if self.is_logarithm else None

    @property
    def text(self) -> str:
        return signed(self.value) + f" (×{factor(self.value)})" * self.is_logarithm


@dataclass(frozen=True, eq=False)
class Waterfall:
    steps: Sequence[Step]
    base: float
    prediction: float
    title: str
    quantity: str
    notes: Sequence[str] = ()
    responses: tuple[float, float] | None = None
    """On a raw scale, `base` and `prediction` as probabilities or amounts."""
    response_quantity: str = ""

    @property
    def base_text(self) -> str:
        return self._end_text(0)

    @property
    def prediction_text(self) -> str:
        return self._end_text(1)

    def _end_text(self, end: int) -> str:
        ends = self.base, self.prediction
        text = number(ends[end], _digits([*ends, *(step.end for step in self.steps)]))
        if self.responses is None:
            return text
        if self.response_quantity.startswith("probability"):
            return f"{text} ({percent(self.responses[end])})"
        return f"{text} ({number(self.responses[end], _digits(self.responses))})"


def _digits(values: Sequence[float]) -> int:
    """Enough to show how these differ, however far from zero they are."""
    span = max(values) - min(values)
    ratio = abs(values[0]) / span if span else 1.0
    return 3 + int(math.log10(ratio)) if 1 < ratio < 1e12 else 3
