"""scikit-learn's estimators, and the pipelines and searches around those of any library."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.models import libraries, links
from paribus.models.description import Call, Cutoff, Description, Objective
from paribus.models.libraries import is_a, overridden
from paribus.models.libraries.sklearn import ensembles, per_target, trees
from paribus.models.links import Link
from paribus.models.wrappers.steps import is_passthrough

_DELEGATES = (
    ("BaseSearchCV", "best_estimator_"),
    ("FrozenEstimator", "estimator"),
    ("FixedThresholdClassifier", "estimator_"),
    ("FixedThresholdClassifier", "estimator"),  # around a fitted model, it needs no fit
    ("TunedThresholdClassifierCV", "estimator_"),
)
_LINEAR = ("LinearModel", "LinearClassifierMixin", "BaseSGDRegressor")
_LOSSES: dict[Any, str] = {
    **{name: name for name in ("poisson", "gamma", "log_loss")},
    "squared_error": "mse",
    "friedman_mse": "mse",
    "absolute_error": "mae",
    "entropy": "log_loss",
    "gini": "brier",  # a leaf's Gini impurity is the Brier score of its class shares
}
_LOSSES_BY_CLASS = {
    "mse": "LinearRegression Ridge RidgeCV ElasticNet LinearModelCV Lars BayesianRidge "
    "ARDRegression OrthogonalMatchingPursuit KernelRidge IsotonicRegression",
    "poisson": "PoissonRegressor",
    "gamma": "GammaRegressor",
    "log_loss": "LogisticRegression MLPClassifier CalibratedClassifierCV",
}


def describe(model: Any) -> Description:
    if not overridden(model) and (inner := _of_inner(model)):
        return inner
    if type(model).__module__.startswith("sklearn.") and hasattr(model, "fit"):
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(model)  # other classes need not mark themselves as fitted
    score, link = _score_and_link(model)
    home = getattr(getattr(model, "predict", None), "__module__", "")
    by_pairs = getattr(model, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2
    found = Description(
        model,
        score=score,
        link=link,
        is_linear=is_a(model, *_LINEAR, "PoissonRegressor", "GammaRegressor", "TweedieRegressor"),
        objective=_objective(model),
        has_own_threads=_starts_workers(model),
        classes=_clusters(model),
        scores_classes=not by_pairs,
        takes_likeliest=home.startswith(("sklearn.ensemble", "sklearn.tree")),
        takes_offset=True,
        read=partial(trees.read, model) if trees.has_trees(model) else None,
    )
    if is_a(model, "MultiOutputRegressor", "MultiOutputClassifier"):
        return per_target.describe(found)
    found = ensembles.describe(found)
    # A forest or a network of counts has no link, and adding to its counts is no offset.
    is_of_counts = link is None and found.objective.loss in ("poisson", "gamma")
    return replace(found, takes_offset=not is_of_counts)


def refit_settings(model: Any) -> dict[str, Any]:
    """A part of the rows may lack a rare level."""
    if is_a(model, "OneHotEncoder") and model.handle_unknown == "error":
        return {"handle_unknown": "ignore"}
    if is_a(model, "OrdinalEncoder") and model.handle_unknown == "error":
        return {"handle_unknown": "use_encoded_value", "unknown_value": -2}
    return {}


def _of_inner(model: Any) -> Description | None:
    """The description of the estimator to which it hands its rows, if it does."""
    if is_a(model, "Pipeline"):
        *ahead, last = (step for _, step in model.steps)
        inner = libraries.describe(last)
        return replace(inner, steps=(*(s for s in ahead if not is_passthrough(s)), *inner.steps))
    held = (name for kind, name in _DELEGATES if is_a(model, kind) and hasattr(model, name))
    if (name := next(held, None)) is None:
        return None
    inner = libraries.describe(getattr(model, name))
    if not is_a(model, "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return inner
    cuts_score = model.response_method == "decision_function" or not hasattr(model, "predict_proba")
    cutoff = partial(_cutoff, model, "decision score" if cuts_score else "probability")
    return replace(inner, cutoff=cutoff, cuts_score=cuts_score, takes_likeliest=False)


def _cutoff(model: Any, units: str) -> Cutoff:
    if is_a(model, "FixedThresholdClassifier"):
        value, label = model.threshold, model.pos_label
    else:
        value, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    cutoff = Cutoff(None if isinstance(value, str) else float(value), is_inclusive=True)
    # Inside a stack, the classes are 0 and 1.
    is_for_first = label is not None and label == model.classes_[0]
    return cutoff.for_other_class(units) if is_for_first else cutoff


def _score_and_link(model: Any) -> tuple[Call | None, Link | None]:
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


def _log_of(predict: Call, table: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(predict(table))


def _objective(model: Any) -> Objective:
    if is_a(model, "TweedieRegressor"):
        return Objective.of("tweedie", model.power)
    if is_a(model, "HuberRegressor"):
        return Objective.of("huber", model.epsilon * model.scale_)
    if is_a(model, "QuantileRegressor"):
        return Objective.of("quantile", model.quantile)
    if is_a(model, "BaseDecisionTree", "BaseForest"):
        return Objective(_LOSSES.get(model.criterion))
    if is_a(model, "BaseGradientBoosting", "BaseHistGradientBoosting", "BaseSGD", "MLPRegressor"):
        if (loss := getattr(model, "loss", None)) == "quantile":
            return Objective.of(loss, getattr(model, "quantile", None) or model.alpha)
        return Objective(_LOSSES.get(loss))
    found = (loss for loss, names in _LOSSES_BY_CLASS.items() if is_a(model, *names.split()))
    return Objective(next(found, None))


def _clusters(model: Any) -> list[Any]:
    """The labels that a clusterer or an outlier detector predicts."""
    if is_a(model, "BaseMixture"):
        return list(range(model.n_components))
    if is_a(model, "ClusterMixin") and hasattr(model, "cluster_centers_"):
        return list(range(len(model.cluster_centers_)))
    if is_a(model, "ClusterMixin"):
        found = getattr(model, "subcluster_labels_", getattr(model, "labels_", ()))
        return list(np.unique(found).tolist())
    return [-1, 1] if is_a(model, "OutlierMixin") else []


def _starts_workers(model: Any) -> bool:
    """Whether it, or an estimator inside it, predicts through joblib or a booster's threads."""
    library, n_jobs = libraries.library_of(model), getattr(model, "n_jobs", None)
    if library is None or not hasattr(model, "get_params") or is_a(model, *_LINEAR):
        return False
    by_default = getattr(libraries.module_of(library), "USES_ALL_CORES", False)
    is_parallel = by_default if n_jobs is None else n_jobs != 1
    return is_parallel or any(map(_starts_workers, vars(model).values()))
