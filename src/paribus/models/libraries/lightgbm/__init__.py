"""LightGBM's `Booster`, `CVBooster` and scikit-learn classes."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from paribus.models import links
from paribus.models.description import RANK, UNKNOWN, Description, Expected, Objective
from paribus.models.libraries import is_a
from paribus.models.libraries.lightgbm.trees import fields, read

SUFFIXES = (".txt", ".lgb")
MISTAKEN_FILES = {
    rb'{.*"num_tree_per_iteration"': "is a dump, which LightGBM cannot load. Use save_model."
}
USES_ALL_CORES = True

_OBJECTIVES = {
    "regression": (None, Objective("mse")),
    "regression_l1": (None, Objective("mae")),
    "mape": (None, Objective("floored_mape")),
    "poisson": (links.LOG, Objective("poisson")),
    "gamma": (links.LOG, Objective("gamma")),
    "tweedie": (links.LOG, UNKNOWN),
    "binary": (links.LOGIT, Objective("log_loss")),
    "multiclass": (links.SOFTMAX, Objective("log_loss")),
    "multiclassova": (links.LOGIT, Objective("cross_entropy")),
    "cross_entropy": (links.LOGIT, Objective("cross_entropy")),
    "cross_entropy_lambda": (links.SOFTPLUS, UNKNOWN),
    "lambdarank": (None, RANK),
    "rank_xendcg": (None, RANK),
}
_PARAMETERS = {"tweedie": "tweedie_variance_power", "quantile": "alpha", "huber": "alpha"}


def describe(model: Any) -> Description:
    if is_a(model, "CVBooster"):
        return Description(model, fold_models=model.boosters)
    booster = model if is_a(model, "Booster") else model.booster_
    text = booster.model_to_string(num_iteration=1)
    header = fields(text.partition("\nTree=")[0])
    parameters = dict(re.findall(r"\n\[(\w+): (.*)\]", text.partition("\nparameters:")[2]))
    name, *options = header.get("objective", "custom").split()
    settings = dict(option.partition(":")[::2] for option in options)
    link, objective = _OBJECTIVES.get(name, (None, UNKNOWN))
    if _PARAMETERS.get(name) in parameters:
        objective = Objective.of(name, parameters[_PARAMETERS[name]])
    if "sqrt" in settings:  # the loss is then one of the root of y
        link, objective = links.SQUARE_ROOT, UNKNOWN
    if "sigmoid" in settings:
        link = links.logit(float(settings["sigmoid"]))
    # A random forest's raw score is the sum of its trees, but its link takes their mean.
    rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    score = partial(_score, model, rounds if "average_output" in header else 1)
    gives_scores = name == "custom" and is_a(model, "LGBMClassifier")
    return Description(
        model,
        respond=model.predict if model is booster else score if gives_scores else None,
        score=score,
        link=link,
        objective=objective,
        has_own_threads=getattr(model, "n_jobs", None) != 1,
        classifies=gives_scores or name in ("binary", "multiclass", "multiclassova"),
        units="decision score" if gives_scores else "probability",
        is_multilabel=False,
        takes_likeliest=True,
        takes_offset=True,
        names=booster.feature_name(),
        by_position=True,
        expects=partial(_expected, booster, parameters.get("categorical_feature", "")),
        read=partial(read, booster, model is booster),
        rounds=booster.current_iteration,
    )


def load(path: Path) -> Any:
    from lightgbm import Booster

    text = path.read_text(encoding="utf-8")
    # LightGBM itself can abort the process on a cut file.
    if "\nend of parameters" not in text and "\npandas_categorical:" not in text:
        raise ValueError("it is cut short, or is no LightGBM file.")
    return Booster(model_str=text)


def _score(model: Any, divisor: int, table: Any) -> Any:
    return model.predict(table, raw_score=True) / divisor


def _expected(booster: Any, listed: str) -> Expected:
    names, stored = booster.feature_name(), booster.pandas_categorical or []
    categorical = sorted(int(j) for j in re.findall(r"\b\d+\b", listed))
    given = None if all(re.fullmatch(r"Column_\d+", name) for name in names) else names
    if len(stored) != len(categorical):  # it also takes codes, and ordered labels as numbers
        return Expected(len(names), given, categorical, {}, stored, reads_categories=True)
    levels = dict(zip(categorical, stored, strict=True))
    return Expected(len(names), given, categorical, levels, reads_categories=True)
