"""All that Paribus knows of each library of models. No library is imported to recognise its models.

A library's module has `describe(model) -> Description`. It may also have:

- `SUFFIXES` and `load(path)`, for its files;
- `MISTAKEN_FILES`, from a pattern for the start of a file that fails to load to the reason;
- `refit_settings(model)`, for what keeps the fits of a clone quiet and safe;
- `USES_ALL_CORES`, if its estimators start threads that `threadpoolctl` cannot hold back.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any

from paribus.models.description import Description

LIBRARIES = {
    "catboost": "catboost",
    "glum": "glum",
    "interpret": "interpret",
    "lightgbm": "lightgbm",
    "sksurv": "scikit_survival",
    "statsmodels": "statsmodels",
    "torch": "torch",
    "xgboost": "xgboost",
    "sklearn": "sklearn",  # last, since the others' classes inherit from it
}
"""From a package to its module here."""

_STEP_LIBRARIES = ("imblearn", "category_encoders", "feature_engine", "skrub")
_PREDICTING = (
    *("predict", "predict_proba", "decision_function", "inplace_predict", "transform"),
    *("_predict", "_raw_predict", "_decision_function", "_linear_predictor", "_transform"),
)


class NotFittedError(ValueError):
    """As the libraries' own errors of this name."""


def describe(model: Any) -> Description:
    """What is known of a fitted model."""
    if _package(type(model)) == "paribus" and hasattr(model, "describe"):
        own: Description = model.describe()
        return replace(own, library="paribus", is_known=True)
    if (library := library_of(model)) is None:
        return Description(model)
    with naming_unfitted(model):
        found: Description = module_of(library).describe(model)
    method = overridden(model)
    is_known = method is None and (found.is_known or found.estimator is model)
    found = replace(found, library=library, is_known=is_known)
    if method is None:
        return found
    unread = f"it overrides {method}" if found.read else found.unread
    found = replace(found, read=None, unread=unread, compose=None, mean_of=None)
    return replace(found, is_linear=False, takes_likeliest=False, takes_offset=False)


def describe_part(part: Any) -> Description:
    """For anything that is found inside a model, where unfitted templates lie too."""
    with suppress(Exception):
        return describe(part)
    return Description(part)


@contextmanager
def naming_unfitted(model: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if all(kind.__name__ != "NotFittedError" for kind in type(error).__mro__):
            raise
        raise ValueError(
            f"The {type(model).__name__} is not fitted. Call its fit method before explaining it."
        ) from error


def module_of(library: str) -> Any:
    return import_module(f"{__name__}.{LIBRARIES[library]}")


def library_of(model: Any) -> str | None:
    """The library that a model's class comes or inherits from."""
    packages = set(map(_package, type(model).__mro__))
    return next((name for name in LIBRARIES if name in packages), None)


def is_a(model: Any, *names: str) -> bool:
    """`isinstance` by the names of the libraries' classes."""
    return any(k.__name__ in names and _package(k) in LIBRARIES for k in type(model).__mro__)


def class_paths(model: Any) -> list[str]:
    """The full names of its class and of that one's bases, for other libraries than `is_a`'s."""
    return [f"{kind.__module__}.{kind.__name__}" for kind in type(model).__mro__]


def overridden(model: Any) -> str | None:
    """The name of a predicting method that is not the library's own, if there is one."""
    for name in _PREDICTING:
        if name in getattr(model, "__dict__", ()):
            return name
        kind = next((kind for kind in type(model).__mro__ if name in vars(kind)), None)
        if kind is not None and _package(kind) not in (*LIBRARIES, *_STEP_LIBRARIES):
            return name
    return None


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]
