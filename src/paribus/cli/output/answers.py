"""Turning a method's result into the table, picture or file that was asked for."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from narwhals.dependencies import is_dask_dataframe

from paribus.cli.inputs import Options
from paribus.cli.output.writing import WHOLE, is_picture, write_picture, write_table
from paribus.cli.scheduler import partitions_of
from paribus.cli.wording import in_options, note
from paribus.data.arguments.checks import preview
from paribus.results.comparing.drift import Drift
from paribus.results.effects.monotonicity import Monotonicity
from paribus.results.rows.counterfactuals import Counterfactuals
from paribus.results.shap.values import ShapValues

_LINES_AT_ONCE = 500_000


def write_result(result: Any, inputs: Options, drawn: Any) -> None:
    """`drawn` is the output that a picture shows, or None for the plot's own choice."""
    path = inputs.output
    for text in (*_findings(result), *vars(result).get("notes", ())):
        note(in_options(text))
    if path and path.suffix.lower() == WHOLE:
        result.save(path)
    elif path and is_picture(path):
        write_picture(lambda: result.plot(**({} if drawn is None else {"output": drawn})), path)
    elif is_dask_dataframe(result) and hasattr(result, "base_values"):
        parts = partitions_of(result.to_frame(wide=inputs.wide))
        write_table(
            (part.reset_index(drop=not inputs.id, names="row_label") for part in parts), path
        )
    else:
        # On a cluster, rows are labelled by their place in a partition, which tells nobody much.
        unasked = [] if inputs.id else ["row_label"]
        parts = _tables(result, inputs)
        write_table((part.drop(columns=unasked, errors="ignore") for part in parts), path)


def _findings(result: Any) -> Iterator[str]:
    """What a result says when it is printed, and its table does not."""
    if isinstance(result, Counterfactuals) and len(result.unsolved):
        yield f"No option was found for the rows {preview(result.unsolved.tolist())}."
    elif isinstance(result, Monotonicity):
        yield result._heading().partition("\n")[2].replace("It ", "Monotonicity ", 1)
        yield from map(result._finding, result.worst.nonzero()[0].tolist())
    elif isinstance(result, Drift):
        yield from result._findings()


def _tables(result: Any, inputs: Options) -> Iterator[pd.DataFrame]:
    if is_dask_dataframe(result):
        return partitions_of(result)
    if inputs.periods:
        return iter([result.periods()])
    if not isinstance(result, ShapValues):
        return iter([result if isinstance(result, pd.DataFrame) else result.to_frame()])
    base = ", ".join(f"{value:.10g}" for value in result.base_values)
    note(f"Values are in {result.units}, and add to the base value {base}.")
    step = max(1, _LINES_AT_ONCE // result.values[0].size)
    return (result[i : i + step].to_frame(wide=inputs.wide) for i in range(0, len(result), step))
