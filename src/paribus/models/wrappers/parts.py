"""Walking the objects inside a model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_MOST_MEMBERS, _MOST_PARTS = 16, 256
"""How far `working_parts` looks: the trees of a forest are all alike."""


def held_by(holder: Any) -> Iterator[Any]:
    """Every object that is stored in it."""
    if isinstance(holder, partial):
        yield from (holder.func, holder.args, holder.keywords)
    elif isinstance(holder, MethodType):
        yield holder.__self__
    elif isinstance(holder, np.ndarray) and holder.dtype == object:
        yield from holder.flat
    elif isinstance(holder, dict | list | tuple | set):
        yield from holder.values() if isinstance(holder, dict) else holder
    yield from getattr(holder, "__dict__", {}).values()


def parts_of(model: Any, inside: Callable[[Any], Iterable[Any]] = held_by) -> Iterator[Any]:
    """The model, then every object inside it, once each and the outermost first."""
    waiting, seen = deque([model]), {id(model): model}
    while waiting:
        yield (part := waiting.popleft())
        for inner in inside(part):
            if id(inner) not in seen and not isinstance(inner, str | int | float | type):
                seen[id(inner)] = inner
                waiting.append(inner)


def working_parts(model: Any, is_leaf: Callable[[Any], bool] = lambda _: False) -> Iterator[Any]:
    """The estimators, collections and functions that a model or a function may predict with."""

    def inside(part: Any) -> Iterable[Any]:
        found = _referred_to(part) if isinstance(part, FunctionType) else held_by(part)
        some = islice(found, None if is_estimator(part) else _MOST_MEMBERS)
        # A function or method may keep its model in any object.
        is_code = isinstance(part, FunctionType | MethodType)
        kept = (each for each in some if _may_predict(each) or (is_code and _has_state(each)))
        return () if is_leaf(part) else kept

    return islice(parts_of(model, inside), _MOST_PARTS)


def _may_predict(thing: Any) -> bool:
    return isinstance(thing, list | tuple | dict) or is_estimator(thing)


def _has_state(thing: Any) -> bool:
    return hasattr(thing, "__dict__") and not isinstance(thing, type | ModuleType)


def _referred_to(function: FunctionType) -> list[Any]:
    found = [function.__globals__.get(name) for name in function.__code__.co_names]
    with suppress(ValueError):  # a variable that is not assigned yet
        found += [cell.cell_contents for cell in function.__closure__ or ()]
    return [*found, function.__defaults__]


def is_estimator(thing: Any) -> bool:
    """Whether its class fits or predicts."""
    fits = hasattr(type(thing), "fit") or hasattr(type(thing), "predict") or callable(thing)
    return fits and not isinstance(thing, type | ModuleType)
