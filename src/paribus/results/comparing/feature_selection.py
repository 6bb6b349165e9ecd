"""The result of `select_features`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.types import Floats, Ints, Name
from paribus.results.base import Axes, Colour, OptionalAxes, Result
from paribus.results.tables import objects, one_type


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FeatureSelection(Result):
    """The cross-validated loss as features are dropped, and the set to keep.

    Attributes
    ----------
    selected : tuple
        The columns of the smallest set within one standard error of the lowest loss.
    size : int
        The number of features and groups in that set.
    sizes : ndarray of shape (steps,)
        The sizes tried, from all features down to one.
    sets : tuple of tuples
        The features and groups left at each size.
    losses, std_error : ndarray of shape (steps,)
        The mean over the folds, and its standard error. Each fold drops features in its own order.
    fold_losses : ndarray of shape (steps, folds)
        The loss in each fold.
    measure : str
        The name of the loss.
    """

    selected: tuple[Name, ...]
    size: int
    sizes: Ints
    sets: tuple[tuple[Name, ...], ...]
    losses: Floats
    std_error: Floats
    fold_losses: Floats
    measure: str
    _total: int

    def to_frame(self) -> pd.DataFrame:
        """The selected set, then the others from large to small.

        The columns are `n_features`, `loss`, `std_error`, `selected` and `features`.
        """
        names = dict(zip(self.sets[0], one_type(objects(self.sets[0])).tolist(), strict=True))
        frame = pd.DataFrame(
            {
                "n_features": self.sizes,
                "loss": self.losses,
                "std_error": self.std_error,
                "selected": self.sizes == self.size,
                "features": objects(tuple(map(names.get, kept)) for kept in self.sets),
            }
        )
        return frame.sort_values("selected", ascending=False, kind="stable", ignore_index=True)

    def plot(self, ax: OptionalAxes = None, *, color: Colour = None) -> Axes:
        """Draw the loss against the number of features, and mark the selected set."""
        from paribus.plots.improving import plot_selection

        pick = int(np.argmax(self.sizes == self.size))
        curve = self.sizes, self.losses, self.std_error
        return plot_selection(ax, *curve, pick, self.sets[pick], self.measure, color)

    def _title(self) -> str:
        return "Feature selection"

    def _heading(self) -> str:
        sample = f"a sample of {self.n_rows:,} of " * (self.n_rows < self._total)
        facts = f"{self.measure}; {self.fold_losses.shape[1]} folds; {sample}{self._total:,} rows"
        keep = f"Keep {self.size:,} of {self.sizes[0]:,}: {preview(self.selected, 20)}"
        return f"{self._title()} ({facts})\n{keep}"

    def _preview(self) -> pd.DataFrame:
        return self.to_frame().drop(columns="features")
