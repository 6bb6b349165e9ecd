"""Matching a table to a saved model: its columns by name, and its labels by their text.

Tables here are pandas or Dask frames.
"""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.data.names import Names, tidy
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview
from paribus.models.description import Expected
from paribus.models.libraries import describe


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
    if not expected.reads_categories:
        texts = {name: expected.texts(X.columns.get_loc(name)) or [] for name in worded}
        return X.assign(**{name: _as_encoded(X[name], known) for name, known in texts.items()})
    declared = [X.columns[j] for j in expected.categorical]
    levels = list(expected.levels.values()) or expected.unplaced
    if len(levels) > len(declared):  # an ordered category was read as a number
        declared = [name for name in X.columns if name in declared or name in worded]
    if extra := [name for name in worded if name not in declared]:
        raise ValueError(
            f"The model expects numbers in {preview(extra)}, but the data has text there. Encode "
            "those columns as for training, or name text that means 'missing' with --missing."
        )
    if not levels:
        return _with_codes(X, declared, worded)
    if len(levels) < len(declared):  # the others were integer codes
        declared = [name for name in declared if name in worded]
    if len(levels) != len(declared):
        raise ValueError(
            f"The model stores labels for {len(levels)} columns without naming them, and the "
            f"data has labels in {preview(declared)}. Explain this model from Python."
        )
    pairs = zip(declared, levels, strict=True)
    return X.assign(**{name: _as_category(X[name], known, expected) for name, known in pairs})


def with_classes(model: Any, y: Any, classes: Sequence[str]) -> Any:
    """Give a native booster the names that its file lacks. Returns y in the model's terms."""
    if not classes:
        if y is not None and holds_words(y.dtype) and _counts_classes(model):
            raise ValueError(
                f"The target {y.name!r} holds text, but this model file knows its classes only as "
                "0, 1 and so on. Give the labels in that order, as in --classes no --classes yes."
            )
        return y
    if len(set(classes)) < max(2, len(classes)):
        raise ValueError(f"Give --classes once for each class, not as {preview(classes)}.")
    codes: list[Any] = list(range(len(classes)))
    if _counts_classes(model):
        model.classes_ = codes = list(classes)
    else:
        note(f"Classes go by the model's own numbers: {dict(enumerate(classes))}.")
    if y is None:
        return None
    found = _translation(y, classes)
    if unknown := [label for label, known in found.items() if known is None]:
        raise ValueError(f"The target has the labels {preview(unknown)}, which --classes lacks.")
    mapping = {label: codes[classes.index(known)] for label, known in found.items()}
    return _mapped(y, mapping, object if _counts_classes(model) else float)  # y may have gaps


def _counts_classes(model: Any) -> bool:
    """Whether it is a bare booster, which knows its classes only as 0, 1 and so on."""
    return describe(model).expects is not None and not hasattr(model, "fit")


def holds_words(dtype: Any) -> bool:
    values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return bool(values.kind in "OSU")


def _as_encoded(column: Any, known: Sequence[str]) -> Any:
    """An encoder may ignore a label that it does not know, so write each as it was in training."""
    found = _translation(column, known)
    mapping = _mapping(column.name, found) if any(found.values()) else {}
    return column if list(mapping) == list(mapping.values()) else _mapped(column, mapping, object)


def _as_category(column: Any, levels: Sequence[Any] | None, expected: Expected) -> Any:
    if levels is None:
        return _as_hashed(column)
    if expected.as_stored and not "".join(map(str, levels)).isascii():
        levels = _undamaged(column, levels, expected.as_stored)
    found = _translation(column, levels)
    unseen = [label for label, known in found.items() if known is None]
    if unseen and (expected.refuses_unseen or len(unseen) == len(found)):
        raise ValueError(
            f"Column {column.name!r} has the labels {preview(unseen)}, but the model knows only "
            f"{preview(np.asarray(levels).tolist())}. To count a label as missing, pass it with "
            "--missing."
        )
    return _mapped(column, _mapping(column.name, found), pd.CategoricalDtype([*levels, *unseen]))


def _undamaged(column: Any, stored: Sequence[str], as_stored: Callable[..., Any]) -> Sequence[str]:
    """The labels of training, where the model's file may hold them damaged."""
    is_declared = isinstance(column.dtype, pd.CategoricalDtype) and isinstance(column, pd.Series)
    labels = list(column.cat.categories) if is_declared else sorted(distinct(column), key=str)
    if as_stored(labels) == list(stored):
        return labels
    if not any(_translation(column, stored).values()) or "\ufffd" in "".join(stored):
        raise ValueError(
            f"The labels of {column.name!r} do not match the model's, {preview(stored)}. Older "
            "versions of its library damage labels that are not ASCII. Train with the newest, or "
            "use a Parquet file with the categories of training."
        )
    return stored


def _as_hashed(column: Any) -> Any:
    if len(column[column.isna()]):
        raise ValueError(
            f"Column {column.name!r} has missing values, which this model does not accept among "
            "labels. Fill them as for training."
        )
    return _mapped(column, {label: _text(label) for label in distinct(column)}, object)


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
    return {label: by_text.get(label, by_text.get(_text(label))) for label in distinct(column)}


def _text(label: Any) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", tidy(label))  # 12 is often saved as 12.0


def distinct(column: Any) -> list[Any]:
    labels = column.dropna().drop_duplicates()
    return list((labels if isinstance(labels, pd.Series) else labels.compute()).tolist())


def _mapped(column: Any, mapping: dict[Any, Any], dtype: Any) -> Any:
    if isinstance(column, pd.Series):
        return column.astype(object).map(mapping).astype(dtype)
    meta = pd.Series(name=column.name, dtype=dtype)
    return column.map_partitions(_mapped, mapping, dtype, meta=meta)


def _mapping(name: str, found: dict[Any, Any]) -> dict[Any, Any]:
    """A translation in which labels that the model never saw stay as they are."""
    if unseen := [label for label, known in found.items() if known is None]:
        note(
            f"Column {name!r} has labels that the model never saw.", f" They are {preview(unseen)}."
        )
    return found | {label: label for label in unseen}
