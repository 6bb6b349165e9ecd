"""All that is public."""

import inspect

import paribus
from paribus import inspection
from paribus.distributed.shap import ShapFrame


def public_items():
    """(name, object) for every public function, class, method and property."""
    exported = [(name, getattr(paribus, name)) for name in paribus.__all__]
    exported += [(f"inspection.{name}", getattr(inspection, name)) for name in inspection.__all__]
    exported.append(("ShapFrame", ShapFrame))  # what shap() returns on Dask
    listed = {item for _, item in exported}
    for name, item in exported:
        yield name, item
        if inspect.isclass(item):
            yield from ((f"{name}.{key}", member) for key, member in _members(item, listed))


def _members(kind, listed):
    """A class's public members, with those that it inherits from our private classes."""
    found = {}
    for base in kind.__mro__:
        if not base.__module__.startswith("paribus") or (base in listed and base is not kind):
            break
        for key, member in vars(base).items():
            is_code = inspect.isroutine(member) or isinstance(member, property)
            if is_code and not key.startswith("_"):
                found.setdefault(key, getattr(kind, key))
    return found.items()


def docstring(item):
    return inspect.cleandoc(item.__doc__ or "")
