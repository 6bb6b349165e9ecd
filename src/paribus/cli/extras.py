"""Importing the packages that only some files need."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

_EXTRAS = {
    "openpyxl": "files",
    "pyarrow": "files",
    "skops": "files",
    "dask": "dask",
    "distributed": "dask",
}


def require(module: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    package = module.partition(".")[0]
    if find_spec(package) is not None:
        return import_module(module)
    remedy = f"Run: pip install {package}"
    if extra := _EXTRAS.get(package):
        remedy = f'Install the extra {extra!r}: run pip install ".[{extra}]" in the Paribus clone.'
    raise ImportError(f"{purpose} needs {package}, which is not installed. {remedy}")
