"""One face for every model: `(n, k)` predictions on either scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus.data.types import Floats, Ints, Name, Scale
from paribus.models.description import Cutoff, Description, Objective
from paribus.models.links import Link


@dataclass(frozen=True)
class Predictor:
    """A model's own predictions, with the output always on the last axis. Picklable."""

    model: Any
    respond: Callable[[Any], Any]
    """From a table to the response: one column per output."""
    outputs: tuple[Name, ...]
    """One name per output: the positive class, the classes, or the targets."""
    units: str = "prediction"
    """What the response is: "prediction", "probability", "decision score" or "class share"."""
    classes: tuple[Any, ...] | None = None
    """All classes of a single-target classifier; a binary one has two, and one output."""
    link: Link | None = None
    score: Callable[[Any], Any] | None = None
    """From a table to the raw score, where there is a link."""
    cutoff: Cutoff = Cutoff()  # noqa: RUF009
    description: Description = Description()  # noqa: RUF009
    """What the model's library says of it, less what did not reproduce its predictions."""

    @property
    def objective(self) -> Objective:
        return self.description.objective

    @property
    def has_own_threads(self) -> bool:
        return self.description.has_own_threads

    def described_with(self, **changes: Any) -> "Predictor":
        return replace(self, description=replace(self.description, **changes))

    def decide(self, predictions: Floats) -> Ints:
        """From `(..., k)` responses to the position of the decided class in `classes`."""
        return self.cutoff.chosen(predictions, self.units)

    def units_of(self, scale: Scale) -> str:
        return self.link.units if scale == "raw" and self.link else self.units

    def predict(self, table: Any, scale: Scale) -> Floats:
        call = self.score if scale == "raw" and self.score else self.respond
        n_rows = table.shape[0]
        return as_predictions(call(table), n_rows, len(self.outputs))


def as_predictions(returned: Any, n_rows: int, n_outputs: int | None = None) -> Floats:
    """Check what a model returned, and shape it `(n, k)`."""
    values = np.asarray(returned)
    if values.ndim not in (1, 2) or len(values) != n_rows or 0 in values.shape[1:]:
        raise ValueError(
            f"The model returned shape {values.shape} for {n_rows:,} rows. Expected one "
            f"prediction per row: shape ({n_rows},) or ({n_rows}, outputs)."
        )
    if values.dtype.kind in "SU" or any(isinstance(first, str) for first in values.flat[:1]):
        raise TypeError(
            f"The model returned labels such as {str(values.flat[0])!r}, not numbers. Pass the "
            "classifier itself, or a function that returns probabilities."
        )
    predictions = values.astype(np.float64).reshape(n_rows, -1)
    if n_outputs is not None and predictions.shape[1] != n_outputs:
        raise ValueError(
            f"The model returned {predictions.shape[1]} outputs, after {n_outputs} at first. "
            "It must return the same outputs for any rows."
        )
    if not np.isfinite(predictions).all():
        bad = int((~np.isfinite(predictions)).any(axis=1).sum())
        raise ValueError(
            f"The model returned NaN or infinity for {bad:,} of {n_rows:,} rows. It must give a "
            "number for every row, also with missing values or with values from other rows."
        )
    return predictions
