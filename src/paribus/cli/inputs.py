"""The options that say which data and model to explain. The explaining commands share them."""
# ruff: noqa: RUF009 (the calls give fields)

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal
from zoneinfo import available_timezones

import typer

from paribus.data.arguments.options import LinkName, WantedEngine

Scale = Literal["response", "raw"]


def option(text: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, **more)


def _flag(
    panel: str | None, metavar: str | None, text: str, *names: str, default: Any = None, **more: Any
) -> Any:
    """A field that Typer shows. Without a panel, only the commands that ask for it have it."""
    shown = option(text, metavar, *names, rich_help_panel=panel, show_default=False, **more)
    return field(default=default, metadata={"option": shown, "on_request": panel is None})


def _character(given: str) -> str:
    if len(mark := "\t" if given in ("tab", "\\t") else given) != 1:
        raise typer.BadParameter(f"expected one character, not {given!r}.")
    return mark


def _zone(given: str) -> str:
    if given not in available_timezones():
        raise typer.BadParameter(f"expected a zone such as Europe/Oslo or UTC, not {given!r}.")
    return given


_column, _columns = partial(_flag, "Columns", "COL"), partial(_flag, "Columns", "COL", default=())
_model, _run, _own = partial(_flag, "Model"), partial(_flag, "Running"), partial(_flag, None)
_file = partial(_flag, "Reading the data")
_mark = partial(_file, "CHAR", parser=_character)
_DATA = "A .csv, .tsv, .xlsx or .parquet file, or a folder of Parquet files."
_MODEL = "A saved model. Without one, a boosted model is fitted."
_FORMAT = "The name of the booster's package, skops or pickle. Default: by the extension."
_OUTPUT = (
    "A table (.csv, .tsv, .parquet, .json), a picture (.png, .svg, .pdf) or the whole result "
    "(.paribus). Default: a table on standard output."
)
_ONE_HOT = (
    "Explain dummy columns as one feature: all that start with NAME, or those listed. Repeatable. "
    "Default: found by names such as city_Oslo."
)
_CLUSTERS = "The column that says which rows belong together, such as a customer or a patient."
_NEW = typer.Argument(help="The new rows, which are read as DATA is.", metavar="NEW", exists=True)
_PAGE = Path("paribus-report.html")


@dataclass(frozen=True)
class Options:
    data: Path = field(metadata={"option": typer.Argument(help=_DATA, metavar="DATA", exists=True)})
    new: Path | None = field(default=None, metadata={"option": _NEW, "on_request": True})

    target: str | None = _column("The column that the model predicts.", "--target", "-t")
    weight: str | None = _column("A column of row weights.")
    offset: list[str] = _columns("A column of the offsets that the model was fitted with.")
    exposure: str | None = _column("The time or size over which the target accrued.")
    id: str | None = _column("The column that names the rows.")
    clusters: str | None = _column(_CLUSTERS)
    one_hot: list[str] = _flag("Columns", "NAME[=COL,COL]", _ONE_HOT, default=())
    no_one_hot: bool = _flag("Columns", None, "Keep dummies apart.", "--no-one-hot", default=False)
    categorical: list[str] = _columns("Keep this column's text as labels. Repeatable.")
    drop: list[str] = _columns("Leave this column out. Repeatable.")
    keep: list[str] = _columns("Fit on this column though it looks like an identifier. Repeatable.")

    model: Path | None = _model("FILE", _MODEL, "--model", "-m", exists=True, dir_okay=False)
    model_format: str | None = _model("NAME", _FORMAT)
    classes: list[str] = _model("LABEL", "Repeat it to name class 0, 1 and so on.", default=())
    link: LinkName | None = _model(
        "NAME", "log, logit or identity, for a model that shows no link."
    )
    returns: Scale = _model(
        "NAME", "raw, if the model's output precedes --link.", default="response"
    )
    pos_label: str | None = _model("LABEL", "Which of two classes the results speak of.")
    threshold: float | None = _model("P", "Decide for that class from this probability upwards.")
    trust_pickle: bool = _model(None, "Let a pickle run its code.", "--trust-pickle", default=False)
    trust_type: list[str] = _model("NAME", "A type to allow in skops. Repeatable.", default=())

    separator: str | None = _mark("A character, or 'tab'. Default: found.", "--separator", "--sep")
    decimal: str | None = _mark("The decimal mark. Default: the one that the file shows.")
    thousands: str | None = _mark("The mark between thousands.")
    encoding: str = _file("NAME", "Such as cp1252. Default: utf-8.", default="utf-8")
    missing: list[str] = _file("TEXT", "Text that means 'missing'. Repeatable.", default=())
    date_format: str | None = _file("FORMAT", "Such as '%d/%m/%y'. Default: the one that fits.")
    timezone: str | None = _file("ZONE", "For times with UTC offsets: Europe/Oslo.", parser=_zone)
    skip_rows: int | None = _file("N", "The lines above the header. Default: found.", min=0)
    skip_footer: int = _file("N", "The last rows to leave out, such as totals.", default=0, min=0)
    sheet: str | None = _file("NAME", "A workbook's sheet. Default: found.")

    scheduler: str | None = _run("ADDRESS", "Run on this Dask cluster.")
    engine: WantedEngine = _run("NAME", "auto (the default), tree or generic.", default="auto")
    jobs: int = _run("N", "The number of threads. Default: one per core.", default=-1)
    seed: int = _run("N", "Seeds every random draw. Default: 0.", default=0, min=0)

    output: Path | None = _own("FILE", _OUTPUT, "--output", "-o")
    page: Path = _own("PAGE", f"The HTML file. Default: {_PAGE}.", "--output", "-o", default=_PAGE)
    drawn: str | None = _own("LABEL", "The class to draw in a picture.", "--class")
    row: int | None = _own("N", "Only this row of the file, counting from 0.", min=0)
    rows: int | None = _own("N", "Only a random sample of so many rows.", min=1)
    by: str | None = _own("COL", "Compare the groups of rows that this column makes.")
    wide: bool = _own(None, "Write one column for each feature.", "--wide", default=False)
    periods: bool = _own(None, "Write one line for each period.", "--periods", default=False)
    timeline: str | None = _own("COL", "The column of NEW with each row's date or period.", "--by")
