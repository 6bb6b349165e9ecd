"""What some engines can do beyond the required calls: short cuts, and facts about the model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from paribus.data.dataset import Dataset
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints


@dataclass(frozen=True, eq=False)
class Sweep:
    """Values that some features take together, in every row."""

    features: tuple[int, ...]
    points: Floats
    """`(G, len(features))`."""


@dataclass(frozen=True)
class Sums:
    """Weighted sums of the rows' curves."""

    of: Callable[[Floats, Floats, Sequence[Sweep]], list[Floats]]
    """From rows, their weights and sweeps to `(G, k)` for each sweep."""
    block_rows: int | None = None
    """The rows to give it at once, if it costs much less than the curves and takes any number."""

    @property
    def are_fast(self) -> bool:
        return self.block_rows is not None


@dataclass(frozen=True)
class Splits:
    """What a model's splits tell of where its prediction can change."""

    used_features: Bools
    """`(p,)`: False where a feature changes no prediction."""
    may_jump: Callable[[Floats, Sweep], Ints]
    """`(G - 1,)`: at how many places, at most, a prediction can jump between each point and the
    next. Where that is not known, a change counts as 2.

    It takes any one row of X, `(p,)`, to stand in the other columns while the points are encoded.
    """


@dataclass(frozen=True)
class Covers:
    """Averages over the training data, from how much of it reached each leaf."""

    curves: Callable[[Floats, Sequence[Sweep]], list[Floats]]
    """From any one row of X, and sweeps, to `(G, k)` for each sweep."""
    shapley: "Callable[[], ExactShapley] | None" = None
    """Shapley values against that data. A composed model leaves them to its members."""


class Solver(Protocol):
    """Exact Shapley values of one game, ready for any block of rows. Picklable."""

    @property
    def block_rows(self) -> int: ...

    @property
    def base(self) -> Floats:
        """`(k,)`: the value of the empty coalition."""

    def __call__(self, rows: Floats, schema: Schema) -> tuple[Floats, Floats]:
        """`(n, g, k)` values, or `(n, g, g, k)` if made for pairs, and `(n, k)` predictions.

        The rows' schema may have more levels than the background's.
        """


class Sampler(Protocol):
    """Estimates of Shapley values, for which each tree draws its own background rows. Picklable."""

    @property
    def n_trees(self) -> int: ...

    def __call__(self, rows: Floats, schema: Schema, per_tree: int) -> Floats:
        """`(n, 2, batches, g, k)`: two estimates, each a sum of batches. All are independent.

        A row's draws depend on its content alone. The two estimates share the `per_tree` draws.
        """


class ExactShapley(Protocol):
    """Shapley values from a model's structure. `groups` are the players, and cover X."""

    def seconds(self, groups: Groups, n_rows: int, n_background: int | None, pairs: bool) -> float:
        """A rough cost on one core, from counts alone. No background means training covers."""

    def summarise(self, groups: Groups, rows: Floats, weights: Floats) -> Any:
        """What a solver needs of a block of background rows. Summaries merge with `+`."""

    def solver(self, groups: Groups, summary: Any | None, n_rows: int, pairs: bool) -> Solver:
        """A solver tuned for about `n_rows` rows. No summary means training covers."""

    def small_solver(self, groups: Groups, background: Dataset, n_rows: int) -> Solver | None:
        """One that needs no summary, if the job is so small that making one would not pay."""

    def from_counts(self, groups: Groups) -> "ExactShapley | None":
        """The same, with summaries and solvers that keep no rows; None if it needs some."""

    def sampling_seconds(self, groups: Groups, n_rows: int, n_background: int, draws: int) -> float:
        """The rough cost of a `Sampler` with so many draws per tree; infinite if it is needless."""

    def sampler(self, groups: Groups, rows: Floats, shares: Floats, seed: int) -> Sampler:
        """For a background in which neighbouring rows are alike, and whose shares sum to 1."""


class Walker(Protocol):
    """Predictions while the groups of a row change one by one."""

    @property
    def seconds(self) -> float:
        """A rough cost of one prediction on one core."""

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        """`(t, 2g + 1, k)`: the predictions on walks there and back, before and after each step.

        Walk i starts as `donors[pairs[i, 1]]`. The groups take the values of `rows[pairs[i, 0]]`
        in the order `orders[i]`, and then go back to the donor's in that same order.
        """
