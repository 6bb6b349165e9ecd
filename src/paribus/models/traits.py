"""The raw score, link and threads of an estimator, from its type and settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paribus.models import links
from paribus.models.boosters import Traits, booster_traits
from paribus.models.links import Link
from paribus.models.statsmodels import is_statsmodels, statsmodels_traits
from paribus.models.wrappers.unwrapping import is_a


def traits_of(estimator: Any) -> Traits:
    if traits := booster_traits(estimator):
        return traits
    if is_statsmodels(estimator):
        return statsmodels_traits(estimator)
    score, link = _score_and_link(estimator)
    return Traits(score, link, has_own_threads=_starts_workers(estimator))


def _score_and_link(model: Any) -> tuple[Callable[[Any], Any] | None, Link | None]:
    if is_a(model, "GradientBoostingClassifier", "HistGradientBoostingClassifier"):
        binary = links.logit(2 if model.loss == "exponential" else 1)
        return model.decision_function, binary if len(model.classes_) == 2 else links.SOFTMAX
    if is_a(model, "LinearClassifierMixin") and hasattr(model, "predict_proba"):
        return model.decision_function, _linear_link(model)
    if _has_log_link(model):
        return partial(_log_of, model.predict), links.LOG
    return None, None


def _linear_link(model: Any) -> Link:
    if len(model.classes_) == 2:
        return links.LOGIT
    one_by_one = is_a(model, "SGDClassifier") or getattr(model, "solver", None) == "liblinear"
    if one_by_one or getattr(model, "multi_class", None) == "ovr":
        return links.ONE_VS_REST
    return links.SOFTMAX


def _has_log_link(model: Any) -> bool:
    if is_a(model, "TweedieRegressor"):
        return bool(model.link == "log" or (model.link == "auto" and model.power > 0))
    if is_a(model, "HistGradientBoostingRegressor"):
        return model.loss in ("poisson", "gamma")
    return is_a(model, "PoissonRegressor", "GammaRegressor")


def _log_of(predict: Callable[[Any], Any], table: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(predict(table))


def _starts_workers(model: Any) -> bool:
    """Whether it, or an estimator inside it, predicts through joblib or a booster's threads."""
    if not is_a(model, "BaseEstimator") or is_a(model, "LinearModel", "LinearClassifierMixin"):
        return False
    if getattr(model, "n_jobs", None) not in (None, 1):
        return True
    return any(
        is_a(inner, "CatBoost")
        or (is_a(inner, "LGBMModel") and inner.n_jobs != 1)
        or _starts_workers(inner)
        for inner in vars(model).values()
    )
