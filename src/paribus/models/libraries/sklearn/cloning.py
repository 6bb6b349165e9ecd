"""Unfitted copies of any estimator that keeps scikit-learn's conventions, and their `fit`."""

import inspect
from copy import copy, deepcopy
from typing import Any

from paribus.models.libraries import is_a, library_of, module_of

_OFFSET_ARGUMENTS = {"base_margin", "init_score", "baseline", "offset"}


def unfitted(model: Any) -> Any:
    from sklearn.base import clone

    if is_a(model, "Pipeline"):
        return copy(model).set_params(steps=[(name, unfitted(s)) for name, s in model.steps])
    try:
        return clone(model, safe=False)
    except RuntimeError:  # `clone` refuses an estimator that copies a list among its settings
        return type(model)(**deepcopy(model.get_params()))


def template(model: Any, seed: int) -> Any:
    if is_a(model, "BaseSearchCV"):
        model = model.best_estimator_
    if not hasattr(model, "fit") or not hasattr(model, "get_params"):
        raise TypeError(
            "select_features refits the model, so it needs an estimator with fit and get_params, "
            f"but this model is a {type(model).__name__}. Pass the estimator or pipeline itself; "
            "for a native booster, its scikit-learn class, such as XGBRegressor."
        )
    fresh = unfitted(model)
    parts = [fresh, *fresh.get_params().values()]
    if any(is_a(part, "FrozenEstimator") for part in parts):
        raise TypeError(
            "select_features refits the model, but it holds a FrozenEstimator, which ignores fit. "
            "Pass a model that can be fitted from the start."
        )
    for part in parts:
        if hasattr(part, "get_params") and not isinstance(part, type):
            part.set_params(**_settings(part, seed))
    return fresh


def _settings(part: Any, seed: int) -> dict[str, Any]:
    """What makes many fits on parts of the rows repeatable, quiet, and safe from rare levels."""
    library = library_of(part)
    own: dict[str, Any] = getattr(library and module_of(library), "refit_settings", lambda _: {})(
        part
    )
    is_unseeded = part.get_params(deep=False).get("random_state", 0) is None
    return {"random_state": seed % 2**31, **own} if is_unseeded else own


def weight_argument(model: Any) -> str:
    prefix, last = _last_step(model)
    parameters = inspect.signature(last.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters):
        raise TypeError(
            f"The rows have weights, but {type(last).__name__}.fit takes no sample_weight. "
            "Make the Explainer without weights to select features for this model."
        )
    return prefix + "sample_weight"


def offset_argument(model: Any) -> str:
    prefix, last = _last_step(model)
    for name in inspect.signature(last.fit).parameters.keys() & _OFFSET_ARGUMENTS:
        return prefix + name
    raise TypeError(
        f"select_features refits the model with its offset or exposure, but {type(last).__name__}"
        f".fit takes none of {sorted(_OFFSET_ARGUMENTS)}. For a rate, fit on y / exposure and pass "
        "the exposure as sample_weight."
    )


def _last_step(model: Any) -> tuple[str, Any]:
    """The prefix by which `fit` passes arguments on, and the estimator that gets them."""
    from sklearn import get_config

    if not is_a(model, "Pipeline") or get_config()["enable_metadata_routing"]:
        return "", model
    name, step = model.steps[-1]
    prefix, last = _last_step(step)
    return f"{name}__{prefix}", last
