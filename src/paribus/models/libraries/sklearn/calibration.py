"""`CalibratedClassifierCV`: the mean over its folds of a function of each fold's scores."""

from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import links
from paribus.models.wrappers.composition import Composition, Part, Site, explained, shares

_METHODS = ("decision_function", "predict_proba")


def calibrated(model: Any, method: str, site: Site) -> Composition:
    folds = [_fold(each, site) for each in model.calibrated_classifiers_]
    return folds[0] if len(folds) == 1 else Composition.mean(folds, site.width)


def _fold(fold: Any, site: Site) -> Composition:
    from sklearn import calibration

    # From 1.10 on, scikit-learn prefers probabilities, and takes their log-odds unless isotonic.
    methods = getattr(calibration, "_CLASSIFIER_RESPONSE_METHODS", _METHODS)
    method = next(name for name in methods if hasattr(fold.estimator, name))
    part, before = site.part(fold.estimator, method), None
    if method == "predict_proba" and fold.method != "isotonic":
        before = _log_chances if fold.method == "temperature" else None
        if to_scores := getattr(calibration, "_ensure_logits", None):
            before = partial(to_scores, response_method_name=method, method=fold.method)
            if site.width == 1 and part.predictor.link is links.LOGIT:
                return _of_one_score(fold, Part(part.predictor, "raw"), spread=1)
    if site.width == 1 and fold.method != "isotonic" and before is None:
        return _of_one_score(fold, part, spread=2)
    if fold.method == "temperature":
        after = partial(_tempered, float(fold.calibrators[0].beta_))
    elif site.width == 1:
        after = _curve(fold.calibrators[0])
    else:
        seen = np.searchsorted(fold.classes, fold.estimator.classes_)  # a fold can lack a class
        after = partial(_by_class, list(map(_curve, fold.calibrators)), seen, site.width)
    return Composition([part], finish=partial(_in_turn, before, after))


def _of_one_score(fold: Any, part: Part, spread: int) -> Composition:
    """A sigmoid of a line, which link="logit" undoes. The classes are `spread` scores apart."""
    (fit,) = fold.calibrators
    slope, level = (-fit.a_, -fit.b_) if fold.method == "sigmoid" else (spread * fit.beta_, 0)
    return Composition([part], [np.full((1, 1), float(slope))], float(level), links.LOGIT.respond)


def _in_turn(before: Any, after: Any, outputs: Floats) -> Floats:
    return np.asarray(after(outputs if before is None else before(outputs)))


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


def _tempered(beta: float, scores: Floats) -> Floats:
    return explained(links.softmax(beta * scores))


def _log_chances(chances: Floats) -> Floats:
    if chances.shape[1] == 1:
        chances = np.hstack([1 - chances, chances])
    return np.asarray(np.log(chances.clip(0) + 1e-12))
