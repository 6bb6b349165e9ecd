"""Numbers that stay with their row but are no features: offsets, an exposure and a fold.

They are the last columns of a table's numbers, in that order, and never reach the model. A
column of clusters is named in the same way, but a table keeps its codes apart from the numbers.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of
from paribus.data.arguments.messages import Argument, Message
from paribus.data.table.reading import Source
from paribus.data.types import Floats, Name

Role = Literal["offset", "exposure", "fold", "clusters"]


class Carried(NamedTuple):
    role: Role
    place: int | None = None
    """Its position among the columns of X, or None if it was given as an array."""
    label: Name | None = None
    """Its name there, if X has names."""


def names_columns(given: Any) -> bool:
    """Whether an argument such as `offset` points into X, and holds no values itself."""
    is_listed = isinstance(given, list | tuple) and bool(given)
    return not pd.api.types.is_list_like(given) or (
        is_listed and all(isinstance(each, str) for each in given)
    )


def carried_by(role: Role, given: Any, source: Source, names: Sequence[Name]) -> list[Carried]:
    """The columns that an argument asks for. `names` are those of all the columns of X."""
    if given is None:
        return []
    if not names_columns(given):
        return [Carried(role)] * (np.shape(given)[1] if np.ndim(given) == 2 else 1)
    try:
        places = [position_of(key, names, "column") for key in np.array(given, object).flat]
    except (TypeError, ValueError) as error:
        problem = f" must name a column, or hold one entry per row. {error}"
        raise type(error)(Message(Argument(role), problem)) from None
    return [Carried(role, j, source.labels[j] if source.labels else None) for j in places]


def checked(role: Role, values: Any) -> Floats:
    """One carried column as floats."""
    series = pd.Series(values).infer_objects()
    if series.dtype.kind not in "iuf":
        raise TypeError(Message(Argument(role), f" must hold numbers, not {series.dtype}."))
    numbers: Floats = series.to_numpy(np.float64, na_value=np.nan)
    is_bad, wanted = ~np.isfinite(numbers), "a finite number, and not missing,"
    if role == "exposure":
        is_bad, wanted = is_bad | (numbers <= 0), "positive"
    if is_bad.any():
        row = int(is_bad.argmax())
        problem = f" must be {wanted} in every row, but row {series.index[row]} has {numbers[row]}."
        raise ValueError(Message(Argument(role), problem))
    return numbers


def without_columns(source: Source, places: Sequence[int]) -> Any:
    """The user's table in its own container, less some columns."""
    kept = [j for j in range(source.shape[1]) if j not in places]
    if source.library == "pandas":
        return source.native.iloc[:, kept]
    if source.labels is None:
        return (source.native if source.tensor is None else source.tensor)[:, kept]
    return nw.from_native(source.native, eager_only=True)[:, kept].to_native()
