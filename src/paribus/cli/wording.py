"""Putting the library's messages, which name Python arguments, in terms of the command."""

from collections.abc import Mapping

from paribus.data.messages import Argument, InPython, Message

_WORDS = {"X": "the data", "y": "the target"}
_FLAGS = {"n_jobs": "jobs", "n_repeats": "repeats", "sample_weight": "weight"}


def in_options(part: object) -> str:
    """A message with flags for its arguments, and without advice that only Python can follow."""
    if isinstance(part, Message):
        return "".join(map(in_options, part.parts))
    if not isinstance(part, Argument):
        return "" if isinstance(part, InPython) else str(part)
    name, value = part
    if isinstance(value, Mapping):  # a flag has one value for all features
        value = next(iter(value.values()))
    flag = _WORDS.get(name) or "--" + _FLAGS.get(name, name).replace("_", "-")
    if value is None or value is ...:
        return flag
    return f"{flag} {value:{',' * isinstance(value, int)}}"
