"""The engine of a composed model: each member answers on its own engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from paribus.data.precision import TIE_DECIMALS
from paribus.data.schema import Schema
from paribus.data.types import Bools, Floats, Groups, Ints, Scale
from paribus.engines.composite.formula import Formula, Member
from paribus.engines.contract import Engine, Sweep, group_of_feature
from paribus.engines.generic.engine import GenericEngine
from paribus.models.predictor import Predictor


class DelegatingEngine(Engine):
    """What holds for any engine that has members."""

    def __init__(self, predictor: Predictor, schema: Schema, engines: Sequence[Engine]) -> None:
        super().__init__(predictor, schema)
        self.engines = tuple(dict.fromkeys(engines))
        self.name = "tree" if any(each.name == "tree" for each in engines) else "generic"

    @property
    def calls_model(self) -> bool:
        return any(each.calls_model for each in self.engines)

    @property
    def has_own_threads(self) -> bool:
        return any(each.has_own_threads for each in self.engines)

    def block_rows(self, per_row: int, held: int | None = None) -> int:
        """Every member encodes every block, so blocks are as large as memory allows."""
        held = held or per_row
        return min(each.block_rows(held, held * len(self.engines)) for each in self.engines)

    def sum_rows(self) -> int:
        return min(each.sum_rows() for each in self.engines)

    def used_features(self) -> Bools:
        return np.asarray(np.any([each.used_features() for each in self.engines], axis=0))

    def may_jump(self, row: Floats, sweep: Sweep) -> Bools | None:
        found = [each.may_jump(row[: each.schema.width], sweep) for each in self.engines]
        known = [each for each in found if each is not None]
        return np.asarray(np.any(known, axis=0)) if len(known) == len(found) else None

    def with_engines(self, change: Callable[[Engine], Engine]) -> Self:
        """This engine, with another in the place of each member's."""
        other = copy(self)
        other.engines = tuple(map(change, self.engines))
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
        engines = dict(zip(self.engines, other.engines, strict=True))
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
            own, kept = own_groups(groups, member.engine)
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

    def sums_are_fast(self, scale: Scale) -> bool:
        formula = self.formula(scale)
        return formula.is_sum and all(engine.sums_are_fast(s) for engine, s in formula.members)

    def curve_sums(
        self, rows: Floats, weights: Floats, sweeps: Sequence[Sweep], scale: Scale
    ) -> list[Floats]:
        formula, total = self.formula(scale), weights.sum()
        if not formula.is_sum or not total:
            return super().curve_sums(rows, weights, sweeps, scale)
        found = [
            m.engine.curve_sums(m.own(rows), weights, sweeps, m.scale) for m in formula.members
        ]
        carried = weights @ self.carried(rows) / total
        return [
            total * formula((each / total for each in sums), carried)
            for sums in zip(*found, strict=True)
        ]

    def has_covers(self, scale: Scale) -> bool:
        formula = self.formula(scale)
        is_plain_sum = formula.is_sum and formula.offset_weights is None
        return is_plain_sum and all(engine.has_covers(s) for engine, s in formula.members)

    def training_curves(self, row: Floats, sweeps: Sequence[Sweep]) -> list[Floats]:
        if not self.has_covers("raw"):
            raise ValueError(
                'background="training" needs a model that is a sum of trees, and no offset. Leave '
                "background out, or pass a table."
            )
        formula = self.formula("raw")
        found = [each.engine.training_curves(each.own(row), sweeps) for each in formula.members]
        return [formula(curves, self.carried(row)) for curves in zip(*found, strict=True)]


def own_groups(groups: Groups, engine: Engine) -> tuple[Groups, list[int]]:
    """The groups without the carried columns that `engine` lacks, and where those left were."""
    width = engine.schema.width
    narrowed = [tuple(j for j in group if j < width) for group in groups]
    kept = [place for place, group in enumerate(narrowed) if group]
    return [narrowed[place] for place in kept], kept


def by_model(engine: Engine) -> Engine:
    """An engine whose predictions come from calls of the user's model itself."""
    if isinstance(engine, DelegatingEngine) and engine.schema.carried:
        return engine.with_engines(by_model)
    return GenericEngine(engine.predictor, engine.schema)


def leaves(engine: Engine) -> list[Engine]:
    """The engines that do the work, at any depth."""
    if not isinstance(engine, DelegatingEngine):
        return [engine]
    return [leaf for member in engine.engines for leaf in leaves(member)]
