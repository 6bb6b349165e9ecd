"""statsmodels' fitted results: their linear predictor, its link, and their classes."""

from contextlib import suppress
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import links
from paribus.models.description import RISK, UNKNOWN, Description, Objective
from paribus.models.libraries import is_a
from paribus.models.links import Link

_SCORES = np.linspace(-3, 3, 7)[:, None]
"""Spread widely enough to tell links apart."""
_NEUTRAL = {"offset": 0.0, "exposure": 1.0}
_OBJECTIVES = {
    **dict.fromkeys(("OLS", "WLS", "Gaussian"), Objective("mse")),
    **dict.fromkeys(("Logit", "Probit", "Binomial"), Objective("log_loss")),
    **dict.fromkeys(("MNLogit", "OrderedModel"), Objective("log_loss")),
    "Poisson": Objective("poisson"),
    "Gamma": Objective("gamma"),
    "PHReg": RISK,
    "InverseGaussian": Objective("tweedie", (3.0,)),
}


def describe(results: Any) -> Description:
    if (model := getattr(results, "model", None)) is None:
        return Description(results)
    classes, has_formula = _classes(model), getattr(model, "formula", None) is not None
    kept = tuple(name for name in _NEUTRAL if np.any(getattr(model, name, None)))
    # Some count models fall back on the offsets of training, whatever rows they are given.
    neutral = {name: _NEUTRAL[name] for name in kept if is_a(model, "CountModel")}
    respond, score, link = partial(results.predict, **neutral), None, None
    if is_a(model, "PHReg"):
        score, respond = (partial(_hazard, results, kind) for kind in ("lhr", "hr"))
        link = links.LOG
    elif options := _linear_options(model):
        score, link = partial(respond, **options), links.SOFTMAX
        if not is_a(model, "MNLogit"):
            link, level = _link(results, neutral, options)
            width = len(classes) if len(classes) > 2 else 1  # ordered classes share one score
            score = partial(_repeated, score, level, width)
    return Description(
        results,
        respond=respond,
        score=score,
        link=link,
        # A formula may have terms of several columns.
        is_linear=not has_formula and (bool(link) or _is_identity(model)),
        objective=_objective(results),
        classifies=bool(classes),
        classes=classes,
        takes_offset=bool(link) or _is_identity(model),
        shares_score=is_a(model, "OrderedModel"),
        kept_offsets=kept,
        names=() if has_formula else _names(getattr(model, "data", None)),
        by_position=True,
    )


def _is_identity(model: Any) -> bool:
    link = getattr(getattr(model, "family", None), "link", None)
    return is_a(model, "RegressionModel", "RLM", "MixedLM") or is_a(link, "Identity")


def _names(data: Any) -> tuple[str, ...]:
    if not is_a(data, "PandasData"):
        return ()
    names = data.xnames if data.orig_exog is None else getattr(data.orig_exog, "columns", ())
    return tuple(map(str, () if names is None else names))


def _objective(results: Any) -> Objective:
    family = getattr(results.model, "family", results.model)
    name = type(family).__name__
    if name == "Tweedie":
        return Objective.of("tweedie", family.var_power)
    if name == "QuantReg":
        return Objective.of("quantile", results.q)
    if name == "NegativeBinomial" and family is not results.model:
        return Objective.of("negative_binomial", family.alpha)
    if name == "NegativeBinomial" and family.loglike_method == "nb2":
        return Objective.of("negative_binomial", np.asarray(results.params)[-1])
    return _OBJECTIVES.get(name, UNKNOWN)


def _hazard(results: Any, kind: str, table: Any) -> Any:
    return results.predict(exog=table, pred_type=kind).predicted_values


def _repeated(score: Any, level: float, width: int, table: Any) -> Any:
    return np.column_stack([score(table) + level] * width)


def _linear_options(model: Any) -> dict[str, Any]:
    """What makes `predict` give the linear predictor; nothing where it always does."""
    known = signature(model.predict).parameters
    if "which" in known:
        return {"which": "linpred" if is_a(model, "OrderedModel") else "linear"}
    return {"linear": True} if "linear" in known else {}


def _link(results: Any, neutral: dict[str, float], options: Any) -> tuple[Link | None, float]:
    """The link, and what to add to the linear predictor before it.

    They are found by asking the model about made-up rows, each with a given linear predictor.
    """
    model, params = results.model, np.asarray(results.params)
    count = (
        len(params) - getattr(model, "k_extra", 0) if model.exog is None else model.exog.shape[1]
    )
    predict = partial(model.predict, params, **neutral)
    try:
        with np.errstate(all="ignore"):
            slopes = predict(np.eye(count), **options)
            own = partial(_response, predict, slopes / (slopes @ slopes))
            found = own(_SCORES)
            level = float(np.log(found[len(found) // 2, 0]))
    except Exception:  # it needs more than one table, and has no one linear predictor
        return None, 0.0
    if found.shape == _SCORES.shape and np.allclose(found, _SCORES):
        return None, 0.0
    if links.reproduces(links.LOG, _SCORES + level, found):  # extra zeros lower a mean by a factor
        return links.LOG, level
    is_logit = links.reproduces(links.LOGIT, _SCORES, found)
    return links.LOGIT if is_logit else Link("linear predictor", own), 0.0


def _response(predict: Any, unit_row: Floats, raw: Floats) -> Floats:
    """`unit_row` has a linear predictor of 1, and so its multiples have any other."""
    response = predict(np.outer(raw[..., 0], unit_row))
    return np.reshape(response, (*raw.shape[:-1], -1))[..., -raw.shape[-1] :]


def _classes(model: Any) -> tuple[Any, ...]:
    """In the order of the model's probabilities. Shares and counts have no classes."""
    if is_a(model, "OrderedModel"):
        return tuple(np.asarray(model.labels).tolist())
    if is_a(model, "MNLogit"):
        return tuple(_label(name) for name in model._ynames_map.values())
    if not is_a(model, "BinaryModel") and not is_a(getattr(model, "family", None), "Binomial"):
        return ()
    names = model.endog_names if getattr(model, "formula", None) is not None else None
    if isinstance(names, list) and all(name.endswith("]") for name in names):
        # Of "y[bad]" and "y[good]", the first is success.
        return tuple(_label(name.partition("[")[2][:-1]) for name in reversed(names))
    if model.endog is None:  # after remove_data()
        return (0, 1) if is_a(model, "BinaryModel") else ()
    is_flag = np.isin(model.endog, (0, 1)).all() and np.all(getattr(model, "n_trials", 1) == 1)
    return (0, 1) if is_flag else ()


def _label(text: str) -> Any:
    """The class that statsmodels keeps only as text: "2.0" is a number, but "02" is not."""
    with suppress(ValueError):
        if text in (str(number := float(text)), f"{number:.0f}"):
            return int(number) if number.is_integer() else number
    return {"True": True, "False": False}.get(text, text)
