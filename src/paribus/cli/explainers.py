"""From the command's options to an Explainer, with a saved model or with one fitted here."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from paribus.cli.data.columns import holds_text, utc_offsets
from paribus.cli.data.names import Names, label_among, loose
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import expected_by
from paribus.cli.models.fitting import fit_default
from paribus.cli.models.matching import distinct, with_classes, with_model_labels
from paribus.cli.new_rows import read_new
from paribus.cli.selecting import Selection, select
from paribus.cli.wording import in_options, note
from paribus.data.table.clusters import cluster_codes, cluster_labels
from paribus.explainer import Explainer
from paribus.models.description import Expected


@dataclass(frozen=True)
class Setting:
    """An explainer whose positions are the file's rows, and what else the files give."""

    explainer: Explainer
    by: Any
    """The feature, or the labels by row, that --by names."""
    n_fitted: int
    """The rows that the command's own model was fitted on."""
    new: dict[str, Any]
    """The new rows, as the arguments of `drift`."""


def set_up(model: Any, inputs: Options, client: Any) -> Setting:
    expected = expected_by(model)
    data = select(inputs, expected, inputs.classes or getattr(model, "classes_", ()))
    frame, y, names, inputs = data.frame, data.y, data.features, data.inputs
    weights, carried, n_fitted = inputs.weight and frame[inputs.weight], _carried(frame, inputs), 0
    if model is None:
        exposure, clusters = carried.get("--exposure"), carried.get("--clusters")
        model, X, held_out = fit_default(frame[names], y, weights, exposure, inputs, clusters)
        if inputs.row is not None:
            is_fitted = inputs.row in y.index.difference(held_out)
            note(f"The model was {'' if is_fitted else 'not '}fitted on row {inputs.row:,}.")
        n_fitted, y, names = len(y) - len(held_out), y[held_out], list(X)
    else:
        X, y = _for_model(frame[names], expected), with_classes(model, y, inputs.classes)
    X, rows = X.assign(**carried), None
    if isinstance(X, pd.DataFrame):
        X, y, weights = _explained(X, y, weights, inputs.row)
        rows = X.index
    explainer = Explainer(
        model,
        _as_fitted(X, expected),
        y,
        sample_weight=weights,
        categorical=[name for name in names if name in inputs.categorical],
        feature_names=[*names, *carried],
        one_hot=_blocks(inputs, data.features, names),
        clusters=inputs.clusters and "--clusters",
        engine=inputs.engine,
        n_jobs=inputs.jobs,
        random_state=inputs.seed,
        client=client,
        offset=[name for name in carried if name.startswith("--offset")] or None,
        exposure=inputs.exposure and "--exposure",
        link=inputs.link,
        returns=inputs.returns,
        pos_label=inputs.pos_label and _class_named(inputs.pos_label, model, y),
        threshold=inputs.threshold,
    )
    named, known = len(inputs.classes), len(explainer._context.predictor.classes or ())
    if named and named != known:
        raise ValueError(f"--classes names {named} classes, but the model has {known}.")
    if not n_fitted and rows is not None and inputs.timezone is None:
        _refuse_unknown_clock(explainer, X, data.cells[names], expected)
    by: Any = inputs.by
    if rows is not None:
        _name_rows(explainer, rows, pd.Index(frame[inputs.id][rows]) if inputs.id else None)
    if rows is not None and by in frame and by not in explainer.features:
        by = pd.Index(frame[by].astype(object).reindex(range(rows[-1] + 1)))
    elif by:
        by = Names(map(str, explainer.features)).find(by, "--by")
    new = _new_rows(inputs.new, data, model, expected) if inputs.new else {}
    return Setting(explainer, by, n_fitted, new)


def _refuse_unknown_clock(explainer: Explainer, X: Any, cells: Any, expected: Expected) -> None:
    """Summer and winter offsets do not name their zone, which a model that reads hours needs."""
    for name, (source, texts) in zip(X, cells.items(), strict=False):
        is_zoned = isinstance(X[name].dtype, pd.DatetimeTZDtype) and holds_text(texts)
        if not is_zoned or utc_offsets(texts.astype(str)).nunique() < 2:
            continue
        elsewhere = X.sample(min(len(X), 500), random_state=0)
        elsewhere[name] = elsewhere[name].dt.tz_convert("Asia/Kolkata")
        try:
            explainer._context.including(_as_fitted(elsewhere, expected), "X")
        except ValueError:
            raise ValueError(
                f"The times in {source!r} have several UTC offsets, and the model reads their "
                "clock. Pass its zone, such as --timezone Europe/Oslo or UTC."
            ) from None


def _new_rows(path: Path, data: Selection, model: Any, expected: Expected) -> dict[str, Any]:
    inputs = data.inputs
    try:
        frame, periods = read_new(data, path)
        X = _for_model(frame[data.features], expected).assign(**_carried(frame, inputs))
        y = frame[inputs.target] if inputs.target in frame.columns else None
        y = None if y is None else with_classes(model, y, inputs.classes)
    except ValueError as error:
        raise ValueError(f"In {path.name}: {in_options(error)}") from error
    if inputs.target and y is None:
        note(f"{path.name} has no column {inputs.target!r}, so its loss is unknown.")
    weights = inputs.weight and frame[inputs.weight]
    return {"X": _as_fitted(X, expected), "y": y, "by": periods, "sample_weight": weights}


def _carried(frame: Any, inputs: Options) -> dict[str, Any]:
    """The columns that are no features, under new names: the model may take them as such too."""
    carried = {f"--offset {name}": frame[name] for name in inputs.offset}
    if inputs.exposure:
        carried["--exposure"] = frame[inputs.exposure]
    if inputs.clusters in frame.columns:  # new rows may lack it
        labels = frame[inputs.clusters]
        if isinstance(frame, pd.DataFrame):  # as numbers, which also fit into an array
            codes = cluster_codes(cluster_labels(labels, frame, len(frame)))
            labels = pd.Series(codes, frame.index)
        carried["--clusters"] = labels
    return carried


def _for_model(X: Any, expected: Expected) -> Any:
    names = dict(zip(X.columns, expected.names or X.columns, strict=True))
    return with_model_labels(X, expected).rename(columns=names)


def _as_fitted(X: Any, expected: Expected) -> Any:
    is_array = expected.width and not (expected.reads_categories or expected.names)
    return X.to_numpy() if is_array and isinstance(X, pd.DataFrame) else X


def _blocks(inputs: Options, offered: list[str], used: list[str]) -> Any:
    """The argument `one_hot`. The command's own model uses no dummy that never varies."""
    blocks = {}
    for name, _, listed in (text.partition("=") for text in inputs.one_hot):
        start = re.compile(re.escape(loose(name).rstrip("_")) + r"[\W_]")
        members = [column for column in offered if start.match(loose(column))]
        members = Names(offered).find_all(listed.split(","), "--one-hot") if listed else members
        if len(members) < 2:
            raise ValueError(
                f"--one-hot {name} needs two or more columns. Give the start of their names, or "
                f"list them as in --one-hot {name}=COL,COL."
            )
        blocks[name.rstrip("_")] = [column for column in members if column in used]
    return blocks or (False if inputs.no_one_hot else "auto")


def _explained(X: pd.DataFrame, y: Any, weights: Any, row: int | None) -> tuple[Any, Any, Any]:
    """The rows of y. Another `row` joins them without weight, and so stays out of averages."""
    rows = X.index if y is None else y.index
    if row is None or row in rows:
        return X.loc[rows], y, None if weights is None else weights[rows]
    rows = rows.union([row])
    weights = pd.Series(1.0 if weights is None else weights, rows).mask(rows == row, 0)
    return X.loc[rows], y.reindex(rows, method="nearest"), weights


def _class_named(text: str, model: Any, y: Any) -> Any:
    known = list(getattr(model, "classes_", ())) or ([] if y is None else distinct(y))
    if len(known) > 2:  # the explainer says why there is no choice
        return text
    return label_among(pd.Series(known or [0, 1]).tolist(), text, "--pos-label")


def _name_rows(explainer: Explainer, rows: pd.Index, labels: pd.Index | None) -> None:
    """Make all results count rows as the file does."""
    context: Any = explainer._context
    names = {"labels": rows if labels is None else labels, "has_default_labels": labels is None}
    table = replace(context.data, origin=rows.to_numpy(), **names)
    explainer._context = replace(context, data=table, n_given=int(rows[-1]) + 1)
