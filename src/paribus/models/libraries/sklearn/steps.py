"""The steps of a pipeline that act column by column, and the feature behind each output column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.table.schema import Schema
from paribus.data.types import Ints, Name
from paribus.models.libraries import class_paths, is_a, overridden
from paribus.models.libraries.named_steps import is_named_step, is_skrub, origins
from paribus.models.tree_model import Unsupported
from paribus.models.wrappers.steps import is_passthrough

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
    """Their names, where these are known."""

    def named(self, labels: Sequence[Name]) -> Ints:
        """The owners of these columns. A step that picks by name lets X reorder or lack some."""
        if self.labels is None:
            return self.owner
        found = dict(zip(self.labels, self.owner, strict=True))
        return np.array([found.get(label, -1) for label in labels])


def owners(steps: Sequence[Any], schema: Schema) -> Ints:
    """The one feature behind each output column, from the fitted structure of `steps`.

    One entry stands for all columns where they all come from that feature.
    """
    return _chain(steps, _Columns(schema.owner, schema.labels)).owner


def _chain(steps: Sequence[Any], columns: _Columns) -> _Columns:
    for step in steps:
        if not is_passthrough(step):
            columns = _follow(step, columns)
    return columns


def _follow(step: Any, columns: _Columns) -> _Columns:
    owner = columns.owner
    if len(np.unique(owner)) == 1:  # whatever the step does, it has one feature to do it with
        return _Columns(owner[:1])
    if method := overridden(step):
        raise Unsupported(
            f"the step {type(step).__name__} has its own {method}, which may mix columns"
        )
    if is_a(step, "FrozenEstimator"):
        return _follow(step.estimator, columns)
    if "category_encoders.wrapper.NestedCVWrapper" in class_paths(step):
        return _follow(step.feature_encoder, columns)
    if is_a(step, "Pipeline"):
        return _chain([inner for _, inner in step.steps], columns)
    if is_a(step, "ColumnTransformer"):
        return _Columns(_side_by_side(step, columns))
    if is_a(step, "FeatureUnion"):
        branches = [inner for _, inner in step.transformer_list if inner != "drop"]
        return _Columns(np.concatenate([_branch(inner, columns) for inner in branches]))
    if is_named_step(step):
        return _by_name(step, columns)
    return _Columns(owner[_sources(step, len(owner))])


def _by_name(step: Any, columns: _Columns) -> _Columns:
    inputs = getattr(step, "feature_names_in_", columns.labels)
    if inputs is None:
        raise Unsupported(f"the step {type(step).__name__} does not name its columns")
    if (inner := getattr(step, "transformer_", None)) is not None:
        count = getattr(inner, "n_features_in_", len(inputs))
        _follow(inner, _Columns(np.arange(count)))  # raises if it mixes its columns
    made_of = origins(step, list(inputs))
    given = _Columns(columns.named(inputs), inputs)
    return _Columns(given.named(list(made_of.values())), list(made_of))


def _branch(step: Any, columns: _Columns) -> Ints:
    """A union does not record how wide its branches are, so a lone owner must be counted out."""
    owner = _chain([step], columns).owner
    return np.repeat(owner, _output_count([step])) if len(owner) == 1 else owner


def _output_count(steps: Sequence[Any]) -> int:
    """The width after these steps, of which one has narrowed the table to one feature."""
    *ahead, last = steps
    if is_a(last, "Pipeline"):
        return _output_count([*ahead, *(inner for _, inner in last.steps)])
    if is_a(last, "ColumnTransformer"):
        return int(max(place.stop for place in last.output_indices_.values()))
    if is_passthrough(last) or _is_elementwise(last):
        return _output_count(ahead)
    if not hasattr(last, "get_feature_names_out"):
        raise Unsupported(
            f"the step {type(last).__name__} in a FeatureUnion has no get_feature_names_out, "
            "by which to count its columns"
        )
    return len(last.get_feature_names_out())


def _side_by_side(step: Any, columns: _Columns) -> Ints:
    labels = getattr(step, "feature_names_in_", None)
    owner = columns.owner if labels is None else columns.named(labels)
    parts = [owner[:0]]
    for name, inner, _ in step.transformers_:
        place = step.output_indices_[name]
        if width := place.stop - place.start:
            taken = step._transformer_to_input_indices[name]
            given = _Columns(owner[taken], None if labels is None else labels[taken])
            parts.append(np.broadcast_to(_chain([inner], given).owner, width))
    return np.concatenate(parts)


def _sources(step: Any, count: int) -> Ints:
    """For each output column of a simple step, the position of its input column."""
    inputs = np.arange(count)
    if is_a(step, *_ONE_TO_ONE) or is_skrub(step, "SquashingScaler") or _is_elementwise(step):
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
        rare = getattr(step, "infrequent_categories_", [None] * count)
        merged = [0 if levels is None else len(levels) - 1 for levels in rare]
        dropped = [i is not None for i in np.broadcast_to(step.drop_idx_, count)]
        return np.array([len(levels) for levels in step.categories_]) - merged - dropped
    if is_a(step, "KBinsDiscretizer"):
        return 1 if step.encode == "ordinal" else step.n_bins_
    if is_a(step, "TargetEncoder"):
        return len(step.encodings_) // count
    if is_a(step, "SplineTransformer"):
        return step.n_features_out_ // count
    raise Unsupported(f"the step {type(step).__name__} is not known to act column by column")


def _is_elementwise(step: Any) -> bool:
    if not is_a(step, "FunctionTransformer"):
        return False
    return step.func is None or (isinstance(step.func, np.ufunc) and step.func.nin == 1)
