"""The generic engine: it builds the changed rows and stacks them into few, large predict calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.engines.encoded_rows import mixed_rows
from paribus.engines.threads import stop_if_abandoned

CALL_ROWS = 2**15
"""Rows per predict call: enough to hide a pipeline's overhead, few enough to answer Ctrl-C."""

# glibc hands freed arrays back to the system until it has seen a larger one freed. The tables of
# each call would then be paged in anew, which took a third of the time behind quick models.
np.empty(30 * 2**20, np.uint8)


class _Copies(NamedTuple):
    """Changed copies of a block's rows, built only when their turn comes."""

    copies: int
    fill: Callable[[Floats, slice], None]
    """Writes some of the copies into a `(columns, copies, rows)` array."""
    widens: bool
    """Whether it turns an integer column into floats, which no other stack may see."""


class GenericEngine(Engine):
    name: Literal["generic", "tree"] = "generic"

    def call(self, rows: Floats, scale: Scale) -> Floats:
        return self.predictor.predict(self.schema.write(rows), scale)

    @property
    def call_rows(self) -> int:
        return max(1, min(CALL_ROWS, BLOCK_CELLS // len(self.schema.owner)))

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        # Some rows per block even in a huge job, or the work per block would outweigh the model's.
        floor = min(64, self.call_rows, BLOCK_CELLS // (max(1, held or per_row) * self.n_outputs))
        return max(1, floor, self.call_rows // max(1, per_row))

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        return self._in_calls(len(rows), lambda part: rows[part], scale)

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        def fill(sweep: Sweep, out: Floats, part: slice) -> None:
            out[:] = rows.T[:, None]
            out[list(sweep.features)] = sweep.points[part].T[:, :, None]

        stacks = (
            _Copies(
                len(sweep.points),
                partial(fill, sweep),
                bool(self.schema.widens(sweep.points, sweep.features).any()),
            )
            for sweep in sweeps
        )
        return (each.swapaxes(0, 1) for each in self._predict_stacks(stacks, len(rows), scale))

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        widened = np.any([self.schema.widens(donor) for donor in donors], axis=0)

        def fill(columns: list[int], out: Floats, part: slice) -> None:
            out[:] = rows.T[:, None]
            for copy, donor in enumerate(donors[part]):
                out[columns, copy] = donor.T[columns]

        stacks = (
            _Copies(len(donors), partial(fill, columns), bool(widened[columns].any()))
            for columns in map(list, groups)
        )
        return self._predict_stacks(stacks, len(rows), scale)

    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        mixed = mixed_rows(rows, donors, pairs, present, groups, np.arange(rows.shape[1]))
        return self._in_calls(len(pairs), mixed, scale)

    def _in_calls(self, n_rows: int, build: Callable[[slice], Floats], scale: Scale) -> Floats:
        out = np.empty((n_rows, self.n_outputs))
        size = self.call_rows
        for start in range(0, n_rows, size):
            stop_if_abandoned()
            part = slice(start, start + size)
            out[part] = self.call(build(part), scale)
        return out

    def _predict_stacks(
        self, stacks: Iterable[_Copies], n_rows: int, scale: Scale
    ) -> Iterator[Floats]:
        """For each stack, `(copies, rows, k)`. Small stacks share a call, large ones take many."""
        for widens, alike in groupby(stacks, lambda stack: stack.widens):
            for together in ([stack] for stack in alike) if widens else [alike]:
                yield from self._predict_together(together, n_rows, scale)

    def _predict_together(
        self, stacks: Iterable[_Copies], n_rows: int, scale: Scale
    ) -> Iterator[Floats]:
        capacity = max(1, self.call_rows // n_rows)
        buffer = np.empty((len(self.schema.columns), capacity, n_rows))
        waiting: list[Floats] = []  # the parts of results that the buffer's copies will fill
        complete: list[Floats] = []
        used = 0
        for stack in stacks:
            result = np.empty((stack.copies, n_rows, self.n_outputs))
            done = 0
            while done < stack.copies:
                count = min(stack.copies - done, capacity - used)
                stack.fill(buffer[:, used : used + count], slice(done, done + count))
                waiting.append(result[done : done + count])
                done, used = done + count, used + count
                if used == capacity:
                    self._deliver(buffer, waiting, scale)
                    yield from complete
                    waiting, complete, used = [], [], 0
            complete.append(result)
        if used:
            self._deliver(buffer[:, :used], waiting, scale)
        yield from complete

    def _deliver(self, copies: Floats, waiting: list[Floats], scale: Scale) -> None:
        stop_if_abandoned()
        n_columns, count, n_rows = copies.shape
        predictions = self.call(copies.reshape(n_columns, -1).T, scale).reshape(count, n_rows, -1)
        start = 0
        for part in waiting:
            part[:] = predictions[start : start + len(part)]
            start += len(part)
