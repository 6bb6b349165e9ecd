"""How a tree model reads its columns: rounding, missing values and the codes of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints, Name


class Labels(Protocol):
    """The codes that a model gives to the labels of one column."""

    @property
    def can_refuse(self) -> bool: ...

    @property
    def known(self) -> Sequence[Any]: ...

    def codes(self, name: Name, labels: Sequence[Any]) -> Sequence[float]:
        """One code per label, where None is missing. Raises where the model would."""


@dataclass(frozen=True)
class TrainingLabels:
    """A label's code is its place among the training labels; others are missing, or refused."""

    places: Mapping[Any, int]
    can_refuse: bool = False

    @classmethod
    def of(cls, labels: Sequence[Any], can_refuse: bool = False) -> "TrainingLabels":
        return cls({x: place for place, x in enumerate(labels) if not pd.isna(x)}, can_refuse)

    @property
    def known(self) -> Sequence[Any]:
        return list(self.places)

    def codes(self, name: Name, labels: Sequence[Any]) -> Sequence[float]:
        for label in labels if self.can_refuse else ():
            if label is not None and label not in self.places:
                raise ValueError(
                    f"Feature {name!r} has the level {label!r}, which was not in the training "
                    "set. The model refuses such levels."
                )
        return [self.places.get(label, np.nan) for label in labels]


@dataclass(frozen=True)
class Inputs:
    """Columns are counted as the model counts them, after any pipeline."""

    precision: type[np.floating[Any]] = np.float64
    labels: Mapping[int, Labels] = field(default_factory=dict)
    sentinel: float = np.nan
    """A value that counts as missing in every column."""
    absent_is_missing: bool = False
    """Whether the entries that a sparse matrix does not store are missing, and not zeros."""
    zero_is_missing: Mapping[int, float] = field(default_factory=dict)
    """By column, the magnitude up to which a value is missing."""
    truncated: frozenset[int] = frozenset()
    """Columns of codes, whose fractions are dropped."""
    takes_nan: bool = True
    takes_infinity: bool = True

    def encode(self, numbers: Floats, positions: Ints, columns: Mapping[int, Column]) -> Floats:
        """Encode `numbers`, whose column i is the model's column `positions[i]`.

        `columns` describes, by i, those that need translating: see `translates`.
        """
        encoded = np.empty(numbers.shape, order="F")
        with np.errstate(over="ignore"):
            encoded[:] = numbers.astype(self.precision, copy=False)
            for i, column in columns.items():
                values = self._translated(int(positions[i]), column, numbers[:, i])
                is_coded = positions[i] in self.labels  # a code may be a hash, which is not rounded
                encoded[:, i] = values if is_coded else values.astype(self.precision, copy=False)
        if not np.isnan(self.sentinel):
            encoded[encoded == self.precision(self.sentinel)] = np.nan
        self._refuse_bad_values(encoded)
        for i, position in enumerate(positions if self.truncated or self.zero_is_missing else ()):
            values = encoded[:, i]
            if position in self.truncated:
                np.trunc(values, out=values)
            elif position in self.zero_is_missing:
                values[np.abs(values) <= self.zero_is_missing[position]] = np.nan
        return encoded

    def translates(self, position: int, column: Column) -> bool:
        """Whether the model sees something else than the column's numbers."""
        return column.is_categorical or position in self.labels

    def _translated(self, position: int, column: Column, numbers: Floats) -> Floats:
        places, found = pd.factorize(numbers, use_na_sentinel=False)
        labels = [_label(column, number) for number in found.tolist()]
        if position in self.labels:
            values = self.labels[position].codes(column.name, labels)
        else:
            values = [_as_number(column.name, label) for label in labels]
        return np.asarray(np.array(values, np.float64)[places])

    def _refuse_bad_values(self, encoded: Floats) -> None:
        if not self.takes_nan and np.isnan(encoded).any():
            raise ValueError("Some rows have missing values (NaN), which the model refuses.")
        if not self.takes_infinity and np.isinf(encoded).any():
            raise ValueError(
                "Some rows hold infinity, or a value too large for single precision, which the "
                "model refuses."
            )


def _label(column: Column, number: float) -> Any:
    if number != number:
        return None
    if column.is_categorical:
        return column.levels[int(number)]
    return int(number) if column.is_integer and number.is_integer() else number


def _as_number(name: Name, label: Any) -> float:
    try:
        return np.nan if label is None else float(label)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Feature {name!r} has the level {label!r}, but the model reads it as numbers."
        ) from error
