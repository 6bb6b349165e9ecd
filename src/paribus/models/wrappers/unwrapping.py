"""Looking inside searches and pipelines, and telling a library's own classes from look-alikes."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType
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
_STEP_LIBRARIES = ("imblearn", "category_encoders", "feature_engine", "skrub")
_DELEGATES = {
    "BaseSearchCV": "best_estimator_",
    "FrozenEstimator": "estimator",
    "FixedThresholdClassifier": "estimator_",
    "TunedThresholdClassifierCV": "estimator_",
}
_HOLDERS = (list, tuple, dict)
_MOST_MEMBERS, _MOST_PARTS = 16, 256
"""How far `parts_of` looks: the trees of a forest are all alike."""


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def library_of(model: Any) -> str | None:
    """The library that a model's class comes or inherits from. It imports nothing."""
    packages = {_package(kind) for kind in type(model).__mro__}
    return next((name for name in reversed(_LIBRARIES) if name in packages), None)


def is_a(model: Any, *names: str) -> bool:
    """`isinstance` by the names of library classes, so that no library is imported."""
    return any(k.__name__ in names and _package(k) in _LIBRARIES for k in type(model).__mro__)


def class_paths(model: Any) -> list[str]:
    """The full names of its class and of that one's bases, for other libraries than `is_a`'s."""
    return [f"{kind.__module__}.{kind.__name__}" for kind in type(model).__mro__]


def overridden(model: Any) -> str | None:
    """The name of a predicting method that is not the library's own, if there is one."""
    for name in _PREDICTING:
        if name in getattr(model, "__dict__", ()):
            return name
        kind = next((kind for kind in type(model).__mro__ if name in vars(kind)), None)
        if kind is not None and _package(kind) not in _LIBRARIES + _STEP_LIBRARIES:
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
    """Whether a step does nothing at prediction, as a sampler of imbalanced-learn does."""
    if isinstance(step, str):
        return step == "passthrough"
    return step is None or (hasattr(step, "fit_resample") and not hasattr(step, "transform"))


def transform(steps: Sequence[Any], table: Any) -> Any:
    for step in steps:
        table = step.transform(table)
    return table


def call_behind(steps: Sequence[Any], call: Callable[[Any], Any], table: Any) -> Any:
    return call(transform(steps, table))


def held_by(holder: Any) -> list[Any]:
    """What an estimator, a collection or a function refers to, and so may predict with."""
    if isinstance(holder, list | tuple):
        return list(holder[:_MOST_MEMBERS])
    if isinstance(holder, dict):
        return list(islice(holder.values(), _MOST_MEMBERS))
    if isinstance(holder, partial):
        return [holder.func, holder.args, holder.keywords]
    if isinstance(holder, MethodType):
        return [holder.__self__]
    if isinstance(holder, FunctionType):
        found = [holder.__globals__.get(name) for name in holder.__code__.co_names]
        with suppress(ValueError):  # a variable that is not assigned yet
            found += [cell.cell_contents for cell in holder.__closure__ or ()]
        return [*found, holder.__defaults__]
    return list(getattr(holder, "__dict__", {}).values()) if is_estimator(holder) else []


def is_estimator(thing: Any) -> bool:
    """Whether its class fits or predicts."""
    kind = type(thing)
    if isinstance(thing, type | ModuleType):
        return False
    return hasattr(kind, "fit") or hasattr(kind, "predict") or callable(thing)


def parts_of(model: Any, is_leaf: Callable[[Any], bool] = lambda _: False) -> Iterator[Any]:
    """The model, then the estimators, collections and functions inside it, the outermost first."""
    waiting, seen = deque([model]), {id(model): model}
    while waiting:
        yield (part := waiting.popleft())
        for inner in () if len(seen) > _MOST_PARTS or is_leaf(part) else held_by(part):
            if id(inner) not in seen and (isinstance(inner, _HOLDERS) or is_estimator(inner)):
                seen[id(inner)] = inner
                waiting.append(inner)
