"""The `where` argument: a condition that every option must meet."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats
from paribus.engines.contract import used_features
from paribus.methods.counterfactuals.choices import Choices

_PROBED_ROWS = 512


@dataclass(frozen=True, eq=False)
class Where:
    function: Callable[[Any], Any]
    schema: Schema

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(
                "where must be a function from a table to one bool for each row, such as "
                f'lambda t: t["amount"] <= t["price"], not {self.function!r:.60}.'
            )

    def holds(self, rows: Floats) -> Bools:
        """A missing answer counts as False, as a comparison with NaN does."""
        if not len(rows):
            return np.zeros(0, np.bool_)
        answer = np.asarray(self.function(self.schema.write(rows)))
        if answer.dtype == object and answer.ndim == 1:
            answer = np.array(np.where(pd.isna(answer), False, answer).tolist())
        if answer.shape != (len(rows),) or answer.dtype != np.bool_:
            raise ValueError(
                f"where must give one bool for each row. For a table of {len(rows):,} rows it gave "
                f"{answer.dtype} values of shape {answer.shape}."
            )
        return answer

    def adapted(self, context: Context, choices: Sequence[Choices]) -> list[Choices]:
        """Denser for the features that it reads, and without those that nothing reads."""
        denser, is_used = [each.denser() for each in choices], used_features(context.engine)
        return [
            dense if is_read else each
            for each, dense, is_read in zip(
                choices, denser, self._reads(context, denser), strict=True
            )
            if is_read or is_used[list(each.columns)].any()
        ]

    def _reads(self, context: Context, choices: Sequence[Choices]) -> list[bool]:
        """For each feature, whether changing it altered the answer for some trial row.

        Half of those rows have random values in all features, to meet rare combinations too.
        """
        random, sample = context.random("where"), context.sample(_PROBED_ROWS // 2).rows()

        def changed(rows: Floats, some: Sequence[Choices]) -> Floats:
            rows = rows.copy()
            for each in some:
                rows[:, each.columns] = random.choice(each.points, len(rows))
            return rows

        sample = np.resize(sample, (_PROBED_ROWS // 2, sample.shape[1]))
        rows = np.concatenate([sample, changed(sample, choices)])
        before = self.holds(rows)
        return [bool((self.holds(changed(rows, [each])) != before).any()) for each in choices]
