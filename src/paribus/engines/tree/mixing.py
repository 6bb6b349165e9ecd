"""The engine for trees behind steps that mix columns, such as a ratio of two features or PCA.

A split then belongs to no one feature. So rows are changed as the generic engine changes them, the
user's own steps run on every changed row, and the kernels take it from there. Nothing is assumed
of a step but that it treats each row by itself.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from paribus.data.dataset import BLOCK_CELLS
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.engines.generic.engine import GenericEngine
from paribus.engines.threads import stop_if_abandoned
from paribus.engines.tree.pieces import slices
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Encoding

_LEAST_CHANGED_ROWS = 2**13
"""A smaller sweep is better stacked with others than given calls of the steps for itself."""


class MixingEngine(GenericEngine):
    name = "tree"
    reads_trees, has_own_threads = True, False

    def __init__(self, predictor: Predictor, schema: Schema, steps: Encoding, last: Engine) -> None:
        """`last` is the engine of the trees alone, whose features are the columns of `steps`."""
        super().__init__(predictor, schema)
        self._steps, self._last = steps, last

    @property
    def call_rows(self) -> int:
        return max(1, min(super().call_rows, BLOCK_CELLS // self._last.schema.width))

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        return min(self.call_rows, self._last.block_rows(per_row, held))

    def resolution(self, scale: Scale) -> float:
        return self._last.resolution(scale)

    def call(self, rows: Floats, scale: Scale) -> Floats:
        return self._last.predict(self._steps(self.schema, rows), scale)

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        own = self._steps(self.schema, rows)
        plain = {sweep: found for sweep in sweeps if (found := self._unmixed(sweep, rows, own))}
        slow = super().curves(rows, [each for each in sweeps if each not in plain], scale)
        if not plain:
            return slow
        quick = self._last.curves(own, [plain[each] for each in sweeps if each in plain], scale)
        return (next(quick if each in plain else slow) for each in sweeps)

    def _unmixed(self, sweep: Sweep, rows: Floats, own: Floats) -> Sweep | None:
        """As a sweep of the steps' columns, if each that moves takes the same values in all rows.

        That holds for a feature that the steps leave alone, and its curves cost far less.
        """
        if len(rows) * len(sweep.points) < _LEAST_CHANGED_ROWS:
            return None
        (moves, varies), points = np.zeros((2, own.shape[1]), np.bool_), []
        for some in slices(len(sweep.points), max(1, self.call_rows // len(rows))):
            stop_if_abandoned()
            changed = np.repeat(rows.T[:, None], len(sweep.points[some]), axis=1)
            changed[list(sweep.features)] = sweep.points[some].T[:, :, None]
            made = self._steps(self.schema, changed.reshape(len(changed), -1).T)
            bits = made.T.reshape(len(moves), -1, len(rows)).view(np.uint64)  # so NaN equals NaN
            moves |= (bits != own.T[:, None].view(np.uint64)).any(axis=(1, 2))
            varies |= (bits != bits[:, :, :1]).any(axis=(1, 2))
            if (moves & varies).any():
                return None
            points.append(made[:: len(rows)].copy())
        return Sweep(tuple(np.flatnonzero(moves).tolist()), np.concatenate(points)[:, moves])
