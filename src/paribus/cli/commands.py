"""The commands and their own options."""

from collections.abc import Callable
from dataclasses import fields
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from paribus import __version__
from paribus.cli.inputs import Options, Scale, option
from paribus.data.arguments.options import (
    BINS,
    GRID_POINTS,
    REPEATS,
    REPORT_CLASSES,
    REPORT_FEATURES,
)

if TYPE_CHECKING:
    from paribus.cli.jobs import Job

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_FEATURE = "A column, or two as 'a,b' for their joint effect. Repeatable. Default: each column."
_CHANGEABLE = (
    "Offer each shown row options that change this column. RULE is up, down, LOW:HIGH or values as "
    "a,b. Repeatable."
)
_DIRECTION = "The prediction must never {} as this column grows. Repeatable."

Page = Annotated[Path, option("The HTML file to write.", "PAGE", "--output", "-o")]
Features = Annotated[list[str] | None, option(_FEATURE, "COL", "--feature", "-f")]
Loss = Annotated[str | None, option("Such as mse, mae, log_loss or roc_auc.", "NAME")]
Grouped = Annotated[bool, option("Take associated columns as one.", None, "--grouped")]
Grid = Annotated[int, option("The number of points on a curve.", "N", min=2)]
OnScale = Annotated[Scale, option("response, or raw: the score before the link.", "NAME")]
OwnScale = Annotated[Scale | None, option("response or raw. Default: raw, with a link.", "NAME")]


def _explaining(*asked: str) -> Callable[[Callable[..., Any]], Any]:
    """Register a function from a job to a result. Typer sees the fields of `Options` instead."""
    parameters = signature(Options).parameters
    common = {
        each.name: parameters[each.name].replace(
            annotation=Annotated[each.type, each.metadata["option"]]
        )
        for each in fields(Options)
        if each.name in asked or not each.metadata.get("on_request")
    }
    if "new" in asked:
        common["new"] = common["new"].replace(default=Parameter.empty)

    def register(command: Callable[..., Any]) -> Any:
        @wraps(command)
        def run(**given: Any) -> int:
            from paribus.cli.jobs import run_job

            inputs = Options(**{name: given.pop(name) for name in common})
            return run_job(command.__name__, inputs, partial(command, **given))

        _, *own = signature(command).parameters.values()
        shown = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (*own, *common.values())]
        run.__signature__ = Signature(shown)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in shown}
        return app.command()(run)

    return register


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

    run_demo(output)


@_explaining("page", "by")
def report(
    job: "Job",
    title: Annotated[str | None, option("The page's heading.", "TEXT")] = None,
    max_rows: Annotated[int | None, option("Use fewer rows, for speed.", "N", min=2)] = None,
    max_features: Annotated[int, option("The features with charts.", "N", min=1)] = REPORT_FEATURES,
    max_classes: Annotated[int, option("The classes with charts.", "N", min=1)] = REPORT_CLASSES,
    lookup: Annotated[bool, option("Embed the rows, to be looked up.", None, "--lookup")] = False,
    static: Annotated[bool, option("Write a page without scripts.", None, "--static")] = False,
    changeable: Annotated[list[str] | None, option(_CHANGEABLE, "COL[=RULE]")] = None,
    no_examples: Annotated[bool, option("Show no real row.", None, "--no-examples")] = False,
    loss: Loss = None,
) -> None:
    """Write one offline HTML page that explains a model."""
    target = job.inputs.target
    job.explainer.report(
        job.inputs.page,
        title=title or (target and f"What drives the predicted {target}"),
        notes=job.notes,
        max_rows=max_rows,
        max_features=max_features,
        max_classes=max_classes,
        lookup=lookup,
        interactive=not static,
        by=job.by,
        changeable=job.rules(changeable, "--changeable") or None,
        examples=not no_examples,
        loss=loss,
        lookup_note=job.lookup_note(),
    )


@_explaining("output", "drawn", "by")
def pdp(
    job: "Job", features: Features = None, grid: Grid = GRID_POINTS, scale: OnScale = "response"
) -> Any:
    """Partial dependence: the mean prediction as a feature varies."""
    by = job.inputs.by and job.features.find(job.inputs.by, "--by")
    return job.explainer.pdp(job.terms(features), grid=grid, by=by, scale=scale)


@_explaining("output", "drawn", "rows")
def ice(
    job: "Job",
    features: Annotated[
        list[str] | None, option("A column. Repeatable. Default: each.", "COL", "--feature", "-f")
    ] = None,
    grid: Grid = GRID_POINTS,
    centered: Annotated[bool, option("Start each curve at zero.", None, "--centered")] = False,
    scale: OnScale = "response",
) -> Any:
    """Individual conditional expectation: the predictions of 200 rows as a feature varies."""
    terms, rows = job.terms(features, pairs=False), job.rows or 200
    return job.explainer.ice(terms, grid=grid, rows=rows, centered=centered, scale=scale)


@_explaining("output", "drawn")
def ale(
    job: "Job",
    features: Features = None,
    bins: Annotated[int, option("The number of bins.", "N", min=1)] = BINS,
    scale: OnScale = "response",
) -> Any:
    """Accumulated local effects: a feature's effect, sound when features are correlated."""
    return job.explainer.ale(job.terms(features), bins=bins, scale=scale)


@_explaining("output")
def importance(
    job: "Job",
    loss: Loss = None,
    repeats: Annotated[int, option("The number of shuffles.", "N", min=1)] = REPEATS,
    grouped: Grouped = False,
    similar: Annotated[bool, option("Shuffle among similar rows.", None, "--conditional")] = False,
) -> Any:
    """Permutation importance: how much the loss grows when a feature is shuffled."""
    return job.explainer.importance(
        loss=loss, n_repeats=repeats, groups="auto" if grouped else None, conditional=similar
    )


@_explaining("output", "drawn", "row", "rows", "wide")
def shap(
    job: "Job",
    scale: OwnScale = None,
    conditional: Annotated[
        bool, option("Respect the dependence between features.", None, "--conditional")
    ] = False,
) -> Any:
    """SHAP values: each feature's contribution to each row's prediction."""
    rows = job.rows or job.rows_to_draw()
    return job.explainer.shap(rows=rows, scale=scale or "auto", conditional=conditional)


@_explaining("output", "row", "rows")
def reasons(
    job: "Job",
    n: Annotated[int, option("The most reasons for a row.", "N", "-n", min=1)] = 4,
    direction: Annotated[
        Literal["both", "up", "down"], option("both, up or down.", "NAME")
    ] = "both",
    name: Annotated[list[str] | None, option("Your wording. Repeatable.", "COL=TEXT")] = None,
    of: Annotated[str | None, option("Default: the predicted one.", "LABEL", "--class")] = None,
    no_text: Annotated[bool, option("Leave out the sentences.", None, "--no-text")] = False,
    scale: OwnScale = None,
) -> Any:
    """The leading reasons for each prediction, with a sentence for each."""
    names, output = job.by_feature(name, "--name"), job.output(of)
    values = job.explainer.shap(rows=job.rows, scale=scale or "auto")
    return values.reasons(n, direction=direction, names=names, output=output, text=not no_text)


@_explaining("output", "drawn", "row", "rows")
def counterfactuals(
    job: "Job",
    to: Annotated[str | None, option("A class, or a range such as 0.8: or 5:9.", "GOAL")] = None,
    fixed: Annotated[list[str] | None, option("Never change this. Repeatable.", "COL")] = None,
    allowed: Annotated[
        list[str] | None, option("up, down, LOW:HIGH or values as a,b. Repeatable.", "COL=RULE")
    ] = None,
    max_changes: Annotated[int, option("The most changes in one option.", "N", min=1)] = 3,
    n: Annotated[int, option("The most options for a row.", "N", "-n", min=1)] = 3,
    usual: Annotated[bool, option("Only rows like real ones.", None, "--within-support")] = False,
) -> Any:
    """The nearest changes that would bring a row's prediction to a goal."""
    return job.explainer.counterfactuals(
        rows=job.rows,
        target=to and job.goal(to),
        fixed=job.features.find_all(fixed, "--fixed"),
        allowed=job.rules(allowed, "--allowed"),
        max_changes=max_changes,
        n=n,
        within_support=usual,
    )


@_explaining("output", "rows")
def monotonicity(
    job: "Job",
    up: Annotated[list[str] | None, option(_DIRECTION.format("fall"), "COL")] = None,
    down: Annotated[list[str] | None, option(_DIRECTION.format("rise"), "COL")] = None,
    of: Annotated[str | None, option("The class to check, of several.", "LABEL", "--class")] = None,
) -> Any:
    """Check that predictions only rise or only fall with a column. Exits with 3 if they do not."""
    if not (up or down):
        raise ValueError("Name the columns to check with --up COL or --down COL.")
    expected = job.directions(up, down)
    return job.explainer.monotonicity(expected, rows=job.rows, output=job.output(of))


@_explaining("output", "drawn", "new", "timeline", "periods")
def drift(job: "Job", loss: Loss = None, grouped: Grouped = False) -> Any:
    """Compare the NEW rows with those of DATA: what has moved, and what raised the loss."""
    return job.explainer.drift(**job.new, loss=loss, groups="auto" if grouped else None)


@app.command()
def warm_up() -> None:
    """Compile the kernels now, as when building an image, so that no later call waits."""
    from paribus.engines.tree.warm_up import warm_up

    print(f"The compiled kernels are in {warm_up()}")
