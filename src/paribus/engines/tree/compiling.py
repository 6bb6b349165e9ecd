"""How kernels are compiled: without the GIL, cached on disk, with one notice to the user."""

import os
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.core import caching
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

from paribus.models.tree_model import Unsupported

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counting (`_nrt`), passing arrays between kernels is free and threads do not
# fight over the counts of the shared forest. The price: callers allocate all working memory.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_PACKAGE = Path(__file__).parents[2]
_IMPORTS = re.compile(rb"^from paribus\.(engines\.tree[\w.]*|models\.trees\.forest) ", re.MULTILINE)

KERNELS: list[Any] = []
"""Those of all modules that have been imported."""

if hasattr(os, "register_at_fork"):  # a child would wait for ever for a compiling thread's lock
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse)
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    KERNELS.append(compiled)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only kernels call, to be inlined into them."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


def _refuse(*_: Any) -> NoReturn:
    raise Unsupported("NUMBA_DISABLE_JIT is set, and the tree kernels run only when compiled")


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """numba's files, in numba's folders. Its own cache would ignore a folder that is read-only,
    fail on a damaged file, and miss an edit to a step in another module.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._source = function, function.__code__.co_filename
        # Now, since the files may be upgraded while this process still runs the old code.
        source, python = Path(self._source), sys.implementation.cache_tag
        self._name = f"{source.stem}.{function.__name__}-{_fingerprint(source):08x}.{python}"

    @cached_property
    def cache_path(self) -> str | None:
        """The first of numba's folders that can be written, if any can."""
        with suppress(RuntimeError):
            return str(caching.FunctionCache(self._function).cache_path)
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        chosen, beside_source, of_user = caching.CacheImpl._locator_classes[:3]
        prebuilt = [chosen] if numba.config.CACHE_DIR else [beside_source, of_user]
        folders = [each(self._function, self._source).get_cache_path() for each in prebuilt]
        for folder in filter(None, [self.cache_path, *folders]):
            with suppress(Exception):  # whatever is wrong with a file, compiling mends it
                if found := self._files(folder).load((signature, context.codegen().magic_tuple())):
                    return CompileResult._rebuild(context, *found)
        _explain_pause()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self.cache_path is None:
            return
        files, key = self._files(self.cache_path), (signature, compiled.codegen.magic_tuple())
        with suppress(OSError):  # a full disk only makes the next process compile too
            try:
                files.load(key)
            except Exception:
                files.flush()
            files.save(key, compiled._reduce())

    def _files(self, folder: str) -> Any:
        return caching.IndexDataCacheFile(folder, self._name, source_stamp=None)


@cache
def _fingerprint(source: Path) -> int:
    """Of a module and of all that its kernels can take from other modules."""
    sources = [source]
    for each in sources:  # grows as imports are found
        for name in _IMPORTS.findall(each.read_bytes()):
            path = _PACKAGE.joinpath(*name.decode().split("."))
            found = sorted(path.glob("*.py")) or [path.with_suffix(".py")]
            sources += [module for module in found if module not in sources]
    return zlib.crc32(b"".join(each.read_bytes() for each in sources))


@cache
def _explain_pause() -> None:
    if sys.stderr is not None:
        print("paribus: compiling tree kernels on first use (a few seconds).", file=sys.stderr)
