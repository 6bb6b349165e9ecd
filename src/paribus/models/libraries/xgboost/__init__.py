"""XGBoost's `Booster` and its scikit-learn classes."""

import json
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.types import Floats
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
from paribus.models.libraries import is_a
from paribus.models.libraries.xgboost.trees import read

SUFFIXES = (".json", ".ubj", ".xgb")
MISTAKEN_FILES = {
    rb'\[\s*{\s*"nodeid"|booster\[0\]:': "is a dump, which XGBoost cannot load. Use save_model.",
    rb"(?!{).{100,200}(gbtree|gblinear|dart)": (
        "is in XGBoost's old binary format. Load it with the XGBoost that wrote it, and save it "
        "as .json or .ubj."
    ),
}

_OBJECTIVES = {
    "reg:squarederror": (None, Objective("mse")),
    "reg:absoluteerror": (None, Objective("mae")),
    "reg:squaredlogerror": (None, Objective("msle")),
    "reg:logistic": (links.LOGIT, Objective("cross_entropy")),
    "reg:gamma": (links.LOG, Objective("gamma")),
    "reg:tweedie": (links.LOG, UNKNOWN),
    "count:poisson": (links.LOG, Objective("poisson")),
    "binary:logistic": (links.LOGIT, Objective("log_loss")),
    "binary:hinge": (links.STEP, UNKNOWN),
    "multi:softprob": (links.SOFTMAX, Objective("log_loss")),
    "multi:softmax": (links.SOFTMAX, Objective("log_loss")),
    "survival:cox": (links.LOG, RISK),
    "survival:aft": (links.LOG, TIME),
}
_PARAMETERS = {
    "reg:tweedie": ("tweedie", "tweedie_variance_power"),
    "reg:quantileerror": ("quantile", "quantile_alpha"),
    "reg:pseudohubererror": ("pseudo_huber", "huber_slope"),
}
_UNITS = {"binary:hinge": "class share", "binary:logitraw": "decision score"}


def describe(model: Any) -> Description:
    booster = model if is_a(model, "Booster") else model.get_booster()
    learner = json.loads(booster.save_config())["learner"]
    name, names = learner["objective"].pop("name"), booster.feature_names or ()
    link, objective = _OBJECTIVES.get(name, (None, RANK if name.startswith("rank:") else UNKNOWN))
    if name in _PARAMETERS:
        loss, key = _PARAMETERS[name]
        text = next(section[key] for section in learner["objective"].values() if key in section)
        stored = np.array(text.strip("[]()").split(","), np.float32)
        objective = Objective.of(loss, stored.astype(str))  # 1.3, as typed, and not 1.29999995
    if callable(getattr(model, "objective", None)):  # the settings then name the default
        objective = UNKNOWN
    n_targets = int(learner["learner_model_param"]["num_target"])
    if name == "reg:quantileerror" and n_targets > 1 and _sorts(booster, n_targets):
        link = links.SORTED
    respond, score = None, partial(model.predict, output_margin=True)
    if model is booster:
        call = _of_matrix if learner["gradient_booster"]["name"] == "gblinear" else _in_place
        score, respond = partial(call, booster, True), partial(call, booster, False)
        if name == "multi:softmax":  # it would answer with labels
            respond = partial(_softmax_of, score)
    query = "qid" if is_a(model, "XGBRanker") and "qid" not in names else None
    return Description(
        model,
        respond=respond,
        score=score,
        link=link,
        objective=replace(objective, is_single=True),
        has_own_threads=int(learner["generic_param"]["nthread"]) > 1,
        classifies=name.startswith(("binary:", "multi:")),
        units=_UNITS.get(name, "probability"),
        is_multilabel=True if model is booster else None,
        # Its classifier cuts even a margin at 0.5.
        cutoff=partial(Cutoff, 0.5 if name == "binary:logitraw" and model is not booster else None),
        takes_likeliest=True,
        takes_offset=True,
        offset_argument="base_margin",
        intercept=partial(_intercept, booster),
        names=names,
        by_position=True,
        spare_column=query,
        expects=partial(_expected, booster),
        read=partial(read, model, booster, link, query),
        rounds=booster.num_boosted_rounds,
    )


def load(path: Path) -> Any:
    from xgboost import Booster

    booster = Booster(model_file=bytearray(path.read_bytes() or b" "))  # empty aborts
    # XGBoost's scikit-learn estimators predict with the trees up to the early stop.
    if booster.attr("scikit_learn") and (best := booster.attr("best_iteration")):
        return booster[: int(best) + 1]
    return booster


def _in_place(booster: Any, raw: bool, table: Any) -> Any:
    table = table.tocsr() if sparse.issparse(table) else table
    return booster.inplace_predict(table, predict_type="margin" if raw else "value")


def _of_matrix(booster: Any, raw: bool, table: Any, offset: Floats | None = None) -> Any:
    from xgboost import DMatrix

    matrix = DMatrix(table, base_margin=offset)
    return booster.predict(matrix, output_margin=raw, validate_features=False)


def _softmax_of(score: Any, table: Any) -> Floats:
    return links.softmax(np.asarray(score(table), np.float64))


def _of_empty_row(booster: Any, raw: bool, offset: Floats | None) -> Floats:
    row = np.full((1, booster.num_features()), np.nan)
    return np.asarray(_of_matrix(booster, raw, row, offset), np.float64).ravel()


def _sorts(booster: Any, n_quantiles: int) -> bool:
    """Whether this version sorts each row's quantiles, seen from margins in falling order."""
    first, *_, last = _of_empty_row(booster, False, np.linspace(1e30, 0, n_quantiles)[None])
    return bool(first < last)


def _intercept(booster: Any) -> Floats:
    usual = _of_empty_row(booster, True, None)
    return usual - _of_empty_row(booster, True, 0 * usual[None])


def _expected(booster: Any) -> Expected:
    categorical = [j for j, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    levels: dict[int, Any] = {}
    if categorical and hasattr(booster, "get_categories") and not booster.get_categories().empty():
        stored = booster.get_categories(export_to_arrow=True).to_arrow()
        levels = {j: _labels(stored[j][1]) for j in categorical}
    found = Expected(booster.num_features(), booster.feature_names, categorical, levels)
    return replace(found, reads_categories=True, refuses_unseen=True, as_stored=_as_stored)


def _labels(stored: Any) -> list[Any]:
    if stored.type != "string":
        return list(stored.to_numpy())
    return [label.decode(errors="replace") for label in stored.view("binary").to_pylist()]


def _as_stored(labels: list[Any]) -> list[str]:
    """XGBoost 3.2 stores labels end to end as bytes, but measures them in characters."""
    texts = [str(label) for label in labels]
    stream, ends = "".join(texts).encode(), [0, *accumulate(map(len, texts))]
    return [stream[start:end].decode(errors="replace") for start, end in pairwise(ends)]
