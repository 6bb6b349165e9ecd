"""What the command says: its notes, and the library's messages in terms of its flags."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout

from paribus.data.arguments.messages import Argument, InPython, Message

_IN_COMMAND = {
    "X": "the data",
    "y": "the target",
    "n_jobs": "--jobs",
    "n_repeats": "--repeats",
    "sample_weight": "--weight",
    "groups": "--grouped",
    "interactive": "--static",
    "target": "--to",
    "output": "--class",
    "n": "-n",
}


class _Private(str):
    """Words with labels that only a few rows may have. A report must not hold them."""


def note(text: str, private: str = "") -> None:
    """Tell the user once the command has succeeded, along with the library's warnings."""
    warnings.warn(Message(text, _Private(private)), stacklevel=1)


def for_page(warning: Warning) -> str:
    parts = getattr(warning.args[0], "parts", warning.args)
    return "".join(in_options(part) for part in parts if not isinstance(part, _Private))


@contextmanager
def chatter_on_stderr() -> Iterator[None]:
    """Keep what a model or its compiled library prints out of the table on standard output."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def in_options(part: object) -> str:
    """A message with flags for its arguments, and without advice that only Python can follow."""
    if isinstance(part, Message):
        return "".join(map(in_options, part.parts))
    if isinstance(part, Exception) and len(part.args) == 1 and isinstance(part.args[0], Message):
        return in_options(part.args[0])
    if not isinstance(part, Argument):
        return "" if isinstance(part, InPython) else str(part)
    name, value = part
    if isinstance(value, Mapping):  # a flag has one value for all features
        value = next(iter(value.values()))
    is_off = value is False and name in ("one_hot", "examples")
    flag = _IN_COMMAND.get(name) or "--" + "no-" * is_off + name.replace("_", "-")
    if value is None or value is ... or isinstance(value, bool) or name == "groups":
        return flag
    if isinstance(value, tuple):
        value = ":".join("" if end is None else str(end) for end in value)
    return f"{flag} {value:,}" if isinstance(value, int) else f"{flag} {value}"


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
