"""The engine of cross-validated models: each row goes to the model that did not see it."""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.composite.engine import DelegatingEngine, common_block_rows
from paribus.engines.contract import Engine, Sums, Sweep


class FoldEngine(DelegatingEngine):
    """A row's last number is its fold: the position of its engine in `folds`."""

    @property
    def folds(self) -> tuple[Engine, ...]:
        return self.members

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        return min(each.block_rows(per_row, 2 * (held or per_row)) for each in self.members)

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        predictions = np.empty((len(rows), self.n_outputs))
        for engine, own in self.by_fold(rows):
            predictions[own] = engine.predict(rows[own, :-1], scale)
        return predictions

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        folds = self.by_fold(rows)
        found = [engine.curves(rows[own, :-1], sweeps, scale) for engine, own in folds]
        return _in_row_order(folds, found, axis=0)

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        folds = self.by_fold(rows)
        found = [
            engine.swapped(rows[own, :-1], [each[own, :-1] for each in donors], groups, scale)
            for engine, own in folds
        ]
        return _in_row_order(folds, found, axis=1)

    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        predictions = np.empty((len(pairs), self.n_outputs))
        for engine, own in self.by_fold(rows[pairs[:, 0], -1:]):
            predictions[own] = engine.coalitions(
                rows[:, :-1], donors[:, :-1], pairs[own], present[own], groups, scale
            )
        return predictions

    def resolution(self, scale: Scale) -> float:
        return max(each.resolution(scale) for each in self.members)

    def sums(self, scale: Scale) -> Sums:
        def add_up(rows: Floats, weights: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
            found = [
                engine.sums(scale).of(rows[own, :-1], weights[own], sweeps)
                for engine, own in self.by_fold(rows)
            ]
            return [np.sum(sums, axis=0) for sums in zip(*found, strict=True)]

        return Sums(add_up, common_block_rows([each.sums(scale) for each in self.members]))


def _in_row_order(
    folds: Sequence[tuple[Engine, Ints]], found: Sequence[Iterator[Floats]], axis: int
) -> Iterator[Floats]:
    places = np.argsort(np.concatenate([own for _, own in folds]))
    return (np.concatenate(parts, axis).take(places, axis) for parts in zip(*found, strict=True))
