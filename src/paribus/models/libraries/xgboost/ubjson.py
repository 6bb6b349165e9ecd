"""The part of Universal Binary JSON that XGBoost writes. Typed arrays become NumPy views."""

import struct
from typing import Any

import numpy as np

_NUMBERS = {
    ord(marker): struct.Struct(">" + code)
    for marker, code in zip("iUIulmLMdD", "bBhHiIqQfd", strict=True)
}
_DTYPES = {layout: np.dtype(layout.format) for layout in _NUMBERS.values()}
_CONSTANTS = {ord("Z"): None, ord("T"): True, ord("F"): False}
_OBJECT, _OBJECT_END, _ARRAY, _STRING, _TYPE, _COUNT = b"{}[S$#"


def loads(data: bytes) -> Any:
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value whose marker is at `at`, and where the next one begins."""
    marker = data[at]
    if marker == _ARRAY:
        return _array(data, at + 1)
    if marker == _STRING:
        return _text(data, at + 1)
    if marker == _OBJECT:
        return _object(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    return _number(data, at)


def _number(data: bytes, at: int) -> tuple[Any, int]:
    layout = _NUMBERS[data[at]]
    return layout.unpack_from(data, at + 1)[0], at + 1 + layout.size


def _text(data: bytes, at: int) -> tuple[str, int]:
    size, at = _number(data, at)
    return data[at : at + size].decode(), at + size


def _object(data: bytes, at: int) -> tuple[dict[str, Any], int]:
    fields = {}
    while data[at] != _OBJECT_END:
        key, at = _text(data, at)
        fields[key], at = _value(data, at)
    return fields, at + 1


def _array(data: bytes, at: int) -> tuple[Any, int]:
    if data[at] == _TYPE:
        layout = _NUMBERS[data[at + 1]]
        count, at = _number(data, at + 3)
        return np.frombuffer(data, _DTYPES[layout], count, at), at + count * layout.size
    if data[at] != _COUNT:
        raise ValueError("an array does not state its length")
    count, at = _number(data, at + 1)
    items = []
    for _ in range(count):
        item, at = _value(data, at)
        items.append(item)
    return items, at
