"""What each boosting library calls its response, its raw score and its link."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.types import Name
from paribus.models import links
from paribus.models.links import Link
from paribus.models.wrappers.unwrapping import is_a, library_of, overridden


@dataclass(frozen=True)
class Traits:
    """What an estimator's type and settings say about it. Calls take its own input."""

    score: Callable[[Any], Any] | None = None
    link: Link | None = None
    """The link to expect. It is kept only if it reproduces the response."""
    respond: Callable[[Any], Any] | None = None
    """The response, where the estimator has no scikit-learn method that gives it."""
    classifies: bool = False
    """Whether `respond` gives one score per class, or that of the positive class."""
    units: str = "probability"
    """What a classifier's response is."""
    has_own_threads: bool = False
    names: Sequence[str] = ()
    """The training names of columns that it takes by position."""
    classes: Sequence[Any] = ()
    """A classifier's labels, where it has no `classes_`."""


def booster_traits(model: Any) -> Traits | None:
    describe = {"xgboost": _xgboost, "lightgbm": _lightgbm, "catboost": _catboost}
    library = library_of(model)
    return describe[library](model) if library in describe else None


def xgboost_booster(model: Any) -> Any:
    return model if is_a(model, "Booster") else model.get_booster()


def query_column(model: Any, labels: Sequence[Name] | None) -> int | None:
    """The place of the column "qid", which XGBoost's ranker takes out of a pandas frame."""
    if not is_a(model, "XGBRanker") or labels is None or "qid" not in labels:
        return None
    return None if "qid" in (model.get_booster().feature_names or ()) else labels.index("qid")


def _xgboost(model: Any) -> Traits:
    booster = xgboost_booster(model)
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    is_linear = learner["gradient_booster"]["name"] == "gblinear"
    link = XGBOOST_LINKS.get(objective)
    n_targets = int(learner["learner_model_param"]["num_target"])
    if objective == "reg:quantileerror" and n_targets > 1 and _sorts(booster, n_targets):
        link = links.SORTED
    respond = None
    if model is booster:
        call = _predict_matrix if is_linear else _predict_in_place
        score, respond = partial(call, booster, True), partial(call, booster, False)
        if objective == "multi:softmax":  # it would answer with labels
            respond = partial(_through, links.SOFTMAX, score)
    else:
        score = partial(model.predict, output_margin=True)
    return Traits(
        score,
        link,
        respond,
        classifies=objective.startswith(("binary:", "multi:")),
        units=_XGBOOST_UNITS.get(objective, "probability"),
        has_own_threads=int(learner["generic_param"]["nthread"]) > 1,
        names=booster.feature_names or (),
    )


_XGBOOST_UNITS = {"binary:hinge": "class share", "binary:logitraw": "decision score"}
XGBOOST_LINKS = {
    "binary:logistic": links.LOGIT,
    "reg:logistic": links.LOGIT,
    "binary:hinge": links.STEP,
    "multi:softprob": links.SOFTMAX,
    "multi:softmax": links.SOFTMAX,
    "count:poisson": links.LOG,
    "reg:gamma": links.LOG,
    "reg:tweedie": links.LOG,
    "survival:cox": links.LOG,
    "survival:aft": links.LOG,
}


def _sorts(booster: Any, n_quantiles: int) -> bool:
    """Whether this version sorts each row's quantiles, seen from margins in falling order."""
    from xgboost import DMatrix

    falling = np.linspace(1e30, 0, n_quantiles)[None]
    row = DMatrix(np.full((1, booster.num_features()), np.nan), base_margin=falling)
    first, *_, last = booster.predict(row, validate_features=False)[0]
    return bool(first < last)


def _predict_in_place(booster: Any, raw: bool, table: Any) -> Any:
    table = table.tocsr() if sparse.issparse(table) else table
    return booster.inplace_predict(table, predict_type="margin" if raw else "value")


def _predict_matrix(booster: Any, raw: bool, table: Any) -> Any:
    from xgboost import DMatrix

    return booster.predict(DMatrix(table), output_margin=raw, validate_features=False)


def _through(link: Link, score: Callable[[Any], Any], table: Any) -> Any:
    return link.respond(np.asarray(score(table), np.float64))


def lightgbm_booster(model: Any) -> Any:
    return model if is_a(model, "Booster") else model.booster_


def lightgbm_fields(text: str) -> dict[str, str]:
    """The `key=value` lines of one section of LightGBM's text format."""
    return dict(line.partition("=")[::2] for line in text.split("\n"))


def _lightgbm(model: Any) -> Traits:
    booster = lightgbm_booster(model)
    header = lightgbm_fields(booster.model_to_string(num_iteration=1).partition("\nTree=")[0])
    objective, *options = header.get("objective", "custom").split()
    settings = dict(option.partition(":")[::2] for option in options)
    link = links.SQUARE_ROOT if "sqrt" in settings else _LIGHTGBM_LINKS.get(objective)
    if "sigmoid" in settings:
        link = links.logit(float(settings["sigmoid"]))
    # A random forest's raw score is the sum of its trees, but its link takes their mean.
    rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    score = partial(_lightgbm_score, model, rounds if "average_output" in header else 1)
    gives_scores = objective == "custom" and is_a(model, "LGBMClassifier")
    return Traits(
        score,
        link,
        respond=model.predict if model is booster else score if gives_scores else None,
        classifies=gives_scores or objective in ("binary", "multiclass", "multiclassova"),
        units="decision score" if gives_scores else "probability",
        has_own_threads=getattr(model, "n_jobs", None) != 1,
        names=booster.feature_name(),
    )


_LIGHTGBM_LINKS = {
    "cross_entropy": links.LOGIT,
    "cross_entropy_lambda": links.SOFTPLUS,
    "multiclass": links.SOFTMAX,
    "poisson": links.LOG,
    "gamma": links.LOG,
    "tweedie": links.LOG,
}


def _lightgbm_score(model: Any, divisor: int, table: Any) -> Any:
    return model.predict(table, raw_score=True) / divisor


def catboost_loss(model: Any) -> str:
    """Empty for a sum of models with different losses."""
    recorded = dict(model.get_metadata())
    loss = json.loads(recorded.get("params", "{}")).get("loss_function")
    return str((loss or json.loads(recorded.get("loss_function", "{}"))).get("type", ""))


def _catboost(model: Any) -> Traits:
    link = _CATBOOST_LINKS.get(catboost_loss(model))
    if link is None and model.is_fitted() and len(model.classes_):  # as under a user's own loss
        link = links.SOFTMAX if np.size(model.get_scale_and_bias()[1]) > 1 else links.LOGIT
    classifies = link in (links.LOGIT, links.SOFTMAX)
    respond = None
    # Only the wrappers apply the link by default, and only those that were fitted as such.
    if link and not hasattr(model, "predict_proba") and not overridden(model):
        respond = partial(model.predict, prediction_type=_CATBOOST_RESPONSES[link])
    score = model.predict
    if not is_a(model, "CatBoostRanker"):
        score = partial(score, prediction_type="RawFormulaVal")
    return Traits(score, link, respond, classifies, has_own_threads=True)


_CATBOOST_LINKS = {
    "Logloss": links.LOGIT,
    "CrossEntropy": links.LOGIT,
    "Focal": links.LOGIT,
    "MultiLogloss": links.LOGIT,
    "MultiCrossEntropy": links.LOGIT,
    "MultiClassOneVsAll": links.LOGIT,
    "MultiClass": links.SOFTMAX,
    "Poisson": links.LOG,
    "Tweedie": links.LOG,
    "RMSEWithUncertainty": links.UNCERTAINTY,
}
_CATBOOST_RESPONSES = {
    links.LOGIT: "Probability",
    links.SOFTMAX: "Probability",
    links.LOG: "Exponent",
    links.UNCERTAINTY: "RMSEWithUncertainty",
}
