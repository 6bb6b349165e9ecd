"""The commands and their own options."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from paribus import __version__
from paribus.cli.inputs import Options, option, with_inputs
from paribus.data.options import BINS, GRID_POINTS, REPEATS, REPORT_CLASSES, REPORT_FEATURES

if TYPE_CHECKING:
    from paribus.cli.jobs import Job

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_OUTPUT = (
    "A table (.csv, .tsv, .parquet, .json) or a picture (.png, .svg, .pdf). "
    "Default: a table on standard output."
)
_FEATURE = "A column, or two as 'a,b' for their joint effect. Repeatable. Default: each column."

Scale = Literal["response", "raw"]
Page = Annotated[Path, option("The HTML file to write.", "PAGE", "--output", "-o")]
Output = Annotated[Path | None, option(_OUTPUT, "FILE", "--output", "-o")]
Features = Annotated[list[str] | None, option(_FEATURE, "COL", "--feature", "-f")]
Grid = Annotated[int, option("The number of points on a curve.", "N", min=2)]
OnScale = Annotated[Scale, option("response, or raw: the score before the link.", "NAME")]
Drawn = Annotated[str | None, option("The class to draw in a picture.", "LABEL", "--class")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"paribus {__version__}")
        raise typer.Exit


@app.callback()
def paribus(
    version: Annotated[
        bool, option("Show the version.", None, "--version", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Explain a model of tabular data. To see how, run 'paribus demo'."""


@app.command()
def demo(output: Page = Path("paribus-demo.html")) -> None:
    """Explain a boosted model of the bundled diabetes data, and write its report."""
    from paribus.cli.demo import run_demo
    from paribus.cli.output.writing import PAGES, check_output

    check_output(output, PAGES)
    run_demo(output)


@app.command()
@with_inputs
def report(
    inputs: Options,
    output: Page = Path("paribus-report.html"),
    title: Annotated[str | None, option("The page's heading.", "TEXT")] = None,
    max_rows: Annotated[int | None, option("Use fewer rows, for speed.", "N", min=2)] = None,
    max_features: Annotated[
        int, option("The features that get charts, divided among classes.", "N", min=1)
    ] = REPORT_FEATURES,
    max_classes: Annotated[
        int, option("The classes that get charts.", "N", min=1)
    ] = REPORT_CLASSES,
) -> None:
    """Write one offline HTML page that explains a model."""
    from paribus.cli.jobs import open_job
    from paribus.cli.output.writing import PAGES, check_output

    check_output(output, PAGES, inputs)
    with open_job(inputs) as job:
        job.explainer.report(
            output,
            title=title or (inputs.target and f"What drives the predicted {inputs.target}"),
            notes=job.notes,
            row_numbers=job.rows,
            max_rows=max_rows,
            max_features=max_features,
            max_classes=max_classes,
        )
    print(f"Wrote {output}")


@app.command()
@with_inputs
def pdp(
    inputs: Options,
    features: Features = None,
    output: Output = None,
    grid: Grid = GRID_POINTS,
    by: Annotated[str | None, option("One curve for each group of this column.", "COL")] = None,
    scale: OnScale = "response",
    drawn: Drawn = None,
) -> None:
    """Partial dependence: the mean prediction as a feature varies."""
    with _job(inputs, output) as job:
        groups = None if by is None else job.features.find(by, "--by")
        result = job.explainer.pdp(job.terms(features), grid=grid, by=groups, scale=scale)
        _write(job, result, output, drawn)


@app.command()
@with_inputs
def ice(
    inputs: Options,
    features: Annotated[
        list[str] | None,
        option("A column. Repeatable. Default: each column.", "COL", "--feature", "-f"),
    ] = None,
    output: Output = None,
    grid: Grid = GRID_POINTS,
    rows: Annotated[int, option("The size of the random sample of rows.", "N", min=1)] = 200,
    centered: Annotated[bool, option("Start each curve at zero.", None, "--centered")] = False,
    scale: OnScale = "response",
    drawn: Drawn = None,
) -> None:
    """Individual conditional expectation: each row's prediction as a feature varies."""
    with _job(inputs, output) as job:
        terms = job.terms(features, pairs=False)
        result = job.explainer.ice(terms, grid=grid, rows=rows, centered=centered, scale=scale)
        _write(job, result, output, drawn)


@app.command()
@with_inputs
def ale(
    inputs: Options,
    features: Features = None,
    output: Output = None,
    bins: Annotated[int, option("The number of bins.", "N", min=1)] = BINS,
    scale: OnScale = "response",
    drawn: Drawn = None,
) -> None:
    """Accumulated local effects: a feature's effect, sound when features are correlated."""
    with _job(inputs, output) as job:
        result = job.explainer.ale(job.terms(features), bins=bins, scale=scale)
        _write(job, result, output, drawn)


@app.command()
@with_inputs
def importance(
    inputs: Options,
    output: Output = None,
    loss: Annotated[str | None, option("Such as mse, mae, log_loss or roc_auc.", "NAME")] = None,
    repeats: Annotated[int, option("The number of shuffles.", "N", min=1)] = REPEATS,
    grouped: Annotated[
        bool, option("Shuffle associated columns together.", None, "--grouped")
    ] = False,
    conditional: Annotated[
        bool, option("Shuffle among similar rows only.", None, "--conditional")
    ] = False,
) -> None:
    """Permutation importance: how much the loss grows when a feature is shuffled."""
    if inputs.target is None:
        raise ValueError(
            "Importance compares predictions with the observed values, so it needs --target."
        )
    with _job(inputs, output) as job:
        result = job.explainer.importance(
            loss=loss,
            n_repeats=repeats,
            groups="auto" if grouped else None,
            conditional=conditional,
        )
        _write(job, result, output)


@app.command()
@with_inputs
def shap(
    inputs: Options,
    output: Output = None,
    row: Annotated[
        int | None,
        option("Only this row, counting from 0. Its picture is a waterfall.", "N", min=0),
    ] = None,
    scale: Annotated[
        Scale | None, option("response or raw. Default: raw where there is a link.", "NAME")
    ] = None,
    drawn: Drawn = None,
) -> None:
    """SHAP values: each feature's contribution to each row's prediction."""
    from paribus.cli.output.answers import write_shap

    with _job(inputs, output) as job:
        write_shap(job, row, scale or "auto", output, drawn)


@contextmanager
def _job(inputs: Options, output: Path | None) -> Iterator["Job"]:
    from paribus.cli.jobs import open_job
    from paribus.cli.output.writing import PICTURES, TABLES, check_output

    check_output(output, TABLES + PICTURES, inputs)
    with open_job(inputs) as job:
        yield job


def _write(job: "Job", result: Any, output: Path | None, drawn: str | None = None) -> None:
    from paribus.cli.output.answers import write_result

    write_result(job, result, output, drawn)
