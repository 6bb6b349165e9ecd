"""CatBoost's models."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from paribus.models import links
from paribus.models.description import (
    RANK,
    RISK,
    TIME,
    UNKNOWN,
    Cutoff,
    Description,
    Expected,
    Objective,
)
from paribus.models.libraries import NotFittedError, is_a, overridden
from paribus.models.libraries.catboost.trees import read

SUFFIXES = (".cbm",)
MISTAKEN_FILES = {
    rb'{\s*"(ctr_data|features_info)"': "is CatBoost's. Pass --model-format catboost."
}
USES_ALL_CORES = True

_OBJECTIVES = {
    **dict.fromkeys(("RMSE", "MultiRMSE"), (None, Objective("mse"))),
    **dict.fromkeys(("Logloss", "MultiLogloss"), (links.LOGIT, Objective("log_loss"))),
    **dict.fromkeys(
        ("CrossEntropy", "MultiCrossEntropy", "MultiClassOneVsAll"),
        (links.LOGIT, Objective("cross_entropy")),
    ),
    "MAE": (None, Objective("mae")),
    "MAPE": (None, Objective("floored_mape")),
    "Poisson": (links.LOG, Objective("poisson")),
    "Tweedie": (links.LOG, UNKNOWN),
    "RMSEWithUncertainty": (links.UNCERTAINTY, UNKNOWN),
    "Focal": (links.LOGIT, UNKNOWN),
    "MultiClass": (links.SOFTMAX, Objective("log_loss")),
    "Cox": (None, RISK),
    "SurvivalAft": (None, TIME),
}
_PARAMETERS = {
    "Tweedie": ("tweedie", "variance_power"),
    "Quantile": ("quantile", "alpha"),
    "MultiQuantile": ("quantile", "alpha"),
    "Huber": ("huber", "delta"),
}
_RANKERS = ("YetiRank", "PairLogit", "Query", "LambdaMart", "Stochastic", "GroupQuantile")
_RESPONSES = {links.LOG: "Exponent", links.UNCERTAINTY: "RMSEWithUncertainty"}


def describe(model: Any) -> Description:
    if not model.is_fitted():
        raise NotFittedError
    recorded = dict(model.get_metadata())
    settings = json.loads(recorded.get("params", "{}")).get("loss_function")
    settings = settings or json.loads(recorded.get("loss_function", "{}"))  # as in a sum of models
    name = settings.get("type", "")
    link, objective = _OBJECTIVES.get(name, (None, RANK if name.startswith(_RANKERS) else UNKNOWN))
    if name in _PARAMETERS:
        loss, key = _PARAMETERS[name]
        median = "0.5"  # only a quantile may be left out
        objective = Objective.of(loss, settings.get("params", {}).get(key, median).split(","))
    if link is None and len(model.classes_):  # as under a user's own loss
        link = links.SOFTMAX if np.size(model.get_scale_and_bias()[1]) > 1 else links.LOGIT
    respond, score = None, model.predict
    # Only the wrappers apply the link by default, and only those that were fitted as such.
    if link and not hasattr(model, "predict_proba") and not overridden(model):
        respond = partial(model.predict, prediction_type=_RESPONSES.get(link, "Probability"))
    if not is_a(model, "CatBoostRanker"):
        score = partial(score, prediction_type="RawFormulaVal")
    return Description(
        model,
        respond=respond,
        score=score,
        link=link,
        objective=objective,
        has_own_threads=True,
        classifies=link in (links.LOGIT, links.SOFTMAX),
        is_multilabel=name in ("MultiLogloss", "MultiCrossEntropy"),
        cutoff=partial(_cutoff, model),
        takes_likeliest=_cutoff(model).value is None,
        takes_offset=True,
        names=model.feature_names_,
        expects=partial(_expected, model),
        read=partial(read, model),
    )


def load(path: Path) -> Any:
    from catboost import CatBoost, CatBoostClassifier, CatBoostRegressor

    form = "json" if path.suffix.lower() == ".json" else "cbm"
    model = CatBoost().load_model(str(path), format=form)
    kind = CatBoostClassifier if len(model.classes_) else CatBoostRegressor
    return kind().load_model(str(path), format=form)


def refit_settings(model: Any) -> dict[str, Any]:
    is_set = model.get_params().keys() & {"verbose", "silent", "logging_level", "verbose_eval"}
    return {"allow_writing_files": False} | ({} if is_set else {"verbose": False})


def _cutoff(model: Any) -> Cutoff:
    has_one = is_a(model, "CatBoostClassifier") and len(model.classes_) == 2
    value = model.get_probability_threshold() if has_one else 0.5
    return Cutoff(None if value == 0.5 else value)


def _expected(model: Any) -> Expected:
    names, listed = list(model.feature_names_), list(model.get_cat_feature_indices())
    given = None if all(map(str.isdecimal, names)) else names
    return Expected(len(names), given, listed, dict.fromkeys(listed), reads_categories=True)
