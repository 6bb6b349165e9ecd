"""Looking inside searches and pipelines, and telling a library's own classes from look-alikes."""

from collections.abc import Callable, Sequence
from typing import Any

_PREDICTING = (
    "predict",
    "predict_proba",
    "decision_function",
    "inplace_predict",
    "transform",
    "_predict",
    "_raw_predict",
    "_decision_function",
    "_linear_predictor",
    "_transform",
)
PER_TARGET = ("MultiOutputRegressor", "MultiOutputClassifier")
_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost")
_DELEGATES = {
    "BaseSearchCV": "best_estimator_",
    "FrozenEstimator": "estimator",
    "FixedThresholdClassifier": "estimator_",
    "TunedThresholdClassifierCV": "estimator_",
}


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def library_of(model: Any) -> str | None:
    """The library that a model's class comes or inherits from. It imports nothing."""
    packages = {_package(kind) for kind in type(model).__mro__}
    return next((name for name in reversed(_LIBRARIES) if name in packages), None)


def is_a(model: Any, *names: str) -> bool:
    """`isinstance` by the names of library classes, so that no library is imported."""
    return any(k.__name__ in names and _package(k) in _LIBRARIES for k in type(model).__mro__)


def overridden(model: Any) -> str | None:
    """The name of a predicting method that is not the library's own, if there is one."""
    for name in _PREDICTING:
        if name in getattr(model, "__dict__", ()):
            return name
        kind = next((kind for kind in type(model).__mro__ if name in vars(kind)), None)
        if kind is not None and _package(kind) not in _LIBRARIES:
            return name
    return None


def unwrap(model: Any) -> tuple[tuple[Any, ...], Any]:
    """The transformers that a table passes through, and the estimator that then predicts."""
    if overridden(model):
        return (), model
    if is_a(model, "Pipeline"):
        *ahead, last = (step for _, step in model.steps)
        inner, last = unwrap(last)
        return (*(step for step in ahead if not is_passthrough(step)), *inner), last
    for name, attribute in _DELEGATES.items():
        if is_a(model, name) and hasattr(model, attribute):
            return unwrap(getattr(model, attribute))
    return (), model


def is_passthrough(step: Any) -> bool:
    return step is None or (isinstance(step, str) and step == "passthrough")


def transform(steps: Sequence[Any], table: Any) -> Any:
    for step in steps:
        table = step.transform(table)
    return table


def call_behind(steps: Sequence[Any], call: Callable[[Any], Any], table: Any) -> Any:
    return call(transform(steps, table))
