"""The options that say which data and model to explain. The explaining commands share them."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from paribus.data.options import LinkName, WantedEngine

ModelFormat = Literal["xgboost", "lightgbm", "catboost", "skops", "pickle"]
Scale = Literal["response", "raw"]
NONE: Any = ()
"""The default of a repeatable option."""


def option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, **more)


_column, _model, _file, _run = (
    partial(option, rich_help_panel=panel, show_default=False)
    for panel in ("Columns", "Model", "Reading the data", "Running")
)
Page = Annotated[Path, option("The HTML file to write.", "PAGE", "--output", "-o")]
_OUTPUT = (
    "A table (.csv, .tsv, .parquet, .json), a picture (.png, .svg, .pdf) or the whole result "
    "(.paribus). Default: a table on standard output."
)
_DATA = "A .csv, .tsv, .xlsx or .parquet file, or a folder of Parquet files."


def _mark(text: str, *names: str) -> Any:
    def character(given: str) -> str:
        if len(mark := "\t" if given in ("tab", "\\t") else given) != 1:
            raise typer.BadParameter(f"expected one character, not {given!r}.")
        return mark

    return _file(text, "CHAR", *names, parser=character)


@dataclass(frozen=True)
class Options:
    data: Annotated[Path, typer.Argument(help=_DATA, metavar="DATA", exists=True)]
    target: Annotated[
        str | None, _column("The column that the model predicts.", "COL", "--target", "-t")
    ] = None
    weight: Annotated[str | None, _column("A column of row weights.", "COL")] = None
    offset: Annotated[list[str], _column("The offset that the model was fitted with.", "COL")] = (
        NONE
    )
    exposure: Annotated[str | None, _column("What the target's count accrued over.", "COL")] = None
    id: Annotated[str | None, _column("The column that names the rows.", "COL")] = None
    categorical: Annotated[
        list[str], _column("Take this column's values as labels. Repeatable.", "COL")
    ] = NONE
    drop: Annotated[list[str], _column("Leave this column out. Repeatable.", "COL")] = NONE
    keep: Annotated[
        list[str],
        _column("Fit on this column though it looks like an identifier. Repeatable.", "COL"),
    ] = NONE
    model: Annotated[
        Path | None,
        _model(
            "A saved model. Without one, a boosted model is fitted.",
            "FILE",
            "--model",
            "-m",
            exists=True,
            dir_okay=False,
        ),
    ] = None
    model_format: Annotated[
        ModelFormat | None,
        _model("xgboost, lightgbm, catboost, skops or pickle. Default: by extension.", "NAME"),
    ] = None
    classes: Annotated[
        list[str],
        _model("The target's label for class 0, then 1, and so on. Repeatable.", "LABEL"),
    ] = NONE
    link: Annotated[LinkName | None, _model("log, logit or identity, if unseen.", "NAME")] = None
    returns: Annotated[Scale, _model("raw, if it gives the score before --link.", "NAME")] = (
        "response"
    )
    pos_label: Annotated[str | None, _model("The explained class, of two.", "LABEL")] = None
    threshold: Annotated[float | None, _model("That class is decided from this on.", "P")] = None
    trust_pickle: Annotated[
        bool,
        _model("Load a pickle or joblib file, which can run any code.", None, "--trust-pickle"),
    ] = False
    trust_type: Annotated[
        list[str], _model("Allow this type in a skops file. Repeatable.", "NAME")
    ] = NONE
    separator: Annotated[
        str | None, _mark("Between fields, or 'tab'. Default: as found.", "--separator", "--sep")
    ] = None
    decimal: Annotated[str | None, _mark("The decimal mark. Default: '.', or as found.")] = None
    thousands: Annotated[str | None, _mark("The mark between thousands.")] = None
    encoding: Annotated[str, _file("Such as cp1252. Default: utf-8.", "NAME")] = "utf-8"
    missing: Annotated[
        list[str], _file("Text that means 'missing', such as '?'. Repeatable.", "TEXT")
    ] = NONE
    date_format: Annotated[
        str | None, _file("Such as '%d/%m/%Y'. Default: as found.", "FORMAT")
    ] = None
    skip_rows: Annotated[int | None, _file("The lines above the header.", "N", min=0)] = None
    skip_footer: Annotated[int, _file("The rows to leave out at the end.", "N", min=0)] = 0
    sheet: Annotated[str | None, _file("A workbook's sheet.", "NAME")] = None
    scheduler: Annotated[str | None, _run("Run on this Dask cluster.", "ADDRESS")] = None
    engine: Annotated[WantedEngine, _run("auto (the default), tree or generic.", "NAME")] = "auto"
    jobs: Annotated[int, _run("The number of threads. Default: one per core.", "N")] = -1
    seed: Annotated[int, _run("Seeds every random draw. Default: 0.", "N", min=0)] = 0

    # Each command has only those of these that it asks for.
    output: Annotated[Path | None, option(_OUTPUT, "FILE", "--output", "-o")] = None
    page: Page = Path("paribus-report.html")
    drawn: Annotated[str | None, option("The class to draw in a picture.", "LABEL", "--class")] = (
        None
    )
    row: Annotated[int | None, option("Only this row of the file, from 0.", "N", min=0)] = None
    rows: Annotated[int | None, option("Only a random sample of so many rows.", "N", min=1)] = None
    by: Annotated[str | None, option("Compare the groups in this column.", "COL")] = None
