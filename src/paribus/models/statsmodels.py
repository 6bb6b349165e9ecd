"""statsmodels' fitted results: their linear predictor, its link, and their classes."""

from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import links
from paribus.models.boosters import Traits
from paribus.models.links import Link
from paribus.models.wrappers.unwrapping import class_paths

_SCORES = np.linspace(-3, 3, 7)[:, None]
"""Spread widely enough to tell links apart."""


def is_statsmodels(results: Any) -> bool:
    return type(results).__module__.startswith("statsmodels.") and hasattr(results, "model")


def statsmodels_names(results: Any) -> tuple[str, ...]:
    """The training names of the columns, unless a formula finds them by name."""
    data: Any = getattr(results.model, "data", None)
    if type(data).__name__ != "PandasData" or getattr(results.model, "formula", None) is not None:
        return ()
    names = data.xnames if data.orig_exog is None else getattr(data.orig_exog, "columns", ())
    return tuple(map(str, () if names is None else names))


def statsmodels_traits(results: Any) -> Traits:
    model = results.model
    traits = Traits(names=statsmodels_names(results))
    if _is(model, "PHReg"):
        score, respond = (partial(_hazard, results, kind) for kind in ("lhr", "hr"))
        return replace(traits, score=score, link=links.LOG, respond=respond)
    if classes := _classes(model):
        traits = replace(traits, respond=results.predict, classifies=True, classes=classes)
    if not (options := _linear_options(model)):
        return traits
    score = partial(results.predict, **options)
    if _is(model, "MNLogit"):
        return replace(traits, score=score, link=links.SOFTMAX)
    width = len(classes) if len(classes) > 2 else 1  # an ordered model's classes share one score
    return replace(traits, score=partial(_repeated, score, width), link=_link(results, options))


def _is(model: Any, *names: str) -> bool:
    return any(path.rpartition(".")[2] in names for path in class_paths(model))


def _hazard(results: Any, kind: str, table: Any) -> Any:
    return results.predict(exog=table, pred_type=kind).predicted_values


def _repeated(score: Any, width: int, table: Any) -> Any:
    return np.column_stack([score(table)] * width)


def _linear_options(model: Any) -> dict[str, Any]:
    """What makes `predict` give the linear predictor; nothing where it always does."""
    known = signature(model.predict).parameters
    if "which" in known:
        return {"which": "linpred" if _is(model, "OrderedModel") else "linear"}
    return {"linear": True} if "linear" in known else {}


def _link(results: Any, options: dict[str, Any]) -> Link | None:
    """Found by asking the model about made-up rows, each with a given linear predictor."""
    model, params = results.model, np.asarray(results.params)
    count = (
        len(params) - getattr(model, "k_extra", 0) if model.exog is None else model.exog.shape[1]
    )
    try:
        with np.errstate(all="ignore"):
            slopes = model.predict(params, np.eye(count), **options)
            own = partial(_response, model, params, slopes / (slopes @ slopes))
            found = own(_SCORES)
    except Exception:  # it needs more than one table, and has no one linear predictor
        return None
    if found.shape == _SCORES.shape and np.allclose(found, _SCORES):
        return None
    named = (link for link in (links.LOGIT, links.LOG) if links.reproduces(link, _SCORES, found))
    return next(named, Link("linear predictor", own))


def _response(model: Any, params: Floats, unit_row: Floats, raw: Floats) -> Floats:
    """`unit_row` has a linear predictor of 1, and so its multiples have any other."""
    response = model.predict(params, np.outer(raw[..., 0], unit_row))
    return np.reshape(response, (*raw.shape[:-1], -1))[..., -raw.shape[-1] :]


def _classes(model: Any) -> tuple[Any, ...]:
    """In the order of the model's probabilities. Shares and counts have no classes."""
    if _is(model, "OrderedModel"):
        return tuple(np.asarray(model.labels).tolist())
    if _is(model, "MNLogit"):
        return tuple(_label(name) for name in model._ynames_map.values())
    if not _is(model, "BinaryModel") and not _is(getattr(model, "family", None), "Binomial"):
        return ()
    if model.endog is None:  # after remove_data()
        return (0, 1) if _is(model, "BinaryModel") else ()
    if not np.isin(model.endog, (0, 1)).all() or np.any(getattr(model, "n_trials", 1) != 1):
        return ()
    names = model.endog_names
    if isinstance(names, list) and all(str(name).endswith("]") for name in names):
        return tuple(_label(name) for name in reversed(names))  # a formula's first level is success
    return (0, 1)


def _label(name: str) -> Any:
    """The class that statsmodels names "2", "2.0", "y[True]" or "y[good]"."""
    text = name.rpartition("[")[2][:-1] if name.endswith("]") else name
    if text.removeprefix("-").removesuffix(".0").isdecimal():
        return int(float(text))
    return {"True": True, "False": False}.get(text, text)
