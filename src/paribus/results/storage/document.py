"""Between a result and its document: JSON values that refer to objects and to arrays by number."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from paribus.data.types import Array
from paribus.results.storage.classes import UPGRADES, VERSION, attributes, classes
from paribus.results.storage.kinds import KINDS

_PLAIN = (type(None), bool, int, str)


class UnknownContentError(Exception):
    """A class, field or kind of value that this release does not have."""


class Encoder:
    """Lists each object after its parts. What several of them share is listed once."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._names = {cls: name for name, cls in classes().items()}
        self._numbers: dict[Any, int] = {}

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if cls in _PLAIN or (cls is float and math.isfinite(value)):
            return value
        is_ours = cls.__module__.startswith("paribus.")
        if is_ours and isinstance(value, str):
            return "".join(value)
        if cls in self._names:
            return {"object": self._object(value)}
        if isinstance(value, tuple) and not is_ours:
            return [self.encode(item) for item in value]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return {"array": self._array(value)}
        for name, kind in KINDS.items():
            if kind.holds(value):
                return {name: self.encode(kind.parts(value))}
        raise TypeError(
            f"This result holds {value!r:.60}, and a {cls.__name__} cannot be stored. Names, "
            "levels, classes and row labels may be text, numbers, times, or tuples of those."
        )

    def _object(self, value: Any) -> int:
        if id(value) not in self._numbers:
            name = self._names[type(value)]
            own = {field: self.encode(getattr(value, a)) for field, a in attributes(name).items()}
            self._numbers[id(value)] = len(self.objects)
            self.objects.append({"class": name, "fields": own})
        return self._numbers[id(value)]

    def _array(self, array: Array) -> int:
        memory = array.ctypes.data, array.shape, array.strides, array.dtype
        if memory not in self._numbers:
            self._numbers[memory] = len(self.arrays)
            self.arrays.append(array)
        return self._numbers[memory]


def decode(entries: list[Any], version: int, read_array: Callable[[int], Array]) -> Any:
    """The last of a document's objects. Each can only refer to those before it."""
    built: list[Any] = []
    array = cache(read_array)

    def value_of(stored: Any) -> Any:
        if isinstance(stored, list):
            return tuple(map(value_of, stored))
        if not isinstance(stored, dict):
            return stored
        ((kind, content),) = stored.items()
        if kind in ("object", "array"):
            return built[content] if kind == "object" else array(content)
        if kind not in KINDS:
            raise UnknownContentError(f"a value of the kind {kind!r:.60}")
        return KINDS[kind].build(*map(value_of, content))

    for entry in entries:
        name, own = entry["class"], {key: value_of(each) for key, each in entry["fields"].items()}
        for old in range(version, VERSION):
            name, own = UPGRADES[old](name, own)
        if name not in classes():
            raise UnknownContentError(f"an object of the class {name!r:.60}")
        if unknown := own.keys() - attributes(name).keys():
            raise UnknownContentError(f"the field {min(unknown)!r:.60} of {name}")
        built.append(classes()[name](**{attributes(name)[key]: each for key, each in own.items()}))
    return built[-1]
