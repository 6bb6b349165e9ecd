"""Tidy tables from labelled arrays. Each column has one type, so that Parquet can hold it."""

from collections.abc import Iterable, Sequence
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

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(each) for each in self.labels.values())

    def flat(self, values: Any) -> Array:
        return np.broadcast_to(values, self.shape).ravel()


def stack(pieces: Sequence[Piece]) -> pd.DataFrame:
    """The rows of all pieces. A column is empty in the rows of a piece that lacks it."""
    labels = dict.fromkeys(name for piece in pieces for name in piece.labels)
    numbers = dict.fromkeys(name for piece in pieces for name in piece.numbers)
    table = {name: _label_column(pieces, name) for name in labels}
    for name in numbers:
        table[name] = np.concatenate([p.flat(p.numbers.get(name, np.nan)) for p in pieces])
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
    return np.asarray(one_type(objects(names)))


def _label_column(pieces: Sequence[Piece], name: str) -> Any:
    labels, codes, start = [], [], 0
    for piece in pieces:
        if name not in piece.labels:
            codes.append(piece.flat(-1))
            continue
        axis = list(piece.labels).index(name)
        codes.append(piece.flat(start + np.indices(piece.shape, sparse=True)[axis]))
        labels.append(piece.labels[name])
        start += len(labels[-1])
    if len({each.dtype for each in labels}) > 1:
        labels = [pd.Series(each).to_numpy(object) for each in labels]
    return one_type(np.concatenate(labels)).take(np.concatenate(codes), allow_fill=True)
