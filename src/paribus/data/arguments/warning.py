"""Warnings that point at the user's own line, however deep they arise."""

import sys
import warnings
from itertools import takewhile
from traceback import walk_stack


def warn(message: str) -> None:
    frames = (frame for frame, _line in walk_stack(sys._getframe()))
    ours = takewhile(
        lambda frame: frame.f_globals.get("__name__", "").startswith("paribus."), frames
    )
    warnings.warn(message, stacklevel=1 + len(list(ours)))
