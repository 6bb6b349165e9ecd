"""A scale that shortens the long steps of a skewed feature, so that its bulk stays readable."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.types import Floats


@dataclass(frozen=True, eq=False)
class UnevenScale:
    """Linear between neighbouring points, and from 0 to 1 over all of them."""

    points: Floats
    places: Floats

    @classmethod
    def if_needed(cls, points: Floats) -> "UnevenScale | None":
        steps = np.diff(points)
        if len(steps) < 3 or not _is_cramped(np.sort(steps) / steps.sum()):
            return None
        ratio = steps / np.median(steps[steps > 0])
        widths = np.minimum(ratio, 1 + np.log(np.clip(ratio, 1, 30)))
        return cls(points, np.r_[0, np.cumsum(widths)] / widths.sum())

    def forward(self, values: Any) -> Floats:
        return _extended(values, self.points, self.places)

    def inverse(self, places: Any) -> Floats:
        return _extended(places, self.places, self.points)

    def ticks(self, count: int) -> Floats:
        """The roundest numbers near evenly spaced places."""
        slack = 0.17 / count
        places = np.linspace(0, 1, count + 1)
        windows = self.inverse(np.clip(places[:, None] + [-slack, slack], 0, 1))
        return np.unique([_roundest(low, high) for low, high in windows])


def _is_cramped(shares: Floats) -> bool:
    """Whether most steps, of these ascending shares of the axis, are tiny, or one takes half."""
    most = shares[: 3 * len(shares) // 4].sum()
    return bool(most < 0.1 or (len(shares) >= 8 and shares[-1] > 0.5))


def _extended(x: Any, known: Floats, image: Floats) -> Floats:
    """Interpolate, and carry the outermost slopes on."""
    x = np.asarray(x, dtype=np.float64)
    piece = np.clip(np.searchsorted(known, x) - 1, 0, len(known) - 2)
    return np.asarray(image[piece] + (x - known[piece]) * (np.diff(image) / np.diff(known))[piece])


def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    top = int(np.log10(max(-low, high))) + 1
    steps = (size * 10.0**power for power in range(top, top - 17, -1) for size in (5, 1))
    multiples = (np.ceil(low / step - 1e-9) * step for step in steps)
    return float(
        next((value for value in multiples if low - 1e-12 * abs(low) <= value <= high), low)
    )
