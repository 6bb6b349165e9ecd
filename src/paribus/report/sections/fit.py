"""How well the model predicts."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from sklearn.metrics import roc_auc_score

from paribus.data.types import Floats
from paribus.methods.losses.target import Target
from paribus.plots.core import ranking, style
from paribus.plots.core.style import number
from paribus.report.parts import Card, Chart, Section, chart
from paribus.report.study import Study
from paribus.report.words import counted, named, percent, rows_used

_DOTS = 2_000
_BARS = 12


def fit_section(study: Study) -> Section | None:
    if study.loss is None:
        return None
    target = study.loss.target
    describe = _regression if target.classes is None else _classification
    figures, charts = (_labels if target.is_multilabel else describe)(study, target)
    return Section(
        "fit",
        "How well it predicts",
        "An explanation tells you about the data only as far as the model fits it. If the model "
        "was trained on these rows, it will do worse on new ones.",
        [Card([each]) for each in charts],
        figures=figures,
        finding=charts[0].sentence,
        basis=f"Measured on {rows_used(study.table.n_rows, study.n_rows)}.",
    )


_Findings = tuple[list[tuple[str, str]], list[Chart]]


def _regression(study: Study, target: Target) -> _Findings:
    assert study.table.y is not None
    wanted, figures, charts = target.numbers(study.table.y), [], []
    for k in study.outputs:
        actual, predicted = wanted[:, k], study.predictions[:, k]
        error, spread = predicted - actual, actual - study.mean(actual)
        miss = number(study.mean(np.abs(error)))
        of = f", {style.label(study.key(k))}" if target.n_outputs > 1 else ""
        sentence = f"The {study.quantity(k)} is off by {miss} on average"
        if np.ptp(actual):
            r2 = 1 - study.mean(error**2) / study.mean(spread**2)
            figures.append((f"{r2:.3f}", f"R²{of}"))
            sentence += (
                f"; always guessing the mean is off by {number(study.mean(np.abs(spread)))}."
            )
            sentence += (
                f" The model accounts for {percent(r2)} of the variation."
                if r2 > 0
                else " By squared error, the model is no better than that guess."
            )
        else:
            sentence += ". The true value is the same in every row."
        figures.append((miss, f"mean absolute error{of}"))
        figures.append((number(np.sqrt(study.mean(error**2))), f"root mean squared error{of}"))
        draw = partial(_scatter, actual, predicted, study.quantity(k))
        charts.append(chart("True against predicted values", sentence, draw))
    return figures, charts


def _scatter(actual: Floats, predicted: Floats, quantity: str, ax: Axes) -> None:
    shown = np.random.default_rng(0).permutation(len(actual))[:_DOTS]
    style.axes_for(ax)
    ax.scatter(predicted[shown], actual[shown], 12, style.MAIN, alpha=0.45, linewidths=0)
    ends = [predicted[shown].min(), predicted[shown].max()]
    ax.plot(ends, ends, color=style.MUTED, linewidth=1)
    style.readable_numbers(ax.xaxis, ax.yaxis)
    dots = f"{_DOTS:,} of {len(actual):,} rows" if len(actual) > _DOTS else "One dot per row"
    note = f"{dots}. Line: a perfect prediction."
    style.finish(ax, "True against predicted", style.label(quantity, 50), "true value", note)


def _classification(study: Study, target: Target) -> _Findings:
    assert study.table.y is not None
    assert target.classes is not None
    codes, weights = target.codes(study.table.y), study.table.weights
    is_right = target.chosen(study.predictions) == codes
    totals = np.bincount(codes, weights, len(target.classes))
    present = np.flatnonzero(totals)
    found = np.bincount(codes, weights * is_right, len(totals))[present] / totals[present]
    accuracy, blind = study.mean(is_right), totals.max() / totals.sum()
    figures = [(percent(accuracy), "predicted right"), (percent(blind), "in the commonest class")]
    if target.n_outputs == 1 and len(present) == 2:
        auc = roc_auc_score(codes, study.predictions[:, 0], sample_weight=weights)
        figures.append((f"{auc:.3f}", "ROC AUC (0.5 is chance)"))
    if target.has_probabilities and study.loss is not None:
        loss = study.loss.total(study.table.y, study.predictions, weights)
        figures.append((number(loss), study.loss.name))
    sentence = (
        f"The model picks the right class for {percent(accuracy)} of the rows; always answering "
        f"{named(target.classes[totals.argmax()])} is right for {percent(blind)}."
    )
    if found.min() < 1:
        hardest = named(target.classes[present[found.argmin()]])
        sentence += f" It does worst on the class {hardest}, finding {percent(found.min())} of it."
    counts = np.bincount(codes)[present]
    names = [
        f"{style.label(target.classes[c], 14)} ({counted(n, 'row')})"
        for c, n in zip(present, counts, strict=True)
    ]
    return figures, [_hits("Rows predicted right, by true class", sentence, names, found)]


def _labels(study: Study, target: Target) -> _Findings:
    assert study.table.y is not None
    is_right = target.chosen(study.predictions) == target.numbers(study.table.y)
    by_label, whole = study.mean(is_right), study.mean(is_right.all(axis=1))
    names = study.context.predictor.outputs
    sentence = f"The model gets every label right for {percent(whole)} of the rows."
    if whole < 1:
        hardest = named(names[by_label.argmin()])
        sentence += f" The hardest is {hardest}, which is right for {percent(by_label.min())}."
    hits = _hits("Rows predicted right, by label", sentence, list(map(str, names)), by_label)
    return [(percent(whole), "of rows wholly right")], [hits]


def _hits(title: str, sentence: str, names: list[str], shares: Floats) -> Chart:
    shown = np.argsort(shares, kind="stable")[:_BARS]
    notes = [f"The {_BARS} hardest of {len(names):,}."] if len(names) > _BARS else []
    names = [names[i] for i in shown]

    def draw(ax: Axes) -> None:
        values = 100 * shares[shown]
        ranking.ranked_bars(ax, names, values, title="Predicted right", xlabel="%", notes=notes)

    return chart(title, sentence, draw, 1.5 + 0.28 * len(shown), names)
