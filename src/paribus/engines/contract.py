"""What methods may ask of an engine. Engines differ in speed, never in the answer.

All rows are `(n, schema.width)` matrices of numbers (see `paribus.data.column`), and k is the
number of outputs. Engines hold no state that a call changes, so threads can share them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.models.predictor import Predictor


@dataclass(frozen=True, eq=False)
class Sweep:
    """Values that some features take together, in every row."""

    features: tuple[int, ...]
    points: Floats
    """`(G, len(features))`."""


class Solver(Protocol):
    """Exact Shapley values of one game, ready for any block of rows. Picklable."""

    @property
    def block_rows(self) -> int: ...

    @property
    def base(self) -> Floats:
        """`(k,)`: the value of the empty coalition."""

    def __call__(self, rows: Floats) -> Floats:
        """`(n, g, k)` values, or `(n, g, g, k)` if made for pairs."""

    def with_predictions(self, rows: Floats) -> tuple[Floats, Floats]:
        """The values, and the `(n, k)` predictions, from one encoding of the rows."""


class ExactShapley(Protocol):
    """Shapley values from a model's structure. `groups` are the players, and cover X."""

    def seconds(self, groups: Groups, n_rows: int, n_background: int | None, pairs: bool) -> float:
        """A rough cost on one core, from counts alone. No background means training covers."""

    def summarise(self, groups: Groups, rows: Floats, weights: Floats) -> Any:
        """What a solver needs of a block of background rows. Summaries merge with `+`."""

    def solver(self, groups: Groups, summary: Any | None, n_rows: int, pairs: bool) -> Solver:
        """A solver tuned for about `n_rows` rows. No summary means training covers."""

    def against(self, groups: Groups, rows: Floats, donors: Floats, picks: Ints) -> Floats:
        """`(n, t, g, k)`: row i's values against each lone background row `donors[picks[i, t]]`."""


class Walker(Protocol):
    """Predictions while the groups of a row change one by one."""

    @property
    def seconds(self) -> float:
        """A rough cost of one prediction on one core."""

    def __call__(self, rows: Floats, donors: Floats, pairs: Ints, orders: Ints) -> Floats:
        """`(t, 2g + 1, k)`: the predictions on round trips, before and after each step.

        Trip i starts as `donors[pairs[i, 1]]`. The groups take the values of `rows[pairs[i, 0]]`
        in the order `orders[i]`, and then go back to the donor's in that same order.
        """


class Engine(ABC):
    name: Literal["generic", "tree"]
    checks: tuple[Callable[[], None], ...] = ()
    """Calls that complain if a model is no longer the one that this engine was made for."""

    def __init__(self, predictor: Predictor, schema: Schema) -> None:
        self.predictor = predictor
        self.schema = schema

    @property
    def n_outputs(self) -> int:
        return len(self.predictor.outputs)

    @property
    def calls_model(self) -> bool:
        """Whether a model's own code makes some predictions, which is far slower than a kernel."""
        return self.name == "generic"

    @property
    def has_own_threads(self) -> bool:
        """Whether those calls start threads that `threadpoolctl` cannot hold back."""
        return self.calls_model and self.predictor.has_own_threads

    def with_schema(self, schema: Schema) -> Self:
        """This engine, for rows that may have more levels than X."""
        wider = copy(self)
        wider.schema = schema
        return wider

    @abstractmethod
    def block_rows(self, per_row: int, held: int | None = None) -> int:
        """The rows in one block of a job that needs `per_row` predictions of each.

        `held` is how many of those are in memory at once, if not all.
        """

    @abstractmethod
    def predict(self, rows: Floats, scale: Scale) -> Floats:
        """`(n, k)`."""

    @abstractmethod
    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        """For each sweep in turn, `(n, G, k)`: every row's prediction at every point."""

    @abstractmethod
    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        """For each group in turn, `(len(donors), n, k)`.

        Entry `[d, i]` predicts row i with the group's columns taken from `donors[d][i]`.
        Every column of a donor must hold values that the model accepts.
        """

    @abstractmethod
    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        """`(N, k)` predictions of mixed rows; `groups` cover every feature.

        Mixed row i takes the groups marked in `present[i]` from `rows[pairs[i, 0]]`, and the
        others from `donors[pairs[i, 1]]`. Carried columns that are in no group stay with the row.
        """

    def resolution(self, scale: Scale) -> float:
        """The step to which `predict`, `swapped` and `coalitions` round, if they do."""
        return 0.0

    def sums_are_fast(self, scale: Scale) -> bool:
        """Whether `curve_sums` can cost much less than `curves`, and takes any number of rows."""
        return False

    def sum_rows(self) -> int:
        """The rows to give `curve_sums` at once, where `sums_are_fast`."""
        return self.block_rows(1)

    def curve_sums(
        self, rows: Floats, weights: Floats, sweeps: Sequence[Sweep], scale: Scale
    ) -> list[Floats]:
        """For each sweep, `(G, k)`: the weighted sum of the rows' curves."""
        return [np.einsum("n,ngk->gk", weights, each) for each in self.curves(rows, sweeps, scale)]

    def has_covers(self, scale: Scale) -> bool:
        """Whether `scale` is a sum of leaves that know how much training data each saw."""
        return self.training_shapley(scale) is not None

    def training_shapley(self, scale: Scale) -> ExactShapley | None:
        """As `shapley`, for the game of the trees' training covers, if the model stores any."""
        return self.shapley(scale)

    def training_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
        """For each sweep, `(G, k)` on the raw scale, averaged by the trees' training covers.

        `row` is any one row of X, `(p,)`, to stand in the other columns while points are encoded.
        """
        raise ValueError("Only the tree engine knows the training covers of a model.")

    def used_features(self) -> Bools:
        """`(p,)`: False where a feature is known to change no prediction."""
        return np.ones(len(self.schema.columns), np.bool_)

    def may_jump(self, row: Floats, sweep: Sweep) -> Bools | None:
        """`(G - 1,)`: whether any row's prediction can differ between each point and the next.

        None where the model may change anywhere. `row` is as in `training_curves`.
        """
        return None

    def walker(self, groups: Groups, scale: Scale) -> Walker | None:
        """A faster way than `coalitions` to predict while groups change one by one, if any."""
        return None

    def shapley(self, scale: Scale) -> ExactShapley | None:
        """A faster way to exact Shapley values than enumeration, if there is one."""
        return None


def group_of_feature(groups: Groups, n_features: int) -> Ints:
    """For each feature, the position of its group, or -1."""
    group = np.full(n_features, -1)
    for position, members in enumerate(groups):
        group[list(members)] = position
    return group


def mixed_rows(
    own: Floats, others: Floats, pairs: Ints, present: Bools, groups: Groups, owner: Ints
) -> Callable[[slice], Floats]:
    """A builder of any part of the rows of `Engine.coalitions`, in encoded columns."""
    player = group_of_feature(groups, sum(map(len, groups)))[owner]
    is_one_each = np.array_equal(player, np.arange(len(groups)))
    own_bits, other_bits = (np.ascontiguousarray(each).view(np.uint64) for each in (own, others))

    def build(part: slice) -> Floats:
        # A choice by bits, since `np.where` would mispredict its branch for every other cell.
        mixed, changes = other_bits.take(pairs[part, 1], 0), own_bits.take(pairs[part, 0], 0)
        changes ^= mixed
        changes *= present[part] if is_one_each else present[part].take(player, axis=1)
        mixed ^= changes
        return mixed.view(np.float64)

    return build


def encoded_points(
    sweeps: Sequence[Sweep], row: Floats, encode: Callable[[Floats], Floats], owner: Ints
) -> list[Floats]:
    """Each sweep's points in the encoded columns that its features own, in ascending order.

    Sweeps of different features share their rows, and so one call of a pipeline.
    """
    found: dict[Sweep, Floats] = {}
    size = max(1, BLOCK_CELLS // max(len(row), len(owner)))
    for together in disjoint_runs(sweeps):
        parts: list[list[Floats]] = [[] for _ in together]
        owned = [np.isin(owner, sweep.features) for sweep in together]
        longest = max(1, *(len(sweep.points) for sweep in together))
        for start in range(0, longest, size):
            rows = np.tile(row, (min(size, longest - start), 1))
            pieces = [sweep.points[start : start + size] for sweep in together]
            for sweep, piece in zip(together, pieces, strict=True):
                rows[: len(piece), sweep.features] = piece
            encoded = encode(rows)
            for part, piece, columns in zip(parts, pieces, owned, strict=True):
                part.append(encoded[: len(piece), columns])
        found.update(zip(together, map(np.concatenate, parts), strict=True))
    return [found[sweep] for sweep in sweeps]


def disjoint_runs(sweeps: Sequence[Sweep]) -> Iterator[list[Sweep]]:
    """The sweeps in order, cut into runs within which no two share a feature."""
    run: list[Sweep] = []
    taken: set[int] = set()
    for sweep in sweeps:
        if taken.intersection(sweep.features):
            yield run
            run, taken = [], set()
        run.append(sweep)
        taken.update(sweep.features)
    if run:
        yield run
