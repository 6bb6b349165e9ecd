"""The five calls that every engine answers, and the abilities that it may have."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract.abilities import Covers, ExactShapley, Splits, Sums, Sweep, Walker
from paribus.models.predictor import Predictor

if TYPE_CHECKING:
    from paribus.engines.contract.formula import Formula


class Engine(ABC):
    name: Literal["generic", "tree"]
    """What users are told. Nothing branches on it."""
    members: tuple["Engine", ...] = ()
    """The engines of the models that this one is made of."""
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
        """Whether a model's own code runs on every changed row, which is slower than a kernel."""
        return True

    @property
    def reads_trees(self) -> bool:
        """Whether kernels make some of the predictions."""
        return not self.calls_model or any(each.reads_trees for each in self.members)

    @property
    def has_own_threads(self) -> bool:
        """Whether those calls start threads that `threadpoolctl` cannot hold back."""
        return self.calls_model and self.predictor.has_own_threads

    def with_schema(self, schema: Schema) -> Self:
        """This engine, for rows that may have more levels than X."""
        wider = copy(self)
        wider.schema = schema
        return wider

    def resolution(self, scale: Scale) -> float:
        """The step to which `predict`, `swapped` and `coalitions` round, if they do."""
        return 0.0

    # The required calls.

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

    # The abilities. Each is None where the engine lacks it, except that all can sum curves.

    def sums(self, scale: Scale) -> Sums:
        return Sums(partial(self._sums_of_curves, scale))

    def _sums_of_curves(
        self, scale: Scale, rows: Floats, weights: Floats, sweeps: Sequence[Sweep]
    ) -> list[Floats]:
        return [np.einsum("n,ngk->gk", weights, each) for each in self.curves(rows, sweeps, scale)]

    def splits(self) -> Splits | None:
        """None where the prediction may change anywhere."""
        return None

    def covers(self, scale: Scale) -> Covers | None:
        """None unless `scale` is a sum of leaves that know how much training data each saw."""
        return None

    def shapley(self, scale: Scale) -> ExactShapley | None:
        """A faster way to exact Shapley values than enumeration."""
        return None

    def walker(self, groups: Groups, scale: Scale) -> Walker | None:
        """A faster way than `coalitions` to predict while groups change one by one."""
        return None

    # The parts of a composed model.

    def formula(self, scale: Scale) -> "Formula | None":
        """How the predictions follow from those of `members`, where all of them see every row."""
        return None

    @property
    def folds(self) -> tuple["Engine", ...]:
        """Of cross-validated models, each one's engine. A row's last number is its fold."""
        return ()

    def by_fold(self, rows: Floats) -> list[tuple["Engine", Ints]]:
        """Each of `folds` that has some of these rows, with their positions."""
        folds = rows[:, -1].astype(np.intp)
        return [(self.folds[fold], np.flatnonzero(folds == fold)) for fold in np.unique(folds)]

    def leaves(self) -> list["Engine"]:
        """The engines that do the work, at any depth."""
        return [leaf for member in self.members for leaf in member.leaves()] or [self]

    def by_model(self) -> "Engine":
        """An engine whose predictions come from calls of the user's model itself."""
        from paribus.engines.generic.engine import GenericEngine

        return GenericEngine(self.predictor, self.schema)

    def own_groups(self, groups: Groups) -> tuple[Groups, list[int]]:
        """The groups without the carried columns that it lacks, and where those left were."""
        narrowed = [tuple(j for j in group if j < self.schema.width) for group in groups]
        kept = [place for place, group in enumerate(narrowed) if group]
        return [narrowed[place] for place in kept], kept


def group_of_feature(groups: Groups, n_features: int) -> Ints:
    """For each feature, the position of its group, or -1."""
    group = np.full(n_features, -1)
    for position, members in enumerate(groups):
        group[list(members)] = position
    return group


def used_features(engine: Engine) -> Bools:
    """`(p,)`: False where a feature is known to change no prediction."""
    splits = engine.splits()
    return splits.used_features if splits else np.ones(len(engine.schema.columns), np.bool_)
