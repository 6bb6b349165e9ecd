"""A loss, whatever it was made from. Smaller is always better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.arguments.messages import Message, Y
from paribus.data.types import Array, Floats
from paribus.methods.losses.target import Target


@dataclass(frozen=True)
class Loss:
    """A loss on response-scale predictions, with y as the user gave it. Picklable."""

    name: str
    """For a label: "mean squared error", "1 − roc_auc"."""
    target: Target
    per_row: Callable[[Array, Floats], Floats] | None = None
    """From y and `(..., n, k)` predictions to `(..., n)` losses, if the loss is their mean."""
    whole: Callable[[Array, Floats, Floats | None], Any] | None = None
    """Otherwise, from y, `(n, k)` predictions and weights to one number."""
    is_size_free: bool = False
    """Whether `whole` is known to measure the same thing on any number of rows."""
    is_root: bool = False
    """Whether the loss is the square root of the mean of `per_row`."""
    divisor: Callable[[Array], Floats] | None = None
    """Where `per_row` is divided by a mean over y, each row's term of it, scaled to average 1."""
    is_implied: bool = False
    """Whether it follows from the model, as the default and "own" do, and was not named."""

    def of_mean(self, mean: Any) -> Any:
        """The loss, given the weighted mean of `per_row`."""
        return np.sqrt(np.maximum(mean, 0)) if self.is_root else mean

    def total(self, y: Array, predictions: Floats, weights: Floats | None = None) -> float:
        """The loss of `(n, k)` predictions."""
        if self.per_row is not None:
            return float(self.of_mean(np.average(self.per_row(y, predictions), weights=weights)))
        assert self.whole is not None
        return float(self.finite(self.whole(y, predictions, weights)))

    def finite(self, losses: Any) -> Any:
        if not np.isfinite(losses).all():
            raise ValueError(
                Message(
                    f"The loss ({self.name}) is NaN or infinite for some predictions. Choose a "
                    "loss that is defined for all the values of ",
                    Y,
                    " and all that the model can predict.",
                )
            )
        return losses
