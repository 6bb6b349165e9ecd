"""Matching a table to a saved model: its columns by name, and its labels by their text.

Tables here are pandas or Dask frames.
"""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.data.names import Names, tidy
from paribus.cli.models.expectations import Expected, as_cut_by_xgboost
from paribus.cli.wording import note
from paribus.data.arguments import preview


def model_columns(expected: Expected, available: Sequence[str]) -> list[str]:
    """The table's columns that the model takes, in the model's order."""
    if expected.names is None:
        if expected.width not in (None, len(available)):
            raise ValueError(
                f"The model has no column names and takes {expected.width} columns, but the data "
                f"offers {len(available)}: {preview(available)}. Name the target with --target, "
                "and other columns that the model does not take with --drop."
            )
        note(f"The model has no column names, so it gets these, in order: {preview(available)}.")
        return list(available)
    names = Names(available)
    found = [names.get(name) for name in expected.names]
    absent = [name for name, column in zip(expected.names, found, strict=True) if column is None]
    if absent:
        raise ValueError(
            f"The model needs the columns {preview(absent)}. Apart from --target and --drop, the "
            f"data has {preview(available)}."
        )
    return [column for column in found if column is not None]


def with_model_labels(X: Any, expected: Expected) -> Any:
    """`X`, whose columns are the model's, with labels and dtypes as they were in training."""
    worded = [name for name in X.columns if holds_words(X[name].dtype)]
    if expected.library == "other":
        return _with_encoded_labels(X, worded, expected)
    declared = [X.columns[j] for j in expected.categorical]
    # LightGBM reads an ordered category as a number, yet stores its labels.
    if len(expected.levels) > len(declared):
        declared = [name for name in X.columns if name in declared or name in worded]
    if extra := [name for name in worded if name not in declared]:
        raise ValueError(
            f"The model expects numbers in {preview(extra)}, but the data has text there. Encode "
            "those columns as for training, or name text that means 'missing' with --missing."
        )
    if expected.library == "catboost":
        return X.assign(**{name: _catboost_labels(X[name]) for name in declared})
    if not expected.levels:
        return _with_codes(X, declared, worded)
    if len(expected.levels) < len(declared):  # the others were integer codes
        declared = [name for name in declared if name in worded]
    if len(expected.levels) != len(declared):
        raise ValueError(
            f"The model stores labels for {len(expected.levels)} columns without naming them, and "
            f"the data has labels in {preview(declared)}. Explain this model from Python."
        )
    pairs = zip(declared, expected.levels, strict=True)
    return X.assign(**{name: _as_category(X[name], levels, expected) for name, levels in pairs})


def recoded(y: Any, classes: Sequence[str], codes: Sequence[Any]) -> Any:
    """The target, with each of `classes` replaced by its entry in `codes`."""
    positions = _translation(y, classes)
    if unknown := [label for label, known in positions.items() if known is None]:
        raise ValueError(f"The target has the labels {preview(unknown)}, which --classes lacks.")
    mapping = {label: codes[classes.index(known)] for label, known in positions.items()}
    return _mapped(y, mapping, pd.Series(codes).dtype)


def holds_words(dtype: Any) -> bool:
    values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return bool(values.kind in "OSU")


def _with_encoded_labels(X: Any, worded: Sequence[str], expected: Expected) -> Any:
    """An encoder may ignore a label that it does not know, so write each as it was in training."""
    known = [label for levels in expected.levels for label in levels if isinstance(label, str)]
    changed = {}
    for name in worded:
        found = _translation(X[name], known)
        if any(found.values()):
            _note_unseen(name, found)
            mapping = {label: as_trained or label for label, as_trained in found.items()}
            if any(label != as_trained for label, as_trained in mapping.items()):
                changed[name] = _mapped(X[name], mapping, object)
    return X.assign(**changed)


def _as_category(column: Any, levels: Sequence[Any], expected: Expected) -> Any:
    if expected.library == "xgboost" and not "".join(map(str, levels)).isascii():
        levels = _uncut(column, levels)
    found = _translation(column, levels)
    unseen = [label for label, known in found.items() if known is None]
    if unseen and (expected.library == "xgboost" or len(unseen) == len(found)):
        raise ValueError(
            f"Column {column.name!r} has the labels {preview(unseen)}, but the model knows only "
            f"{preview(np.asarray(levels).tolist())}. To count a label as missing, pass it with "
            "--missing."
        )
    _note_unseen(column.name, found)
    mapping = {label: label if known is None else known for label, known in found.items()}
    return _mapped(column, mapping, pd.CategoricalDtype([*levels, *unseen]))


def _uncut(column: Any, stored: Sequence[str]) -> Sequence[str]:
    """The labels of training, where XGBoost may have stored them damaged."""
    is_declared = isinstance(column.dtype, pd.CategoricalDtype) and isinstance(column, pd.Series)
    labels = list(column.cat.categories) if is_declared else sorted(_distinct(column), key=str)
    if as_cut_by_xgboost(labels) == list(stored):
        return labels
    if not any(_translation(column, stored).values()) or "\ufffd" in "".join(stored):
        raise ValueError(
            f"The labels of {column.name!r} do not match the model's, {preview(stored)}. XGBoost "
            "3.2 damages labels that are not ASCII. Train with XGBoost 3.4 or newer, or use a "
            "Parquet file with the categories of training."
        )
    return stored


def _catboost_labels(column: Any) -> Any:
    if len(column[column.isna()]):
        raise ValueError(
            f"Column {column.name!r} has missing values, which CatBoost does not accept among "
            "labels. Fill them as for training."
        )
    return _mapped(column, {label: _text(label) for label in _distinct(column)}, object)


def _with_codes(X: Any, declared: Sequence[str], worded: Collection[str]) -> Any:
    """For a booster that stores no labels, and so knows a category only by its code."""
    for name in declared:
        if name in worded and not isinstance(X[name].dtype, pd.CategoricalDtype):
            raise ValueError(
                f"The model file does not store the labels of {name!r}, only their codes. Give "
                "the codes in that column, or use a Parquet file with the categories of training."
            )
    if declared:
        note(f"The model stores no labels for {preview(declared)}: codes must be as in training.")
    return X


def _translation(column: Any, known: Sequence[Any]) -> dict[Any, Any]:
    """For each label in `column`, the known label with the same text, or None."""
    by_text = {_text(label): label for label in known} | {label: label for label in known}
    return {label: by_text.get(label, by_text.get(_text(label))) for label in _distinct(column)}


def _text(label: Any) -> str:
    return str(int(label)) if isinstance(label, float) and label.is_integer() else tidy(label)


def _distinct(column: Any) -> list[Any]:
    labels = column.dropna().drop_duplicates()
    return list((labels if isinstance(labels, pd.Series) else labels.compute()).tolist())


def _mapped(column: Any, mapping: dict[Any, Any], dtype: Any) -> Any:
    if isinstance(column, pd.Series):
        return column.astype(object).map(mapping).astype(dtype)
    meta = pd.Series(name=column.name, dtype=dtype)
    return column.map_partitions(_mapped, mapping, dtype, meta=meta)


def _note_unseen(name: str, found: dict[Any, Any]) -> None:
    if unseen := [label for label, known in found.items() if known is None]:
        note(f"Column {name!r} has labels that the model never saw: {preview(unseen)}.")
