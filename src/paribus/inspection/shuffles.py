"""The shuffles that scikit-learn draws from a seed, and tables with one column shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils.random import sample_without_replacement

from paribus.data.table.reading import Source
from paribus.data.types import Ints


@dataclass(frozen=True)
class Shuffles:
    """Every feature gets the same rows and the same shuffles."""

    seed: int
    n_rows: int
    n_kept: int
    n_repeats: int

    def kept(self) -> Ints | None:
        """The rows to score, or None for all."""
        return self._start()[1]

    def orders(self) -> Iterator[Ints]:
        """For each repeat, which of the kept rows gives its value to each."""
        random = self._start()[0]
        step = np.arange(self.n_kept)
        order = step.copy()
        for _ in range(self.n_repeats):
            # Neither the step nor the column is put back between repeats: both accumulate.
            random.shuffle(step)
            order = order[step]
            yield order

    def _start(self) -> tuple[np.random.RandomState, Ints | None]:
        random = np.random.RandomState(self.seed)
        if self.n_kept == self.n_rows:
            return random, None
        return random, sample_without_replacement(self.n_rows, self.n_kept, random_state=random)


def shuffled_tables(source: Source, feature: int, shuffles: Shuffles) -> Iterator[Any]:
    """For each repeat, a new table in the user's container."""
    table = source.native
    for order in shuffles.orders():
        if source.library == "sparse":
            parts = [table[:, :feature], table[:, [feature]][order], table[:, feature + 1 :]]
            yield sparse.hstack(parts, format="csr")
        elif source.library == "numpy":
            array = table.copy()
            array[:, feature] = table[order, feature]
            yield array
        elif source.library == "pandas":
            frame = table.copy()
            frame.isetitem(feature, table.iloc[order, feature].set_axis(table.index))
            yield frame
        else:
            columnar = nw.from_native(table, eager_only=True)
            yield columnar.with_columns(columnar[:, feature][order]).to_native()
