"""The engine of a composed model: each member answers on its own engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from paribus.data.precision import TIE_DECIMALS
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.contract import (
    Covers,
    Engine,
    Formula,
    Member,
    Splits,
    Sums,
    Sweep,
    group_of_feature,
)
from paribus.models.predictor import Predictor


class DelegatingEngine(Engine):
    """What holds for any engine that has members."""

    def __init__(self, predictor: Predictor, schema: Schema, engines: Sequence[Engine]) -> None:
        super().__init__(predictor, schema)
        self.members = tuple(dict.fromkeys(engines))
        self.name = "tree" if any(each.name == "tree" for each in engines) else "generic"

    @property
    def calls_model(self) -> bool:
        return any(each.calls_model for each in self.members)

    @property
    def has_own_threads(self) -> bool:
        return any(each.has_own_threads for each in self.members)

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        """Every member encodes every block, so blocks are as large as memory allows."""
        held = held or per_row
        return min(each.block_rows(held, held * len(self.members)) for each in self.members)

    def splits(self) -> Splits | None:
        known = [splits for each in self.members if (splits := each.splits())]
        if len(known) < len(self.members):
            return None
        used = np.asarray(np.any([each.used_features for each in known], axis=0))

        def may_jump(row: Floats, sweep: Sweep) -> Ints:
            widths = (each.schema.width for each in self.members)
            found = [s.may_jump(row[:width], sweep) for s, width in zip(known, widths, strict=True)]
            return np.asarray(np.sum(found, axis=0))

        return Splits(used, may_jump)

    def by_model(self) -> Engine:
        if not self.schema.carried:
            return super().by_model()
        return self.with_engines(lambda each: each.by_model())

    def with_engines(self, change: Callable[[Engine], Engine]) -> Self:
        """This engine, with another in the place of each member's."""
        other = copy(self)
        other.members = tuple(map(change, self.members))
        return other

    def with_schema(self, schema: Schema) -> Self:
        wider = self.with_engines(lambda e: e.with_schema(schema.carrying(e.schema.carried)))
        wider.schema = schema
        return wider


class CompositeEngine(DelegatingEngine):
    def __init__(
        self, predictor: Predictor, schema: Schema, formulas: Mapping[Scale, Formula]
    ) -> None:
        """Without a formula for the raw scale, that is the response."""
        engines = [member.engine for each in formulas.values() for member in each.members]
        super().__init__(predictor, schema, engines)
        self._formulas = formulas

    def formula(self, scale: Scale) -> Formula:
        return self._formulas.get(scale) or self._formulas["response"]

    def with_engines(self, change: Callable[[Engine], Engine]) -> Self:
        other = super().with_engines(change)
        engines = dict(zip(self.members, other.members, strict=True))
        other._formulas = {
            scale: replace(each, members=tuple(Member(engines[e], s) for e, s in each.members))
            for scale, each in self._formulas.items()
        }
        return other

    def predict(self, rows: Floats, scale: Scale) -> Floats:
        formula = self.formula(scale)
        outputs = (each.engine.predict(each.own(rows), each.scale) for each in formula.members)
        return self._with_ties(formula(outputs, self.carried(rows)), scale)

    def curves(self, rows: Floats, sweeps: Sequence[Sweep], scale: Scale) -> Iterator[Floats]:
        formula, carried = self.formula(scale), self.carried(rows)[:, None]
        found = [each.engine.curves(each.own(rows), sweeps, each.scale) for each in formula.members]
        return (formula(outputs, carried) for outputs in zip(*found, strict=True))

    def swapped(
        self, rows: Floats, donors: Sequence[Floats], groups: Groups, scale: Scale
    ) -> Iterator[Floats]:
        formula, carried = self.formula(scale), self.carried(rows)
        found = [
            each.engine.swapped(each.own(rows), list(map(each.own, donors)), groups, each.scale)
            for each in formula.members
        ]
        return (self._with_ties(formula(each, carried), scale) for each in zip(*found, strict=True))

    def coalitions(
        self,
        rows: Floats,
        donors: Floats,
        pairs: Ints,
        present: Bools,
        groups: Groups,
        scale: Scale,
    ) -> Floats:
        def ask(member: Member) -> Floats:
            own, kept = member.engine.own_groups(groups)
            marks = present if len(kept) == len(groups) else present[:, kept]
            tables = member.own(rows), member.own(donors)
            return member.engine.coalitions(*tables, pairs, marks, own, member.scale)

        formula = self.formula(scale)
        carried = self.carried(rows)[pairs[:, 0]]
        player = self.carried(group_of_feature(groups, self.schema.width))
        if (player >= 0).any():
            stays = present[:, player] | (player < 0)
            carried = np.where(stays, carried, self.carried(donors)[pairs[:, 1]])
        return self._with_ties(formula(map(ask, formula.members), carried), scale)

    def carried(self, rows: Any) -> Any:
        return rows[..., len(self.schema.columns) :]

    def resolution(self, scale: Scale) -> float:
        is_probability = self.predictor.units_of(scale) == "probability"
        return 10.0**-TIE_DECIMALS if is_probability else 0.0

    def _with_ties(self, values: Floats, scale: Scale) -> Floats:
        """As on the tree engine: losses that rank rows must not rank them by their last bits."""
        return values.round(TIE_DECIMALS) if self.resolution(scale) else values

    def sums(self, scale: Scale) -> Sums:
        formula, by_curves = self.formula(scale), super().sums(scale)
        if not formula.is_sum:
            return by_curves
        parts = [engine.sums(own) for engine, own in formula.members]

        def add_up(rows: Floats, weights: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
            if not (total := weights.sum()):
                return by_curves.of(rows, weights, sweeps)
            both = zip(formula.members, parts, strict=True)
            found = [part.of(member.own(rows), weights, sweeps) for member, part in both]
            carried = weights @ self.carried(rows) / total
            return [
                total * formula((each / total for each in sums), carried)
                for sums in zip(*found, strict=True)
            ]

        return Sums(add_up, common_block_rows(parts))

    def covers(self, scale: Scale) -> Covers | None:
        formula = self.formula(scale)
        if not formula.is_sum or formula.offset_weights is not None:
            return None
        known = [(m, covers) for m in formula.members if (covers := m.engine.covers(m.scale))]

        def curves(row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
            found = [covers.curves(member.own(row), sweeps) for member, covers in known]
            return [formula(each, self.carried(row)) for each in zip(*found, strict=True)]

        return Covers(curves) if len(known) == len(formula.members) else None


def common_block_rows(parts: Sequence[Sums]) -> int | None:
    """The `block_rows` of sums that are made of these."""
    return min(each.block_rows or 0 for each in parts) or None
