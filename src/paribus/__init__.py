"""Explain any fitted model of tabular data.

The names in `__all__` and the module `paribus.inspection` are public. All else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from paribus.explainer import Explainer, compare

__all__ = ["Explainer", "compare"]

__version__ = "0.1.0"

# Each name loads on first use, which keeps `import paribus` quick.
_HOMES = {"Explainer": "explainer", "compare": "explainer"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'paribus' has no attribute {name!r}")
    return getattr(import_module(f"paribus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
