"""`CalibratedClassifierCV`: the mean over its folds of a function of each fold's scores."""

from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import links
from paribus.models.wrappers.composition import Composition, Part, Site, explained, shares


def calibrated(model: Any, method: str, site: Site) -> Composition:
    folds = [_fold(each, site) for each in model.calibrated_classifiers_]
    return folds[0] if len(folds) == 1 else Composition.mean(folds, site.width)


def _fold(fold: Any, site: Site) -> Composition:
    has_scores = hasattr(fold.estimator, "decision_function")
    part = site.part(fold.estimator, "decision_function" if has_scores else "predict_proba")
    if fold.method == "temperature":
        return _tempered(part, float(fold.calibrators[0].beta_), has_scores)
    if fold.method == "sigmoid" and site.width == 1:  # in this form link="logit" undoes it exactly
        (platt,) = fold.calibrators
        return Composition([part], [np.array([[-platt.a_]])], -platt.b_, links.LOGIT.respond)
    curves = [_curve(each) for each in fold.calibrators]
    if site.width == 1:
        return Composition([part], finish=curves[0])
    seen = np.searchsorted(fold.classes, fold.estimator.classes_)  # a fold can lack a rare class
    return Composition([part], finish=partial(_by_class, curves, seen, site.width))


def _curve(calibrator: Any) -> Any:
    if hasattr(calibrator, "a_"):
        return partial(_platt, calibrator.a_, calibrator.b_)
    knots = (calibrator.X_thresholds_, calibrator.y_thresholds_)
    return partial(np.interp, xp=knots[0].astype(np.float64), fp=knots[1].astype(np.float64))


def _platt(slope: float, level: float, scores: Floats) -> Floats:
    return links.sigmoid(-(slope * scores + level))


def _by_class(curves: list[Any], seen: Any, n_classes: int, scores: Floats) -> Floats:
    chances = np.zeros((len(scores), n_classes), order="F")
    for place, curve, column in zip(seen, curves, scores.T, strict=False):
        chances[:, place] = curve(column)
    return shares(chances)


def _tempered(part: Part, beta: float, has_scores: bool) -> Composition:
    """softmax(beta × scores), where two classes have the scores -s and s."""
    if not has_scores:
        return Composition([part], finish=partial(_tempered_chances, beta))
    if part.width == 1:
        return Composition([part], [np.array([[2 * beta]])], finish=links.LOGIT.respond)
    return Composition([part], [beta * np.eye(part.width)], finish=links.SOFTMAX.respond)


def _tempered_chances(beta: float, chances: Floats) -> Floats:
    if chances.shape[1] == 1:
        chances = np.hstack([1 - chances, chances])
    return explained(links.softmax(beta * np.log(chances.clip(0) + 1e-12)))
