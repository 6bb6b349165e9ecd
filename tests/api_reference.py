"""Writes docs/api.md from the docstrings: `python -m tests.api_reference`."""

import inspect
import re
from pathlib import Path

import paribus
from paribus import inspection
from paribus.cluster.shap import ShapFrame

PAGE = Path(__file__).parent.parent / "docs" / "api.md"
INTRODUCTION = """\
# API reference

Generated from the docstrings. What is listed here keeps working in later releases; every other
module and every name that starts with `_` is private. Results come from an `Explainer`: their
classes are exported for `isinstance` and annotations, and their constructors are private.
"""
_SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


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


def signature(name, item):
    """How to call it, without annotations; only the name where users do not call it."""
    if not (inspect.isroutine(item) or item is paribus.Explainer):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(item).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _entries(body):
    """NumPy-style `name : type` entries as a list."""
    for entry in re.split(r"\n(?=\S)", body.strip()):
        head, _, text = entry.partition("\n")
        name, _, kind = head.partition(" : ")
        words = " ".join(text.split())
        yield f"- **{name}**{f' (`{kind}`)' if kind else ''}{f': {words}' if words else ''}"


def _markdown(text):
    summary, *rest = _SECTION.split(text)
    parts = [summary.strip()]
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{body.strip()}\n```")
        elif title in ("Parameters", "Attributes", "Returns", "Raises"):
            parts += [f"{title}:", "\n".join(_entries(body))]
        else:
            parts.append(body.strip())
    return "\n\n".join(parts)


def render():
    parts = [INTRODUCTION.strip()]
    for name, item in public_items():
        is_member = "." in name.removeprefix("inspection.")
        parts.append(f"{'###' if is_member else '##'} {name}")
        if signature(name, item) != name:
            parts.append(f"```text\n{signature(name, item)}\n```")
        parts.append(_markdown(docstring(item)))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
