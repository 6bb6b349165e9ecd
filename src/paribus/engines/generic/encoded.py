"""A pipeline whose first steps act column by column: it encodes once and swaps encoded columns."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.precision import agree
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import Engine, Sweep
from paribus.engines.encoded_rows import encoded_points
from paribus.engines.generic.engine import GenericEngine
from paribus.models.adapting import adapt
from paribus.models.inputs import Inputs
from paribus.models.libraries.sklearn.steps import owners
from paribus.models.pipelines.columnwise import confirm
from paribus.models.pipelines.encodings import DtypeMattersError, PipelineEncoding, cells_per_row
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Encoding, Unsupported
from paribus.models.wrappers.steps import call_behind, transform

_MAX_SPARSE_WIDENING = 16
"""Past this many columns per stored entry, dense copies cost more than encoding again."""


class EncodedEngine(Engine):
    """It puts each question to `rest`, the engine of the model after the steps in `encoding`."""

    def __init__(
        self, predictor: Predictor, schema: Schema, encoding: Encoding, rest: Engine
    ) -> None:
        super().__init__(predictor, schema)
        self.encoding, self.rest, self.name = encoding, rest, rest.name

    @property
    def reads_trees(self) -> bool:
        return self.rest.reads_trees

    @property
    def has_own_threads(self) -> bool:
        return self.rest.has_own_threads

    def resolution(self, scale: Scale) -> float:
        return self.rest.resolution(scale)

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        return self.rest.block_rows(per_row, held)

    def encode(self, rows: Floats) -> Floats:
        return self.encoding(self.schema, rows)

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        size = max(1, BLOCK_CELLS // self.rest.schema.width)
        blocks = (self.encode(rows[start : start + size]) for start in range(0, len(rows), size))
        parts = [self.rest.predict(block, scale) for block in blocks]
        return np.concatenate([np.empty((0, self.n_outputs)), *parts])

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        new = [sweep for sweep in sweeps if sweep not in self._sweeps]
        points = encoded_points(new, rows[0], self.encode, self.encoding.owner)
        columns = self._columns([sweep.features for sweep in new])
        self._sweeps.update(zip(new, map(Sweep, columns, points), strict=True))
        return self.rest.curves(self.encode(rows), [self._sweeps[each] for each in sweeps], scale)

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        own, *others = map(self.encode, [rows, *donors])
        return self.rest.swapped(own, others, self._columns(groups), scale)

    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        own, others = self.encode(rows), self.encode(donors)
        return self.rest.coalitions(own, others, pairs, present, self._columns(groups), scale)

    def _columns(self, groups: Groups) -> Groups:
        return [tuple(np.isin(self.encoding.owner, each).nonzero()[0].tolist()) for each in groups]

    @cached_property
    def _sweeps(self) -> WeakKeyDictionary[Sweep, Sweep]:
        """Every block meets the same sweeps, and a pipeline is slow to encode them."""
        return WeakKeyDictionary()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sweeps"}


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
        Inputs(), owner, every, steps[:count], every, width, stored, check_rows.rows()
    )
    confirm(encoding, check_rows)
    _try_fractions(encoding, check_rows)
    rest = GenericEngine(_rest(steps[count:], last, table), form)
    engine = EncodedEngine(predictor, schema, encoding, rest)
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


def _rest(steps: tuple[Any, ...], last: Any, table: Any) -> Predictor:
    alone = adapt(last, transform(steps, table), None).described_with(steps=steps)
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
