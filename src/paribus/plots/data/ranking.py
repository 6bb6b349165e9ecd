"""Named numbers, largest first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paribus.data.types import Floats, Name
from paribus.plots.data import text


@dataclass(frozen=True, eq=False)
class Ranking:
    names: Sequence[Name]
    labels: Sequence[str]
    values: Floats
    errors: Floats
    """Standard errors; zero where there are none."""
    title: str
    quantity: str
    notes: Sequence[str] = ()
    origin: float = 0.0
    """Where the bars start."""

    @classmethod
    def of(
        cls,
        names: Sequence[Name],
        values: Floats,
        errors: Floats | None = None,
        *,
        title: str,
        quantity: str,
        notes: Sequence[str] = (),
        origin: float = 0.0,
        top: int = 20,
        letters: float = 36,
    ) -> "Ranking":
        """The `top` largest, with labels of about so many `letters`."""
        shown = np.argsort(-values, kind="stable")[:top]
        if len(shown) < len(values):
            notes = [f"The largest {len(shown)} of {len(values):,}.", *notes]
        errors = np.zeros(len(shown)) if errors is None else np.nan_to_num(errors[shown])
        every = text.labels(names, letters)
        names, labels = [names[j] for j in shown], [every[j] for j in shown]
        return cls(names, labels, values[shown], errors, title, quantity, notes, origin)

    @property
    def low(self) -> Floats:
        """The lower ends of the 95% intervals."""
        return self.values - text.Z95 * self.errors

    @property
    def high(self) -> Floats:
        return self.values + text.Z95 * self.errors
