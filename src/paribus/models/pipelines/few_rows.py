"""A shorter way through a `ColumnTransformer` for the few rows that a service asks about.

Its cost is then by the branch, not by the row, and encoders of categories are the slowest branches.
Their columns depend on one label each, so they are remembered, and only the other branches run.
"""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats
from paribus.models.libraries import is_a
from paribus.models.pipelines.encodings import PipelineEncoding
from paribus.models.tree_model import Encoding

_FEW_ROWS = 16
_REMEMBERED_CELLS = 2**20


def for_few_rows(encoding: Encoding, schema: Schema) -> Encoding:
    """An encoding with the same columns, which is quicker for a few rows if that can be had."""
    if not (isinstance(encoding, PipelineEncoding) and len(encoding.steps) == 1):
        return encoding
    (step,) = encoding.steps
    if not is_a(step, "ColumnTransformer"):
        return encoding
    needs_sparse = step.sparse_output_ and encoding.inputs.absent_is_missing
    return encoding if needs_sparse else _FewRows(encoding, schema)


@dataclass(frozen=True, eq=False)
class _FewRows:
    whole: PipelineEncoding
    schema: Schema
    known: dict[tuple[int, Any], Floats] = field(default_factory=dict)
    """By feature and label: its columns among those skipped."""

    @property
    def owner(self) -> Any:
        return self.whole.owner

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what it has remembered."""
        return type(self), (self.whole, self.schema)

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        if len(rows) > _FEW_ROWS or self._shortcut is None:
            return self.whole(schema, rows)
        try:
            return self._assembled(*self._shortcut, schema, rows)
        except KeyError:  # a label that it meets for the first time
            return self._learned(self._shortcut[0], schema, rows)

    @cached_property
    def _shortcut(self) -> tuple[Bools, PipelineEncoding] | None:
        """The columns skipped and the encoding of the others, if they reproduce the check rows."""
        rows, (skipped, rest) = self.whole.check_rows[:_FEW_ROWS], _pruned(self.whole, self.schema)
        if not skipped.any():
            return None
        try:
            expected = self._learned(skipped, self.schema, self.whole.check_rows)[:_FEW_ROWS]
            found = self._assembled(skipped, rest, self.schema, rows)
        except Exception:  # only a shortcut is lost
            return None
        return (skipped, rest) if np.array_equal(found, expected, equal_nan=True) else None

    def _assembled(
        self, skipped: Bools, rest: PipelineEncoding, schema: Schema, rows: Floats
    ) -> Floats:
        encoded = np.empty((len(rows), len(skipped)))
        for j, columns, labels in self._labels(skipped, schema, rows):
            encoded[:, columns] = [self.known[j, label] for label in labels]
        if not skipped.all():
            encoded[:, ~skipped] = rest(schema, rows)
        return encoded

    def _learned(self, skipped: Bools, schema: Schema, rows: Floats) -> Floats:
        encoded = self.whole(schema, rows)
        if len(self.known) * skipped.sum() < _REMEMBERED_CELLS:
            for j, columns, labels in self._labels(skipped, schema, rows):
                by_label = dict(zip(labels, encoded[:, columns], strict=True))
                self.known.update({(j, label): cells.copy() for label, cells in by_label.items()})
        return encoded

    def _labels(self, skipped: Bools, schema: Schema, rows: Floats) -> list[tuple[int, Bools, Any]]:
        """Each feature behind skipped columns, with these, and the labels that the rows have."""
        return [
            (j, skipped & (self.owner == j), schema.columns[j].to_values(rows[:, j]))
            for j in np.unique(self.owner[skipped]).tolist()
        ]


def _pruned(whole: PipelineEncoding, schema: Schema) -> tuple[Bools, PipelineEncoding]:
    """The columns of the branches that only give columns of categories, and the way to the rest."""
    step = copy(whole.steps[0])
    is_labelled = np.array([column.is_categorical for column in schema.columns])[whole.owner]
    is_kept = np.ones(max(place.stop for place in step.output_indices_.values()), np.bool_)
    step.sparse_output_, step.transformers_ = False, list(step.transformers_)
    for i, (name, _, columns) in enumerate(step.transformers_):
        place = step.output_indices_[name]
        if is_labelled[(place.start <= whole.taken) & (whole.taken < place.stop)].all():
            step.transformers_[i], is_kept[place] = (name, "drop", columns), False
    kept = is_kept[whole.taken]
    rest = replace(
        whole,
        steps=(step,),
        owner=whole.owner[kept],
        positions=whole.positions[kept],
        width=int(is_kept.sum()),
        taken=(np.cumsum(is_kept) - 1)[whole.taken[kept]],
    )
    return ~kept, rest
