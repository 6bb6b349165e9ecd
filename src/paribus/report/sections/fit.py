"""How well the model predicts, judged as the users of each kind of model judge it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from paribus.data.distribution import Distribution
from paribus.data.moments import Moments
from paribus.data.types import Array, Floats, Ints
from paribus.methods.losses.loss import Loss
from paribus.plots.data.text import Z95, number, percent
from paribus.report.charts.bands import bars
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.disclosure import FEWEST, pooled
from paribus.report.parts import Card, Chart, Finding, Section, TextTable
from paribus.report.sections.calibration import bias_sentence, calibration_card
from paribus.report.sections.decisions import at_cutoff, decision_rule
from paribus.report.study import Study
from paribus.report.words import SHARE, Unit, full, named, rows_used

_MOST_CLASSES = 12


class _Fit(NamedTuple):
    sentence: str
    """For the summary too."""
    figures: list[tuple[str, str]]
    cards: list[Card]
    details: str = ""


def fit_section(study: Study) -> Section | None:
    loss, y = study.loss, study.table.y
    if loss is None or y is None:
        return None
    fit = _judge(study, loss)(study, loss, y)
    bias = bias_sentence(study)
    caveat = "If the model was trained on these rows, it will do worse on new ones."
    if study.is_out_of_fold:
        caveat = "Each row is predicted by a version of the model that was not trained on it."
    return Section(
        "fit",
        "How well it predicts",
        " ".join(filter(None, [fit.sentence, bias, fit.details, caveat])),
        fit.cards,
        fit.figures,
        findings=[Finding(text, "fit") for text in (fit.sentence, bias) if text],
        basis=f"Measured on {rows_used(study.table.n_rows, study.n_counted)}.",
    )


def _judge(study: Study, loss: Loss) -> Callable[[Study, Loss, Array], _Fit]:
    if loss.target.is_multilabel:
        return _labels
    if loss.target.classes is not None:
        return _classes
    return _amounts if study.estimates_mean else _quantiles if study.estimates_y else _order


def _against_constant(study: Study, loss: Loss) -> str:
    """The model's loss beside that of the best single answer, which is a mean or a quantile."""
    table, predictions = study.totals
    assert table.y is not None
    y, weights = table.y, table.given_weights
    exposure = table.exposure if study.context.schema.is_per_unit else np.ones(table.n_rows)
    observed, shares = study.observations.T, np.array(study.objective.parameter)
    if study.objective.loss != "quantile":
        shares = np.full(len(observed), 0.5)
    each = zip(observed, shares, strict=True)
    middles = [Distribution.of(own, study.table.weights).quantiles(share) for own, share in each]
    guesses = [np.outer(exposure, c) for c in (study.mean(observed.T), middles)]
    with np.errstate(all="ignore"):
        totals = [loss.total(y, guess, weights) for guess in guesses[: 2 - study.predicts_classes]]
    best = int(np.nan_to_num(totals, nan=np.inf).argmin())
    own, constant = loss.total(y, predictions, weights), totals[best]
    first, second = Unit().apart(own, constant)
    answer = "probability" if study.unit.is_share else "rate" if np.ptp(exposure) else "prediction"
    sentence = (
        f"The model's error ({loss.name}) is {first}, against {second} for giving every row the "
        f"same {answer}"
    )
    if not own < constant:
        return f"{sentence}, so by this measure it is no better than that."
    doubt = ""
    if loss.per_row is not None:
        gains = loss.per_row(y, guesses[best]) - loss.per_row(y, predictions)
        gain = Moments.of(gains, table.weights, table.clusters)
        doubt = ", which could be chance" * (not gain.mean > Z95 * gain.std_error)
    return f"{sentence}: {percent(1 - own / constant)} less{doubt}."


def _amounts(study: Study, loss: Loss, y: Array) -> _Fit:
    """With an exposure, misses are those of a row's total, and the chart is of rates."""
    table, predictions = study.totals
    assert table.y is not None
    rates, wanted = study.observations, loss.target.numbers(table.y)
    exposure = table.exposure if study.context.schema.is_per_unit else 1.0
    mean = partial(np.average, weights=table.weights)
    sentences, figures = [], [_own_figure(study, loss)]
    for k in study.outputs:
        actual, of = wanted[:, k], "" if study.has_one_output else f" ({full(study.name_of(k))})"
        error, naive = predictions[:, k] - actual, study.mean(rates[:, k]) * exposure - actual
        miss, root = number(mean(np.abs(error))), number(np.sqrt(mean(error**2)))
        if of or loss.name != "mean absolute error":
            figures.append((miss, f"Mean absolute error{of}: the average miss"))
        if of or loss.name != "root mean squared error":
            figures.append((root, f"Root mean squared error{of}: large misses count more"))
        subject = (
            "prediction for a row's whole exposure" if np.ndim(exposure) else study.quantity(k)
        )
        sentences.append(f"The {subject} is off by {miss} on average.")
        if np.ptp(rates[:, k]):
            r2 = f"{1 - mean(error**2) / mean(naive**2):.3f}".replace("-", "−")
            figures.append((r2, f"R²{of}: 1 is perfect, and 0 is like guessing the mean"))
    if (wanted == 0).mean() > 0.5:
        sentences.append("Most true values are 0, so that miss says little about the model.")
    cards = [calibration_card(study, k) for k in study.outputs]
    if not np.ptp(rates, axis=0).any():
        return _Fit("The true value is the same in every row.", figures, cards, " ".join(sentences))
    return _Fit(_against_constant(study, loss), figures, cards, " ".join(sentences))


def _own_figure(study: Study, loss: Loss) -> tuple[str, str]:
    table, predictions = study.totals
    assert table.y is not None
    name = loss.name[0].upper() + loss.name[1:]
    total = loss.total(table.y, predictions, table.given_weights)
    return number(total), f"{name}: the error by which this page judges the model; less is better"


def _quantiles(study: Study, loss: Loss, y: Array) -> _Fit:
    shares = study.mean(loss.target.numbers(y) <= study.predictions)
    sentences = [
        f"The {study.quantity(k)} is meant to reach the true value in "
        f"{percent(study.objective.parameter[k])} of the rows, and does in {percent(shares[k])}."
        for k in study.outputs
    ]
    sentence = " ".join([_against_constant(study, loss), *sentences])
    return _Fit(sentence, [_own_figure(study, loss)], [])


def _order(study: Study, loss: Loss, y: Array) -> _Fit:
    """A survival model, whose loss is 1 − concordance."""
    right = 1 - loss.total(y, study.predictions, study.table.given_weights)
    sentence = (
        f"Of two rows, the model tells which has its event first in {percent(right)} of the pairs "
        "where that is known; guessing does in 50%."
    )
    return _Fit(sentence, [(f"{right:.3f}", "Concordance: 1 is perfect, and 0.5 is chance")], [])


def _classes(study: Study, loss: Loss, y: Array) -> _Fit:
    classes, codes = loss.target.classes or (), loss.target.codes(y)
    truths, names = pooled(study.subjects, codes, list(map(full, classes)), "rarer classes")
    fit = _Fit(str(study.context.predictor.cutoff.doubt), [], [])
    if study.decides:
        fit = _decisions(study, codes, truths, names)
    sentence, figures, cards, _ = fit
    if study.has_one_output and len(names) == 2:
        other, explained = map(named, classes)
        auc = roc_auc_score(codes, study.predictions[:, 0], sample_weight=study.table.weights)
        meaning = f"how often a {explained} row ranks above a {other} row; 0.5 is chance"
        figures.append((f"{auc:.3f}", f"ROC AUC: {meaning}"))
        if loss.target.has_probabilities:
            cards.append(calibration_card(study, 0))
        if len(np.unique(study.subjects)) >= 10 * FEWEST:
            cards.append(_lift(study, codes, explained))
    if loss.target.has_probabilities and np.ptp(codes):
        figures.insert(0, _own_figure(study, loss))
        sentence = f"{_against_constant(study, loss)} {sentence}"
    return fit._replace(sentence=sentence)


def _decisions(study: Study, codes: Ints, truths: Ints, names: list[str]) -> _Fit:
    """`truths` are the true classes as places in `names`, where rare ones are pooled."""
    classes, weights, start = study.classes or (), study.table.weights, at_cutoff(study)
    decided = study.decide(study.predictions)
    right, blind = study.mean(decided == codes), np.bincount(codes, weights).max() / weights.sum()
    figures = [(percent(right), "of the rows are put in the right class")]
    accuracy = (
        f"{start}, the model picks the right class for {percent(right)} of the rows; always "
        f"answering the commonest class is right for {percent(blind)}."
    )
    if len(names) < 2:
        return _Fit(accuracy, figures, [])
    found = np.bincount(truths, weights * (decided == codes)) / np.bincount(truths, weights)
    cards = [_confusion(study, truths, names, decided)] if len(classes) <= _MOST_CLASSES else []
    if not study.has_one_output:
        return _Fit(accuracy, figures, [*cards, _hits("Found, by true class", names, found)])
    other, explained = map(named, classes)
    sentence = (
        f"{start}, the model finds {percent(found[1])} of the {explained} rows, and mistakes "
        f"{percent(1 - found[0])} of the {other} rows for {explained}."
    )
    return _Fit(sentence, figures, cards, accuracy)


def _confusion(study: Study, truths: Ints, names: list[str], decided: Ints) -> Card:
    """Counts of rows, with each true class's shares by weight."""
    classes, lines = study.classes or (), []
    for place, name in enumerate(names):
        own = truths == place
        counts = np.bincount(decided[own], minlength=len(classes))
        shares = np.bincount(decided[own], study.table.weights[own], len(classes))
        cells = zip(counts, shares / shares.sum(), strict=True)
        lines.append([f"Truly {name}", *(f"{n:,} ({percent(share)})" for n, share in cells)])
    table = TextTable(["Rows", *(f"Decided {full(each)}" for each in classes)], lines)
    remark = f"{decision_rule(study)} Each line's percentages add up to 100."
    return Card(title="Decisions against what happened", tables=[table], remark=remark)


def _lift(study: Study, codes: Ints, explained: str) -> Card:
    """Rows with equal predictions are taken in proportion."""
    weights = study.table.weights / study.table.weights.sum()
    _, ranks = np.unique(-study.predictions[:, 0], return_inverse=True)
    taken, hits = (np.append(0, np.bincount(ranks, w).cumsum()) for w in (weights, weights * codes))
    shares = np.arange(1, 11) / 10
    caught = np.interp(shares, taken, hits) / hits[-1]
    title = "rows taken, highest predictions first (%)"
    points = ChartPoints.plain(
        "Rows taken", title, 100 * shares, [percent(each) for each in shares]
    )
    curves = [Curve("By the model", caught / shares), Curve("At random", np.ones(len(shares)))]
    sentence = (
        f"The tenth of the rows with the highest predictions holds {percent(caught[0])} of all "
        f"{explained} rows: {number(caught[0] / shares[0], 2)} times what a random tenth would. "
        "That ratio is the lift."
    )
    return Card([Chart("", sentence, Curves(points, curves, "lift", Unit()).drawing())], "Lift")


def _labels(study: Study, loss: Loss, y: Array) -> _Fit:
    is_right = loss.target.chosen(study.predictions) == loss.target.numbers(y)
    whole = percent(study.mean(is_right.all(axis=1)))
    hits = _hits("Right, by label", list(study.context.predictor.outputs), study.mean(is_right))
    sentence = f"The model gets every label right for {whole} of the rows."
    return _Fit(sentence, [(whole, "of the rows are wholly right")], [hits])


def _hits(title: str, names: Sequence[object], shares: Floats) -> Card:
    shown = np.argsort(shares, kind="stable")[:_MOST_CLASSES]
    sentence = "The model is right for every row."
    if shares.min() < 1:
        sentence = (
            f"It does worst on {named(names[shown[0]])}, where it is right for "
            f"{percent(shares.min())} of the rows."
        )
    if len(shown) < len(names):
        sentence += f" The chart shows the {len(shown)} hardest of {len(names):,}."
    header = ("Class", "Predicted right")
    drawing = bars([(names[i],) for i in shown], shares[shown], None, header, SHARE)
    return Card([Chart("", sentence, drawing)], title)
