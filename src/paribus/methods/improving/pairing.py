"""Lining up several models: the same rows, one set of columns, and one scale."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.context.context import Context
from paribus.data.arguments.checks import one_of, position_of, preview
from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Name, Scale
from paribus.results.shap.rows import ExplainedRows
from paribus.results.shap.values import ShapValues

_SAME_ROWS = "compare needs explainers of the same rows, in the same order"


@dataclass(frozen=True)
class AlignedModels:
    contexts: dict[Name, Context]
    """If any has y or clusters, all have."""
    sources: dict[Name, tuple[Name, int]]
    """Every feature of any model, with the first model that has it and its position there."""
    features: dict[Name, list[Name]]
    """Each model's columns, by their names in `sources`."""

    @classmethod
    def of(cls, contexts: Mapping[Name, Context]) -> "AlignedModels":
        if len(contexts) < 2:
            raise ValueError(
                f"compare needs two or more explainers, but got {len(contexts)}. "
                'Pass them by name: compare({"a": ex_a, "b": ex_b}).'
            )
        tables = {name: context.data.whole("compare") for name, context in contexts.items()}
        _check_outputs(contexts)
        y = _check_rows(tables)
        sources: dict[Name, tuple[Name, int]] = {}
        features: dict[Name, list[Name]] = {name: [] for name in tables}
        for name, table in tables.items():
            for j in range(len(table.schema.columns)):
                feature = _common_name(name, j, tables, sources)
                sources.setdefault(feature, (name, j))
                features[name].append(feature)
        shared = {"y": y, **_shared_clusters(tables)}
        aligned = {
            name: each
            if all(getattr(each.data, key) is value for key, value in shared.items())
            else replace(each, data=replace(tables[name], **shared))
            for name, each in contexts.items()
        }
        return cls(aligned, sources, features)

    def position(self, feature: Any) -> int:
        """Among `sources`. The name of a dummy column leads to its block."""
        for model, context in self.contexts.items():
            if isinstance(feature, str) and context.schema.blocks and feature not in self.sources:
                with suppress(ValueError):
                    feature = self.features[model][context.schema.position(feature)]
        return position_of(feature, tuple(self.sources))

    def scale(self, scale: Any) -> Scale:
        """The raw scale by default if it is the same for all models, and else the response."""
        predictors = [each.predictor for each in self.contexts.values()]
        units = {each.units_of("raw") for each in predictors}
        if one_of("scale", scale, ("auto", "response", "raw")) == "auto":
            return "raw" if len(units) == 1 and predictors[0].link else "response"
        if scale == "raw" and len(units) > 1:
            raise ValueError(f"The raw scales differ: {sorted(units)}. Use scale='response'.")
        return next(iter(self.contexts.values())).scale(scale)

    def widened(
        self, tables: Mapping[Name, Table], values: Mapping[Name, ShapValues]
    ) -> dict[Name, ShapValues]:
        """Each model's SHAP values over all features; zero for those that it does not see.

        An offset and then a fold follow the features, if any model has them.
        """
        carried = {
            name: values[name].features[len(features) :] for name, features in self.features.items()
        }
        extras = sorted({e for own in carried.values() for e in own}, key=str, reverse=True)
        rows = self._joined(tables, extras)
        features, widened = (*self.sources, *extras), {}
        places = {name: j for j, name in enumerate(self.sources)}
        for name, own in values.items():
            wide, errors = np.zeros((2, len(own), len(features), len(own.outputs)))
            where = [places[feature] for feature in self.features[name]]
            where += [len(places) + extras.index(each) for each in carried[name]]
            wide[:, where], errors[:, where] = own.values, own.std_error
            widened[name] = replace(
                own,
                features=features,
                values=wide,
                std_error=errors,
                _rows=rows,
                _has_fold=any(each._has_fold for each in values.values()),
            )
        return widened

    def _joined(self, tables: Mapping[Name, Table], extras: list[Name]) -> ExplainedRows:
        columns = tuple(
            replace(tables[model].schema.columns[j], name=name)
            for name, (model, j) in self.sources.items()
        )
        parts = [
            table.numbers[:, [j for model, j in self.sources.values() if model == name]]
            for name, table in tables.items()
        ]
        is_sparse = any(map(sparse.issparse, parts))
        numbers = sparse.hstack(parts, format="csr") if is_sparse else np.hstack(parts)
        first, groups = next(iter(tables.values())), [(j,) for j in range(len(columns))]
        players = [*groups, *[()] * len(extras)]
        return replace(ExplainedRows.of(first, columns, players), numbers=numbers)


def _check_outputs(contexts: Mapping[Name, Context]) -> None:
    models = [context.predictor for context in contexts.values()]
    if (
        len({len(model.outputs) for model in models}) > 1
        or len({model.classes for model in models} - {None}) > 1
        or len({model.units == "decision score" for model in models}) > 1
    ):
        gives = "; ".join(
            f"{name!r} gives the {model.units} of {preview(model.outputs)}"
            for name, model in zip(contexts, models, strict=True)
        )
        raise ValueError(f"compare needs models that predict the same thing, but {gives}.")
    explains_first = [
        (name, model.classes[1])
        for name, model in zip(contexts, models, strict=True)
        if model.classes and len(model.classes) == 2 and model.classes[1] < model.classes[0]
    ]
    unlabelled = [name for name, each in contexts.items() if each.predictor.classes is None]
    if explains_first and unlabelled:
        (name, label), other = explains_first[0], unlabelled[0]
        raise ValueError(
            f"compare needs models that predict the same thing, but {name!r} explains the class "
            f"{label!r}, and {other!r} does not say which class it predicts. Give both the same "
            "pos_label."
        )


def _check_rows(tables: Mapping[Name, Table]) -> Any:
    """Refuse tables that differ in length, weights or y. Gives y, if any has it."""
    (lead, first), *others = sorted(tables.items(), key=lambda item: not item[1].has_y)
    for name, table in others:
        if table.n_rows != first.n_rows:
            raise ValueError(
                f"{_SAME_ROWS}, but {lead!r} has {first.n_rows:,} and {name!r} {table.n_rows:,}."
            )
        if table.schema.is_per_unit != first.schema.is_per_unit:
            raise ValueError(
                f"compare needs rates from all models or from none, but of {lead!r} and {name!r} "
                "only one has an exposure. Give it to both."
            )
        if table.y is not None and not np.array_equal(table.y, np.asarray(first.y)):
            raise ValueError(f"{_SAME_ROWS}, but {lead!r} and {name!r} differ in y.")
        if not np.array_equal(table.weights, first.weights):
            what = "sample_weight" + " or exposure" * table.schema.is_per_unit
            raise ValueError(f"{_SAME_ROWS}, but {lead!r} and {name!r} differ in {what}.")
    return first.y


def _shared_clusters(tables: Mapping[Name, Table]) -> dict[str, Any]:
    """The clusters of the tables that have any, which must group the rows alike."""
    given = {name: each.clusters for name, each in tables.items() if each.clusters is not None}
    if not given:
        return {}
    (lead, first), *others = given.items()
    for name, codes in others:
        if not np.array_equal(pd.factorize(codes)[0], pd.factorize(first)[0]):
            raise ValueError(f"{_SAME_ROWS}, but {lead!r} and {name!r} differ in clusters.")
    return {"clusters": first, "n_clusters": tables[lead].n_clusters}


def _common_name(
    model: Name, j: int, tables: Mapping[Name, Table], sources: Mapping[Name, tuple[Name, int]]
) -> Name:
    """The name of a model's column among the columns of all models."""
    table = tables[model]
    name = table.schema.names[j]
    if name not in sources:
        return name
    other, place = sources[name]
    if _same_cells(table, j, tables[other], place):
        return name
    if name in table.schema.blocks or name in tables[other].schema.blocks:
        # Dummies name their levels in their own way, so it is enough that they part the rows alike.
        own, theirs = (
            pd.factorize(each)[0] for each in (table.column(j), tables[other].column(place))
        )
        return name if np.array_equal(own, theirs) else f"{name} ({model})"
    if table.schema.labels is None and name == f"x{j}" and table.has_y and tables[other].has_y:
        return f"{name} ({model})"  # arrays have no names of their own, and y vouches for the rows
    raise ValueError(
        f"{_SAME_ROWS}, but the column {name!r} differs between {other!r} and {model!r}. "
        "If these are different features, tell them apart with feature_names."
    )


def _same_cells(first: Table, i: int, second: Table, j: int) -> bool:
    one: Column = first.schema.columns[i]
    other, a, b = second.schema.columns[j], first.column(i), second.column(j)
    if one.is_categorical or other.is_categorical:
        codes = pd.factorize(np.r_[one.to_values(a).astype(object), other.to_values(b)])[0]
        return np.array_equal(codes[: len(a)], codes[len(a) :])
    if np.float32 in (one.dtype, other.dtype):
        return np.array_equal(a.astype(np.float32), b.astype(np.float32), equal_nan=True)
    return np.array_equal(a, b, equal_nan=True)
