"""A row in the middle of a sample, which a model accepts."""

import warnings

import numpy as np

from paribus.data.types import Floats
from paribus.engines.contract import Engine

SAMPLE_ROWS = 512
_SHARED_BY = 5
"""A value that so many rows have is nobody's own."""


def median_row(sample: Floats) -> Floats:
    """Medians are values that occur, and never outliers."""
    middle = np.maximum((~np.isnan(sample)).sum(axis=0) - 1, 0) // 2
    return np.asarray(np.sort(sample, axis=0)[middle, range(sample.shape[1])])


def made_up_row(engine: Engine, sample: Floats) -> Floats:
    """The median row, where a value of few rows gives way to a mean, and such a label to missing.

    A value stays if the model objects to that. It is then a category which the model holds itself.
    """
    median = median_row(sample)
    row = median.copy()
    for j in np.flatnonzero(((sample == median).sum(axis=0) < _SHARED_BY) & ~np.isnan(median)):
        column = engine.schema.all_columns[j]
        ordered = np.sort(sample[np.isfinite(sample[:, j]), j])
        middle = ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4]
        row[j] = np.nan if column.is_categorical else column.snap(middle.mean(keepdims=True))[0]
    usual = objections(engine, median[None])
    if objections(engine, row[None]) > usual:
        for j in np.flatnonzero(row != median):
            if objections(engine, np.where(np.arange(len(row)) == j, row, median)[None]) > usual:
                row[j] = median[j]
    return row


def objections(engine: Engine, rows: Floats) -> float:
    """The number of warnings that these rows bring; infinite if the model refuses them."""
    with warnings.catch_warnings(record=True, action="always") as raised:
        try:
            engine.predict(rows, "response")
        except Exception:  # each library has errors of its own
            return np.inf
    return len(raised)
