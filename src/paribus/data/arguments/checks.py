"""Checks of the plain arguments that many calls share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from paribus.data.arguments.messages import Argument, Message
from paribus.data.types import Name

Choice = TypeVar("Choice")


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_key(value: Any) -> bool:
    """Whether an argument is one column's name or position, and does not hold values itself."""
    return isinstance(value, str | Integral)


def whole_number(argument: str, value: Any, minimum: int = 1) -> int:
    if not is_whole(value):
        raise TypeError(Message(Argument(argument), f" must be a whole number, not {value!r}."))
    if value < minimum:
        raise ValueError(Message(Argument(argument), f" must be at least {minimum}, not {value}."))
    return int(value)


def flag(argument: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | None) and not (is_whole(value) and value in (0, 1)):
        raise TypeError(Message(Argument(argument), f" must be True or False, not {value!r}."))
    return bool(value)


def one_of(argument: str, value: Any, choices: Sequence[Choice]) -> Choice:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            Message(Argument(argument), f" must be one of {list(choices)}, not {value!r}.")
        )
    return choices[choices.index(value)]


def preview(items: Iterable[Any], limit: int = 8) -> str:
    """A list for an error message, cut short where it is long."""
    listed = list(items)
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return f"{listed[:limit]}{rest}"


def position_of(key: Any, names: Sequence[Name], what: str = "feature") -> int:
    """Find `key` among `names`: as a name, or as a position where no name equals it."""
    if not isinstance(key, Name):
        raise TypeError(f"A {what} is a name or a position, not {type(key).__name__}.")
    if key in names:
        return names.index(key)
    if is_whole(key):
        position = int(key)  # type: ignore[call-overload]
        if -len(names) <= position < len(names):
            return int(position % len(names))
        raise ValueError(f"There is no {what} {key}: positions run from 0 to {len(names) - 1}.")
    by_text = {str(name): name for name in names}
    closest = [by_text[text] for text in get_close_matches(str(key), by_text, n=3)]
    raise ValueError(f"There is no {what} {key!r}. Try one of {preview(closest or names)}.")
