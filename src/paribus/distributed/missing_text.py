"""Dask rewrites text columns, and marks their missing cells with pd.NA whatever the user wrote."""

from collections.abc import Callable
from typing import Any

import dask
import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import InCommand, InPython, Message
from paribus.data.precision import agree
from paribus.data.types import Floats


def check_missing_text(rows: pd.DataFrame, predict: Callable[[Any], Floats]) -> None:
    """Refuse a model that tells pd.NA from NaN: which of them it was trained on cannot be known."""
    if dask.config.get("dataframe.convert-string", None) is False:
        return
    names = [name for name, values in rows.items() if _is_rewritten(values) and values.hasnans]
    if not names:
        return
    plain = rows.copy()
    for name in names:
        cells = rows[name].to_numpy(object, na_value=np.nan)
        plain[name] = pd.Series(cells, rows.index, dtype=object)
    with_nan, with_na = (_attempt(predict, each) for each in (plain, rows))
    if with_nan is None or (with_na is not None and agree(with_nan, with_na)):
        return
    problem = f"Dask marks the missing text in {preview(names)} with pd.NA, which the model does "
    raise ValueError(
        Message(
            problem + "not take for NaN. ",
            InPython(
                'Call dask.config.set({"dataframe.convert-string": False}) before you make the '
                "frame, so that it keeps the missing values of training."
            ),
            InCommand("Set the environment variable DASK_DATAFRAME__CONVERT_STRING=False."),
        )
    )


def _is_rewritten(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.StringDtype) and values.dtype.na_value is pd.NA


def _attempt(predict: Callable[[Any], Floats], rows: pd.DataFrame) -> Floats | None:
    try:
        return predict(rows)
    except Exception:  # if it takes neither form, binding reports the model's own error
        return None
