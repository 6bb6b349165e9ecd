"""Which class a prediction speaks of, and where the model decides for it. Binding settles both."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from paribus.data.dataset import Table
from paribus.data.moments import Moments
from paribus.models.description import Cutoff
from paribus.models.predictor import Predictor

_ROWS_OF_A_CLASS = 500
_TO_CONFIRM, _TO_REVERSE = 2.0, 3.0
"""In standard errors. The sorted order is the usual one, so it takes less to confirm."""
_TIE = 1e-6
_FEW_DECISIONS = 0.03
"""A support vector machine's labels and probabilities can differ on about this share of rows."""


def class_order(model: Predictor, table: Table, classes: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """Two sorted classes, with the one last that a function's one output speaks of.

    That is 1 or True by convention. Of other labels, it is the one whose rows get clearly higher
    predictions; None if neither's do.
    """
    if classes[1] == 1 or table.y is None:
        return classes
    found = []
    for label in classes:
        rows = np.flatnonzero((table.y == label) & (table.weights > 0))
        if len(rows := rows[:: len(rows) // _ROWS_OF_A_CLASS + 1]) < 2:
            return None
        predictions = model.predict(table.schema.write(table.rows(rows)), "response")
        found.append(Moments.of(predictions[:, 0], np.ones(len(rows))))
    gap, error = found[1].mean - found[0].mean, np.hypot(*(each.std_error for each in found))
    if gap < -_TO_REVERSE * error:
        return classes[::-1]
    return classes if gap > _TO_CONFIRM * error else None


def own_cutoff(model: Predictor, sample: Any) -> Cutoff:
    """Where the model's own `predict` decides, as far as that is known."""
    if len(model.classes or ()) != 2:
        return _held_against_predict(model, Cutoff(), sample) if model.classes else Cutoff()
    cutoff = model.description.cutoff()
    if model.description.cuts_score and model.units != "decision score":
        if model.link is None:
            return Cutoff(doubt="The model decides by a score that its probability does not show.")
        value = model.link.respond(np.array([cutoff.level("decision score")])).item()
        cutoff = cutoff if cutoff.value is None else cutoff._replace(value=value)
    return _held_against_predict(model, cutoff, sample)


def _held_against_predict(predictor: Predictor, cutoff: Cutoff, sample: Any) -> Cutoff:
    model, classes, described = predictor.model, predictor.classes or (), predictor.description
    if described.takes_likeliest or described.respond or not hasattr(model, "predict"):
        return cutoff
    if described.is_known and predictor.units != "probability":
        return cutoff
    call = (
        partial(described.around_calls, model.predict) if described.around_calls else model.predict
    )
    labels, responses = np.ravel(call(deepcopy(sample))), predictor.predict(sample, "response")
    if len(labels) != len(responses) or not set(labels.tolist()) <= set(classes):
        return cutoff
    level = cutoff.level(predictor.units)
    # With two classes, the cut-off is the score of the first.
    scores = np.c_[np.full(len(labels), level), responses][:, -len(classes) :]
    decided = np.array([classes.index(label) for label in labels.tolist()])
    differs = scores[np.arange(len(labels)), decided] < scores.max(axis=1) - _TIE
    by_chance = 3 * np.sqrt(_FEW_DECISIONS / len(differs))
    if differs.mean() <= (_FEW_DECISIONS + by_chance) * described.is_known:
        return cutoff
    if len(classes) > 2:
        return Cutoff(doubt="The model's predict does not always choose the likeliest class.")
    doubt = f"The model's predict does not decide at a {predictor.units} of {level:g}"
    low = responses[decided == 0].max(initial=-np.inf)
    high = responses[decided == 1].min(initial=np.inf)
    if -np.inf < low < high < np.inf:
        doubt += f", but between {low:.3g} and {high:.3g}"
    return Cutoff(doubt=doubt + ".")
