"""From the command's options to an Explainer, with a saved model or with one fitted here."""

from dataclasses import replace
from typing import Any

import pandas as pd

from paribus.cli.data.names import label_among
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import expected_by
from paribus.cli.models.fitting import fit_default
from paribus.cli.models.matching import distinct, with_classes, with_model_labels
from paribus.cli.selecting import select
from paribus.cli.wording import note
from paribus.explainer import Explainer


def make_explainer(model: Any, inputs: Options, client: Any) -> tuple[Explainer, Any]:
    """The explainer, and the feature or the labels that --by names."""
    expected = expected_by(model)
    frame, y, names, inputs = select(
        inputs, expected, inputs.classes or getattr(model, "classes_", ())
    )
    weights, exposure = (name and frame[name] for name in (inputs.weight, inputs.exposure))
    if model is None:
        model, X, held_out = fit_default(frame[names], y, weights, exposure, inputs)
        if inputs.row is not None:
            is_fitted = inputs.row in y.index.difference(held_out)
            note(f"The model was {'' if is_fitted else 'not '}fitted on row {inputs.row:,}.")
        y, names = y[held_out], list(X)
    else:
        X, y = with_model_labels(frame[names], expected), with_classes(model, y, inputs.classes)
        X = X.rename(columns=dict(zip(names, expected.names or names, strict=True)))
    # Under names of their own, since the model may take the same columns as features.
    offsets = {f"--offset {name}": frame[name] for name in inputs.offset}
    carried = offsets | ({} if exposure is None else {"--exposure": exposure})
    X, rows = X.assign(**carried), None
    if isinstance(X, pd.DataFrame):
        X, y, weights = _explained(X, y, weights, inputs.row)
        is_array = not expected.reads_categories and expected.width and not expected.names
        X, rows = X.to_numpy() if is_array else X, X.index  # as it was fitted
    explainer = Explainer(
        model,
        X,
        y,
        sample_weight=weights,
        categorical=[name for name in names if name in inputs.categorical],
        feature_names=[*names, *carried],
        engine=inputs.engine,
        n_jobs=inputs.jobs,
        random_state=inputs.seed,
        client=client,
        offset=list(offsets) or None,
        exposure=inputs.exposure and "--exposure",
        link=inputs.link,
        returns=inputs.returns,
        pos_label=inputs.pos_label and _class_named(inputs.pos_label, model, y),
        threshold=inputs.threshold,
    )
    named, known = len(inputs.classes), len(explainer._context.predictor.classes or ())
    if named and named != known:
        raise ValueError(f"--classes names {named} classes, but the model has {known}.")
    if rows is None:
        return explainer, inputs.by
    _name_rows(explainer, rows, pd.Index(frame[inputs.id][rows]) if inputs.id else None)
    if inputs.by in (None, *names):
        return explainer, inputs.by
    return explainer, pd.Index(frame[inputs.by].astype(object).reindex(range(rows[-1] + 1)))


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
