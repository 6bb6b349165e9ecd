"""Reading the new rows of `paribus drift` just as the reference was read."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from paribus.cli.data.columns import holds_text, refuse_totals, typed
from paribus.cli.data.names import Names
from paribus.cli.data.tables import is_parquet
from paribus.cli.inputs import Options
from paribus.cli.selecting import Selection, only, open_data
from paribus.data.arguments.checks import preview


def read_new(reference: Selection, path: Path) -> tuple[Any, Any]:
    """The reference's columns under its names, and the periods. The target may be absent."""
    inputs = replace(reference.inputs, data=path)
    cells, _ = open_data(inputs, [*reference.features, *filter(None, [inputs.timeline])])
    names = Names(cells.columns)
    found = {name: names.get(name) for name in reference.frame.columns}
    optional = {inputs.target, inputs.id, inputs.clusters} - set(reference.features)
    if absent := [name for name in found if found[name] is None and name not in optional]:
        raise ValueError(f"The new rows lack the columns {preview(absent)}.")
    period = inputs.timeline and names.find(inputs.timeline, "--by")
    cells = only(cells, [*found.values(), period])
    frame = cells[[*filter(None, found.values())]].rename(columns={v: k for k, v in found.items()})
    if not isinstance(cells, pd.DataFrame):
        return frame, period and cells[period]
    frame = pd.DataFrame({name: _like(reference, column, inputs) for name, column in frame.items()})
    if not is_parquet(inputs):
        refuse_totals(frame)
    periods = period and typed(cells[period], inputs).reset_index(drop=True)
    return frame.reset_index(drop=True), periods


def _like(reference: Selection, column: pd.Series, inputs: Options) -> pd.Series:
    """Alone, a few new rows may not show that a column holds labels, or has the day first."""
    name, both = column.name, column
    old = reference.cells[name].drop_duplicates()
    were_words = holds_text(reference.frame[name].astype(object))
    are_flags = set(reference.frame[name].dropna().unique()) <= {0, 1}  # as True, or as 1
    if holds_text(old) and holds_text(column) and not are_flags:
        both = pd.concat([old.set_axis(-old.index), column])
    is_labels = were_words or name in inputs.categorical
    new = typed(both, inputs, is_labels, reference.known.get(name, ())).loc[column.index]
    if were_words and not holds_text(new):
        return typed(column, inputs, known=None)
    if holds_text(new) and not were_words:
        text = new[pd.to_numeric(new, errors="coerce").isna()].dropna()
        raise ValueError(
            f"Column {name!r} has text, such as {preview(text, 3)}, unlike the reference."
        )
    return new
