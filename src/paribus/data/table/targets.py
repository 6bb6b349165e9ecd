"""Reading y and the sample weights."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from paribus.data.arguments.labels import ambiguous, counts_rows, matched
from paribus.data.arguments.messages import WEIGHTS, Message, Y
from paribus.data.table.column import distinct_labels
from paribus.data.table.reading import as_array
from paribus.data.types import Array, Floats, Name

NO_WEIGHT = Message(WEIGHTS, " is zero for every row. Some row needs a positive weight.")


def read_y(y: Any, X: Any, n_rows: int) -> Array:
    """y as `(n,)` or `(n, targets)`: numbers where it holds numbers, else its labels.

    scikit-survival's pairs of event and time become times, negative where they are censored.
    """
    values = per_row("y", _signed_times(y) if is_survival(y) else y, X, n_rows)
    if n_missing := int(pd.isna(values).sum()):
        raise ValueError(Message(Y, f" has {n_missing:,} missing values. Drop those rows."))
    if values.dtype == object and pd.api.types.infer_dtype(values.ravel()) != "string":
        values = np.asarray(pd.Series(values.ravel()).infer_objects()).reshape(values.shape)
    if values.dtype.kind == "f" and (np.isinf(values) & ~_open_ends(values)).any():
        raise ValueError(Message(Y, " has infinite values. Drop those rows."))
    return values


def is_survival(y: Any) -> bool:
    """Whether y is a structured array, as scikit-survival has them."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def _signed_times(y: Any) -> Floats:
    kinds = "".join(y.dtype[name].kind for name in y.dtype.names)
    if kinds not in ("bf", "bi", "bu"):
        problem = f" has the fields {y.dtype}. Expected two: a boolean event, then a time."
        raise TypeError(Message(Y, problem))
    event, time = (y[name] for name in y.dtype.names)
    if (time < 0).any():
        raise ValueError(Message(Y, " has negative times. Count them from the start of each row."))
    return np.asarray(np.copysign(time, np.where(event, 1.0, -1.0)))


def events_and_times(signed_times: Floats) -> Array:
    """Back to the structured y on which scikit-survival fits."""
    pairs = np.empty(len(signed_times), [("event", np.bool_), ("time", np.float64)])
    pairs["event"], pairs["time"] = ~np.signbit(signed_times), np.abs(signed_times)
    return pairs


def _open_ends(values: Floats) -> Any:
    """Where y is the two bounds of a survival time, the upper ones that censoring left open."""
    are_bounds = values.shape[1:] == (2,) and (values[:, 0] <= values[:, 1]).all()
    return (values == np.inf) & [False, True] if are_bounds else np.False_


def read_weights(sample_weight: Any, X: Any, n_rows: int) -> Floats:
    values = per_row("sample_weight", sample_weight, X, n_rows)
    if values.dtype.kind in "mM":
        raise TypeError(Message(WEIGHTS, " must hold numbers, not dates or durations."))
    try:
        weights = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(Message(WEIGHTS, f" must hold numbers: {error}")) from error
    if weights.ndim != 1:
        raise ValueError(
            Message(WEIGHTS, f" must be one column, but its shape is {weights.shape}.")
        )
    if not np.isfinite(weights).all():
        raise ValueError(
            Message(WEIGHTS, " has missing or infinite values. Use 0 to leave a row out.")
        )
    if (weights < 0).any():
        row = int(weights.argmin())
        raise ValueError(
            Message(WEIGHTS, f" must not be negative, but row {row} has {weights[row]}.")
        )
    return weights


def target_names(y: Any) -> tuple[Name, ...] | None:
    """The names that a series or frame gives its targets."""
    if hasattr(y, "column_names"):
        return tuple(y.column_names)
    if hasattr(y, "columns"):
        return tuple(y.columns)
    name = getattr(y, "name", None)
    return None if name is None or name == "" else (name,)


def per_row(argument: str, given: Any, X: Any, n_rows: int) -> Array:
    """An argument that comes with X and has one entry per row, in the order of those."""
    if isinstance(X, pd.DataFrame) and isinstance(given, pd.Series | pd.DataFrame):
        own, given = given.index, matched(argument, given, X.index)
        # A table that was made anew, as by a scaler, is numbered from 0 whatever its rows were.
        if not own.equals(given.index) and (counts_rows(own) or counts_rows(X.index)):
            fault = "in another order" if len(own) == n_rows else f"among {len(own):,} labels"
            raise ambiguous(argument, f"has the index of X {fault}")
    values = given.toarray() if sparse.issparse(given) else as_array(given).copy()
    if values.ndim not in (1, 2):
        raise TypeError(f"{argument} must hold one entry per row of X, not {given!r:.60}.")
    if len(values) != n_rows:
        raise ValueError(f"{argument} has {len(values):,} rows, but X has {n_rows:,}.")
    return np.asarray(values[:, 0] if values.shape[1:] == (1,) else values)


def classes_in(y: Array | None, count: int) -> tuple[Any, ...]:
    """0, 1, 2 and so on up to `count` where y fits those, or else all its labels, sorted."""
    labels = [] if y is None else distinct_labels(pd.Series(y))
    if not set(labels) <= set(range(count)):
        return tuple(labels)
    is_flag = y is not None and y.dtype == np.bool_ and count == 2
    return (False, True) if is_flag else tuple(range(count))
