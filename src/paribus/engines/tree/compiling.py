"""How kernels are compiled: without the GIL, cached on disk, with one notice to the user."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from paribus.models.trees import forest

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counting (`_nrt`), passing arrays between kernels is free and threads do not
# fight over the counts of the shared forest. The price: callers allocate all working memory.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    # numba names cache files after the function, and notices edits to its own file alone. With
    # the fingerprint, an upgrade never meets code or types compiled from other sources.
    function.__qualname__ += f"_{_fingerprint():08x}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder is writable, so each process compiles anew
        return cast(Function, numba.njit(**_OPTIONS)(function))


@cache
def _fingerprint() -> int:
    sources = [Path(forest.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


def step(function: Function) -> Function:
    """Compile a function that only kernels call, to be inlined into them."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the pause when a kernel is not in the cache."""

    shown = False

    def on_start(self, compiling: Any) -> None:
        if not self.shown and compiling.data["dispatcher"].py_func.__module__.startswith("paribus"):
            self.shown = True
            print("paribus: compiling tree kernels on first use (a few seconds).", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
