"""Tidy tables from labelled arrays. Each column has one type, so that Parquet can hold it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.data.types import Array

_MIXED = ("mixed", "mixed-integer", "interval")


class Piece(NamedTuple):
    """A run of rows: one for each combination of the labels."""

    labels: dict[str, Array]
    """The labels along each axis."""
    numbers: dict[str, Any]
    """Each broadcasts over those axes."""
    row_labels: Any = None
    """A pandas array along the axis "row", for a last column."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each) for each in self.labels.values())

    def flat(self, values: Any) -> Array:
        return np.broadcast_to(values, self.shape).ravel()

    def codes(self, axis: str, start: int = 0) -> Array:
        """Each row's place along an axis, counted from `start`; -1 if there is no such axis."""
        if axis not in self.labels:
            return self.flat(np.int8(-1))
        places = start + np.indices(self.shape, sparse=True)[list(self.labels).index(axis)]
        return self.flat(places.astype(np.min_scalar_type(-1 - places.max(initial=0))))


def stack(pieces: Sequence[Piece]) -> pd.DataFrame:
    """The rows of all pieces. A column is empty in the rows of a piece that lacks it.

    A table with an axis "row" grows with X, so it holds its repeated text as categories.
    """
    labels = dict.fromkeys(name for piece in pieces for name in piece.labels)
    numbers = dict.fromkeys(name for piece in pieces for name in piece.numbers)
    repeated = partial(_repeated, as_categories="row" in labels)
    table = {name: repeated(*_labels_and_codes(pieces, name)) for name in labels}
    for name in numbers:
        table[name] = np.concatenate([p.flat(p.numbers.get(name, np.nan)) for p in pieces])
    if (row_labels := pieces[0].row_labels) is not None:
        table["row_label"] = repeated(row_labels, np.concatenate([p.codes("row") for p in pieces]))
    return pd.DataFrame(table, copy=False)


def objects(items: Iterable[Any]) -> Array:
    """A flat array, also of tuples."""
    return np.fromiter(items, object)


def one_type(values: Array) -> Any:
    """A pandas array of the values' common type, or of their texts if they have none."""
    series = pd.Series(values).infer_objects()
    if series.dtype == object and pd.api.types.infer_dtype(series) in _MIXED:
        series = series.map(str, na_action="ignore")
    is_whole = values.dtype.kind in "iuO" and pd.api.types.infer_dtype(values) == "integer"
    return pd.array(values, "Int64") if is_whole and series.hasnans else series.array


def name_column(names: Sequence[Any]) -> Array:
    """Names as an array that Parquet can hold."""
    is_text = all(type(name) is str for name in names)
    return objects(names) if is_text else np.asarray(one_type(objects(names)))


def _labels_and_codes(pieces: Sequence[Piece], name: str) -> tuple[Any, Array]:
    labels, codes, start = [], [], 0
    for piece in pieces:
        codes.append(piece.codes(name, start))
        if name in piece.labels:
            labels.append(piece.labels[name])
            start += len(labels[-1])
    if len({each.dtype for each in labels}) > 1:
        labels = [pd.Series(each).to_numpy(object) for each in labels]
    return one_type(np.concatenate(labels)), np.concatenate(codes)


def _repeated(labels: Any, codes: Array, as_categories: bool) -> Any:
    if as_categories and pd.api.types.infer_dtype(np.asarray(labels.dropna())) == "string":
        # Ordered as text is, so that sorting, grouping and `min` give what they give for text.
        labels = pd.Categorical(np.asarray(labels, object), ordered=True)
    return labels.take(codes, allow_fill=True)
