"""The check that a model is still the one that was bound."""

import operator
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from paribus.data.dataset import Table
from paribus.data.precision import agree
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.models.libraries import describe_part, library_of
from paribus.models.predictor import Predictor
from paribus.models.wrappers.parts import is_estimator, working_parts

_WATCHED_ROWS = 32


class ModelWatch:
    """Notices that a model was refitted, by its predictions on a few check rows.

    The tree engine is too quick to afford those at every call. It asks the model only once some
    attribute in it has been assigned, which any fit does.
    """

    def __init__(self, engine: Engine, check_rows: Table, seen: tuple[Predictor, Floats]) -> None:
        """`seen` is the model as it was adapted, and its response on `check_rows`."""
        self._rows, self._schema = check_rows.rows().copy(), check_rows.schema
        self._predictor, self._expected = seen
        self._is_read = engine.reads_trees
        self._cutoff = self._predictor.description.cutoff()
        self._state = _Attributes(self._predictor.model) if self._is_read else None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_state": None}

    def check(self) -> None:
        """Raise if the model has changed."""
        is_untouched = self._state is not None and self._state.is_unchanged()
        is_moved = self._predictor.description.cutoff() != self._cutoff
        if is_moved or (not is_untouched and self._has_changed()):
            raise ValueError(
                "The model was refitted or changed after this Explainer was built. Build a new "
                "Explainer."
            )
        if self._is_read and not is_untouched:
            self._state = _Attributes(self._predictor.model)

    def _has_changed(self) -> bool:
        some = slice(None, None, max(1, len(self._rows) // _WATCHED_ROWS))
        try:
            if agree(self._expected[some], self._predict(self._rows[some])):
                return False
            now = self._predict(self._rows)
        except Exception as error:
            if self._state is not None:  # something in it was assigned
                return True
            error.add_note(
                "The model took these rows when the Explainer was built. Was it refitted?"
            )
            raise
        if agree(self._expected, now):
            return False
        # A model that is random, or looks across rows, cannot be judged. Binding has warned of it.
        parts = np.array_split(self._rows, min(2, len(self._rows)))
        return agree(now, np.concatenate([self._predict(part) for part in parts]))

    def _predict(self, rows: Floats) -> Floats:
        return self._predictor.predict(self._schema.write(rows), "response")


class _Attributes:
    """The objects that a model's parts hold, and the rounds of boosters, which grow in place."""

    def __init__(self, model: Any) -> None:
        parts = list(working_parts(model))
        self._holders = [part for part in parts if isinstance(part, list)]
        self._owners = [part for part in parts if is_estimator(part) and hasattr(part, "__dict__")]
        boosters = (part for part in self._owners if library_of(part) and not hasattr(part, "fit"))
        self._counters = [count for part in boosters if (count := describe_part(part).rounds)]
        self._held, self._rounds = list(self._values()), [count() for count in self._counters]

    def is_unchanged(self) -> bool:
        held = list(self._values())
        is_same = len(held) == len(self._held) and all(map(operator.is_, held, self._held))
        return is_same and self._rounds == [count() for count in self._counters]

    def _values(self) -> Iterator[Any]:
        return chain(*self._holders, *(vars(owner).values() for owner in self._owners))
