"""The generic engine behind a column-wise pipeline: it encodes once and swaps encoded columns."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from paribus.data.dataset import Table
from paribus.data.precision import agree
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints, Scale
from paribus.engines.contract import Sweep
from paribus.engines.encoded_rows import encoded_points
from paribus.engines.generic.engine import GenericEngine
from paribus.models.adapting import adapt
from paribus.models.inputs import Inputs
from paribus.models.pipelines.columnwise import confirm, owners
from paribus.models.pipelines.encodings import DtypeMattersError, PipelineEncoding, cells_per_row
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Encoding, Unsupported
from paribus.models.wrappers.steps import call_behind, transform

_MAX_SPARSE_WIDENING = 16
"""Past this many columns per stored entry, dense copies cost more than encoding again."""


class EncodedEngine(GenericEngine):
    def __init__(
        self,
        predictor: Predictor,
        schema: Schema,
        encoding: Encoding,
        rest: Predictor,
        form: Schema,
    ) -> None:
        """`rest` is the model after the steps in `encoding`, and `form` the table that it takes."""
        super().__init__(predictor, schema)
        self._encoding, self._rest, self._form = encoding, rest, form

    @property
    def owner(self) -> Ints:
        return self._encoding.owner

    def encode(self, rows: Floats) -> Floats:
        return self._encoding(self.schema, rows)

    def call(self, encoded: Floats, scale: Scale) -> Floats:
        return self._rest.predict(self._form.write(encoded), scale)

    def points(self, sweeps: Sequence[Sweep], row: Floats) -> list[Floats]:
        new = [sweep for sweep in sweeps if sweep not in self._points]
        self._points.update(
            zip(new, encoded_points(new, row, self.encode, self.owner), strict=True)
        )
        return [self._points[sweep] for sweep in sweeps]

    @cached_property
    def _points(self) -> WeakKeyDictionary[Sweep, Floats]:
        """Every block meets the same sweeps, and a pipeline is slow to encode them."""
        return WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_points"}


def encode_once(predictor: Predictor, check_rows: Table) -> EncodedEngine:
    """The engine for a model's leading column-wise steps, or `Unsupported`."""
    steps, last = predictor.description.steps, predictor.description.estimator
    schema = check_rows.schema
    count, owner = _leading_steps(steps, schema)
    table = transform(steps[:count], schema.write(check_rows.rows()))
    width, stored = table.shape[1], cells_per_row(table)
    if sparse.issparse(table) and (width > _MAX_SPARSE_WIDENING * stored or not table.data.all()):
        raise Unsupported("the encoded table is best left sparse")
    form = Schema.of(table)
    if any(column.kind != "numeric" and column.levels != (False, True) for column in form.columns):
        raise Unsupported("the encoded table holds more than numbers and flags")
    every = np.arange(width)
    owner = np.broadcast_to(owner, width).copy()
    encoding = PipelineEncoding(
        Inputs(), owner, every, steps[:count], every, stored, check_rows.rows()
    )
    confirm(encoding, check_rows)
    _try_fractions(encoding, check_rows)
    engine = EncodedEngine(predictor, schema, encoding, _rest(steps[count:], last, table), form)
    _verify(engine, check_rows)
    return engine


def _leading_steps(steps: Sequence[Any], schema: Schema) -> tuple[int, Ints]:
    for count in range(len(steps), 0, -1):
        try:
            return count, owners(steps[:count], schema)
        except Unsupported:
            continue
    raise Unsupported("no leading step acts column by column")


def _try_fractions(encoding: Encoding, check_rows: Table) -> None:
    """Raise if floats in an integer column change other cells: those could not be reused."""
    is_integer = np.array([column.is_integer for column in check_rows.schema.columns])
    if not is_integer.any():
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            encoding(check_rows.schema, check_rows.rows(slice(1)) + is_integer / 2)
    except DtypeMattersError:
        raise
    except Exception:  # a step that refuses fractions will tell the user who passes one
        return


def _rest(steps: Sequence[Any], last: Any, table: Any) -> Predictor:
    alone = adapt(last, transform(steps, table), None)
    score = alone.score and partial(call_behind, steps, alone.score)
    return replace(alone, respond=partial(call_behind, steps, alone.respond), score=score)


def _verify(engine: EncodedEngine, check_rows: Table) -> None:
    rows, predictor = check_rows.rows(), engine.predictor
    scales: tuple[Scale, ...] = ("response", "raw") if predictor.link else ("response",)
    for scale in scales:
        expected = predictor.predict(check_rows.schema.write(rows), scale)
        # Sums may be taken in another order, as the encoded table has another memory layout.
        if not agree(expected, engine.predict(rows, scale), share_of_range=0):
            raise Unsupported("encoding once changes the predictions")
