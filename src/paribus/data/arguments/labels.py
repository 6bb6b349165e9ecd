"""The one rule for an argument that brings labels of its own: a pandas Series, frame or Index."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.types import Name


def matched(argument: str, given: Any, labels: pd.Index | Sequence[Name] | None) -> Any:
    """`given`, which has one entry per row or name, in the order of their `labels`.

    A Series or frame is matched by label. Where that is not possible it is refused, unless one
    side's labels only count 0, 1, 2 and so on. All else goes by position: check its length.
    """
    if labels is None or not isinstance(given, pd.Series | pd.DataFrame):
        return given
    wanted = labels if isinstance(labels, pd.Index) else pd.Index(labels, tupleize_cols=False)
    own, wanted = given.index.to_flat_index(), wanted.to_flat_index()
    if own.equals(wanted):
        return given
    is_absent = ~wanted.isin(own)
    if own.is_unique and not is_absent.any():
        if counts_rows(own) and len(own) == len(wanted) and not wanted.is_unique:
            if _is_stacked(wanted):
                return given
            raise ambiguous(argument, "is numbered from 0, while the labels of X repeat")
        return given.iloc[own.get_indexer(wanted)]
    if counts_rows(own) or counts_rows(wanted):
        return given
    fault = f"repeats {preview(own[own.duplicated()].unique().tolist(), 3)}"
    if is_absent.any():
        fault = f"lacks {preview(wanted[is_absent].unique().tolist(), 3)}"
    problem = f" is matched by label, but its index {fault}. To match it by position, pass "
    raise ValueError(Message(Argument(argument), problem, f"{argument}.to_numpy()."))


def chosen_rows(argument: str, given: Any, labels: pd.Index | None) -> Any:
    """A choice of rows, as a mask in the order of `labels` or as positions.

    An Index holds labels, while a Series of integers holds positions.
    """
    if isinstance(given, pd.Series) and given.dtype.kind == "b":
        return matched(argument, given, labels).to_numpy(np.bool_, na_value=False)
    if not isinstance(given, pd.Index) or labels is None or given.dtype.kind == "b":
        return given
    given, labels = given.to_flat_index(), labels.to_flat_index()
    if given.equals(labels):
        return np.arange(len(labels))
    once = np.flatnonzero(~labels.duplicated(keep=False))
    places = labels[once].get_indexer(given)
    if len(unclear := given[places < 0]):
        is_absent = ~unclear.isin(labels)
        fault, shown = ("no row has", unclear[is_absent])
        if not is_absent.any():
            fault, shown = "several rows have", unclear
        problem = f" is an Index, so it holds labels, but {fault} {preview(shown.tolist(), 3)}. "
        raise ValueError(
            Message(Argument(argument), problem, "Pass a mask or a list of positions.")
        )
    return once[places]


def counts_rows(index: pd.Index) -> bool:
    """Whether the labels are only the positions, as in a table that was made from an array."""
    return bool(index.equals(pd.RangeIndex(len(index))))


def _is_stacked(index: pd.Index) -> bool:
    """Whether the labels count from 0 several times over, as `pd.concat` leaves them."""
    labels = index.to_numpy()
    return bool(((np.diff(labels, prepend=-1) == 1) | (labels == 0)).all())


def ambiguous(argument: str, cause: str) -> ValueError:
    problem = (
        f" {cause}, so matching by label and by position would differ. Pass "
        f"{argument}.loc[X.index] for the first, or {argument}.to_numpy() for the second."
    )
    return ValueError(Message(Argument(argument), problem))
