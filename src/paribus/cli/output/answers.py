"""Turning a method's result into the table or picture that was asked for."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.clusters import partitions_of
from paribus.cli.jobs import Job
from paribus.cli.output.writing import is_picture, write_picture, write_table
from paribus.cli.wording import note
from paribus.data.arguments import preview
from paribus.data.options import ScaleOrAuto
from paribus.data.types import Ints

_DRAWN_ROWS = 2_000
_LINES_AT_ONCE = 500_000


def write_result(job: Job, result: Any, output: Path | None, drawn: str | None = None) -> None:
    options = _drawing_options(result, output, drawn)
    for text in getattr(result, "notes", ()):
        note(text)
    if output and is_picture(output):
        write_picture(lambda: result.plot(**options), output)
    else:
        write_table([_with_file_rows(result.to_frame(), job.rows)], output)


def write_shap(
    job: Job, row: int | None, scale: ScaleOrAuto, output: Path | None, drawn: str | None
) -> None:
    if job.rows is None:
        _write_lazy_shap(job, row, scale, output, drawn)
        return
    chosen = np.arange(len(job.rows)) if row is None else _position(job.rows, row)
    if is_picture(output) and len(chosen) > _DRAWN_ROWS:
        note(f"Drew {_DRAWN_ROWS:,} random rows of {len(chosen):,}.")
        chosen = np.sort(np.random.default_rng(0).choice(chosen, _DRAWN_ROWS, replace=False))
    some = None if len(chosen) == len(job.rows) else job.X.take(chosen, axis=0)
    result: Any = job.explainer.shap(some, scale=scale)
    options = _drawing_options(result, output, drawn)
    if output and is_picture(output):
        write_picture(lambda: _retitled(result.plot(**options), row), output)
        return
    base = ", ".join(f"{value:.10g}" for value in result.base_values)
    note(f"Values are in {result.units}, and add to the base value {base}.")
    step = max(1, _LINES_AT_ONCE // result.values[0].size)
    parts = (result[start : start + step].to_frame() for start in range(0, len(result), step))
    write_table((_with_file_rows(part, job.rows[chosen]) for part in parts), output)


def _write_lazy_shap(
    job: Job, row: int | None, scale: ScaleOrAuto, output: Path | None, drawn: str | None
) -> None:
    if row is not None:
        raise ValueError("--row needs the table in memory. Leave out --scheduler for one row.")
    values: Any = job.explainer.shap(scale=scale)
    if is_picture(output):
        sample = values.sample_values(_DRAWN_ROWS)
        note(f"Drew {len(sample):,} random rows of {values.n_rows:,}.")
        write_result(job, sample, output, drawn)
        return
    _drawing_options(values, output, drawn)
    write_table(partitions_of(values.to_frame()), output)


def _position(rows: Ints, row: int) -> Ints:
    found = np.flatnonzero(rows == row)
    if not len(found):
        nearest = np.sort(rows[np.argsort(np.abs(rows - row))[:5]]).tolist()
        raise ValueError(f"--row {row} is not among the explained rows. The nearest are {nearest}.")
    return found


def _retitled(ax: Any, row: int | None) -> Any:
    """A lone row is row 0 to the library; give it its number in the file."""
    from matplotlib.text import Text

    title = ax.get_title("left")
    for text in ax.findobj(Text):
        if row is not None and text.get_text() == title:
            text.set_text(title.replace("row 0", f"row {row:,}"))
    return ax


def _with_file_rows(table: pd.DataFrame, rows: Ints | None) -> pd.DataFrame:
    if rows is None or "row" not in table or table["row"].dtype.kind not in "iu":
        return table
    return table.assign(row=rows[table["row"].to_numpy()])


def _drawing_options(result: Any, output: Path | None, drawn: str | None) -> dict[str, Any]:
    if drawn is None:
        return {}
    if not is_picture(output):
        raise ValueError("--class picks the class of a picture. A table holds every class.")
    by_text = {str(name): name for name in result.outputs}
    if drawn not in by_text:
        raise ValueError(f"--class {drawn} is not an output. Try one of {preview(by_text)}.")
    return {"output": by_text[drawn]}
