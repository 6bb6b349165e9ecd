"""Pipelines that act column by column: which feature each of their output columns comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.schema import Schema
from paribus.data.types import Ints, Name
from paribus.models.tree_model import Encoding, Unsupported
from paribus.models.wrappers.unwrapping import is_a, is_passthrough, overridden

_ONE_TO_ONE = (
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "OrdinalEncoder",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
)


@dataclass(frozen=True)
class _Columns:
    """The columns between two steps."""

    owner: Ints
    """The feature behind each. A lone entry stands for any number of that feature's columns."""
    labels: Sequence[Name] | None = None
    """Their names, while they are still those of X."""


def owners(steps: Sequence[Any], schema: Schema) -> Ints:
    """The one feature behind each output column, from the fitted structure of `steps`.

    One entry stands for all columns where they all come from that feature.
    """
    return _chain(steps, _Columns(np.arange(len(schema.columns)), schema.labels))


def confirm(encoding: Encoding, check_rows: Table) -> None:
    """Shuffle cells between real rows: each encoded column must follow its own feature's cell."""
    schema, owner = check_rows.schema, encoding.owner
    rows = check_rows.rows(slice(max(2, BLOCK_CELLS // len(owner))))
    donors = np.random.default_rng(0).integers(len(rows), size=rows.shape)
    expected = np.take_along_axis(encoding(schema, rows), donors[:, owner], axis=0)
    shuffled = np.take_along_axis(rows, donors, axis=0)
    for part in (slice(None), slice(1)):  # a lone row shows up steps that look at other rows
        found = encoding(schema, shuffled[part])
        if not np.allclose(found, expected[part], rtol=1e-12, atol=0, equal_nan=True):
            raise Unsupported("a step's output depends on other columns or on other rows")


def _chain(steps: Sequence[Any], columns: _Columns) -> Ints:
    for step in steps:
        if not is_passthrough(step):
            columns = _Columns(_follow(step, columns))
    return columns.owner


def _follow(step: Any, columns: _Columns) -> Ints:
    owner = columns.owner
    if len(np.unique(owner)) == 1:  # whatever the step does, it has one feature to do it with
        return owner[:1]
    if method := overridden(step):
        raise Unsupported(
            f"the step {type(step).__name__} has its own {method}, which may mix columns"
        )
    if is_a(step, "FrozenEstimator"):
        return _follow(step.estimator, columns)
    if is_a(step, "Pipeline"):
        return _chain([inner for _, inner in step.steps], columns)
    if is_a(step, "ColumnTransformer"):
        return _side_by_side(step, columns)
    if is_a(step, "FeatureUnion"):
        parts = [inner for _, inner in step.transformer_list if inner != "drop"]
        return np.concatenate([_chain([inner], columns) for inner in parts])
    return owner[_sources(step, len(owner))]


def _side_by_side(step: Any, columns: _Columns) -> Ints:
    owner = columns.owner
    if columns.labels is not None and hasattr(step, "feature_names_in_"):
        # It picks columns by name, so X may order them otherwise, or lack the dropped ones.
        found = dict(zip(columns.labels, owner, strict=True))
        owner = np.array([found.get(name, -1) for name in step.feature_names_in_])
    parts = [owner[:0]]
    for name, inner, _ in step.transformers_:
        place = step.output_indices_[name]
        if width := place.stop - place.start:
            given = _Columns(owner[step._transformer_to_input_indices[name]])
            parts.append(np.broadcast_to(_chain([inner], given), width))
    return np.concatenate(parts)


def _sources(step: Any, count: int) -> Ints:
    """For each output column of a simple step, the position of its input column."""
    inputs = np.arange(count)
    is_elementwise = is_a(step, "FunctionTransformer") and _is_elementwise(step.func)
    if is_elementwise or is_a(step, *_ONE_TO_ONE):
        return inputs
    if is_a(step, "SelectorMixin"):
        return np.flatnonzero(step.get_support())
    if is_a(step, "MissingIndicator"):
        return np.asarray(step.features_)
    if is_a(step, "SimpleImputer"):
        # It drops the columns that were empty in training, and marks them by a NaN statistic.
        kept = inputs[(step.statistics_ == step.statistics_) | step.keep_empty_features]
        return np.append(kept, step.indicator_.features_) if step.add_indicator else kept
    return np.repeat(inputs, _widths(step, count))


def _widths(step: Any, count: int) -> Any:
    """How many columns an encoder makes of each input."""
    if is_a(step, "OneHotEncoder"):
        return step._n_features_outs
    if is_a(step, "KBinsDiscretizer"):
        return 1 if step.encode == "ordinal" else step.n_bins_
    if is_a(step, "TargetEncoder"):
        return len(step.encodings_) // count
    if is_a(step, "SplineTransformer"):
        return step.n_features_out_ // count
    raise Unsupported(f"the step {type(step).__name__} is not known to act column by column")


def _is_elementwise(function: Any) -> bool:
    return function is None or (isinstance(function, np.ufunc) and function.nin == 1)
