"""The `features` argument of the effect methods, and the shape of the answer that it asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd

from paribus.context.context import Context
from paribus.data.table.schema import Schema
from paribus.data.types import Name
from paribus.results.effects.collection import Effects
from paribus.results.effects.effect import Effect

Term: TypeAlias = tuple[int, ...]
"""The position of one feature, or those of a pair."""
OneOrMany: TypeAlias = Effect | Effects[Any]


@dataclass(frozen=True)
class Selection:
    keys: tuple[Name, ...]
    """Each term as the user named it."""
    terms: tuple[Term, ...]
    schema: Schema
    is_single: bool = False
    is_everything: bool = False
    """Whether the user named no feature, so that an odd column must not fail the call."""

    @property
    def names(self) -> tuple[Name, ...]:
        """Of all features."""
        return self.schema.names

    @property
    def features(self) -> tuple[int, ...]:
        """Every feature in any term, once."""
        return tuple(dict.fromkeys(feature for term in self.terms for feature in term))

    def names_of(self, term: Term) -> tuple[Name, ...]:
        return tuple(self.names[feature] for feature in term)

    def keeping(self, wanted: Callable[[Term], bool]) -> "Selection":
        kept = {key: term for key, term in zip(self.keys, self.terms, strict=True) if wanted(term)}
        return replace(self, keys=tuple(kept), terms=tuple(kept.values()))

    def pack(self, effects: Sequence[Effect]) -> OneOrMany:
        """The answer, from one effect per term."""
        first = effects[0]
        if self.is_single:
            return first
        return Effects(
            _effects=dict(zip(self.keys, effects, strict=True)),
            _keys=dict(zip(self.terms, self.keys, strict=True)),
            _names=self.names,
            _columns=dict(zip(self.schema.unfolded.names, self.schema.owner.tolist(), strict=True))
            if self.schema.blocks
            else None,
            **first._provenance(),
        )


def select(context: Context, features: Any, no_pairs_in: str | None = None) -> Selection:
    """Read `features`. A method that takes no pairs passes its name as `no_pairs_in`."""
    names = context.schema.names
    if features is None:
        return Selection(
            names, tuple((j,) for j in range(len(names))), context.schema, is_everything=True
        )
    if isinstance(features, set | frozenset | Mapping | pd.DataFrame):
        raise TypeError(
            "features must be a feature, a tuple of two, a list of those, or None, "
            f"not a {type(features).__name__}."
        )
    is_single = isinstance(features, tuple) or not pd.api.types.is_list_like(features)
    items = [features] if is_single else _listed(features)
    if not items:
        raise ValueError("features is empty. Name at least one, or pass None for all.")
    keys = [tuple(_listed(item)) if pd.api.types.is_list_like(item) else item for item in items]
    terms = {}
    for key in keys:
        term = _term(key, context.schema, no_pairs_in)
        own = tuple(names[j] for j in term)
        is_block = any(name in context.schema.blocks for name in own)  # its columns share an effect
        terms[(own if len(own) == 2 else own[0]) if is_block else key] = term
    return Selection(tuple(terms), tuple(terms.values()), context.schema, is_single)


def _listed(items: Any) -> list[Any]:
    return list(items.tolist() if hasattr(items, "tolist") else items)


def _term(key: Any, schema: Schema, no_pairs_in: str | None) -> Term:
    names = schema.names
    if isinstance(key, bool) and not any(name is key for name in names):
        raise TypeError(f"features holds {key}. Pass names or positions, not a mask.")
    if not isinstance(key, tuple) or key in names:
        return (schema.position(key),)
    if len(key) not in (1, 2):
        raise ValueError(
            f"A tuple of features is a pair, but {key!r} has {len(key)} entries. "
            "For one effect of each, pass a list."
        )
    term = tuple(schema.position(part) for part in key)
    if len(set(term)) < len(term):
        raise ValueError(f"The pair {key!r} names one feature twice. Name two different ones.")
    if no_pairs_in and len(term) == 2:
        raise ValueError(
            f"{no_pairs_in} takes one feature at a time, not the pair {key!r}. "
            "Pass a list for one result of each, or use pdp or ale for their joint effect."
        )
    return term
