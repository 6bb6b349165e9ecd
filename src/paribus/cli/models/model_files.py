"""Loading a saved model. No file gets to run code unless the user says so."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.models.skops_files import load_skops
from paribus.models.libraries import LIBRARIES, module_of

_HEAD_BYTES = 1024
_GENERAL = {".skops": "skops", **dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle")}


def load_model(path: Path, inputs: Options) -> Any:
    own = {end: name for name in LIBRARIES for end in getattr(module_of(name), "SUFFIXES", ())}
    forms = own | _GENERAL
    form = inputs.model_format or forms.get(path.suffix.lower())
    if form not in (known := dict.fromkeys(forms.values())):
        problem = f"The extension of {path.name} is none of {', '.join(forms)}"
        problem = problem if form is None else f"There is no model format {form!r}"
        raise ValueError(f"{problem}. Pass --model-format with one of {', '.join(known)}.")
    if form == "skops":
        return load_skops(path, inputs.trust_type)
    if form == "pickle" and not inputs.trust_pickle:
        raise ValueError(
            f"{path.name} is a pickle or joblib file, and loading one can run any code. If you "
            "trust its source, pass --trust-pickle."
        )
    library = require("joblib" if form == "pickle" else form, f"Loading {path.name}")
    try:
        return (library if form == "pickle" else module_of(form)).load(path)
    except Exception as error:
        if reason := _mistaken(path):
            raise ValueError(f"{path.name} {reason}") from error
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ValueError(
            f"Cannot load {path.name} in the format {form}; if it is of another kind, pass "
            f"--model-format. The cause: {cause}"
        ) from error


def _mistaken(path: Path) -> str | None:
    """What the file is, if it is of a kind that is often taken for a saved model."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"\x80"):
        return "is a pickle. If you trust its source, pass --model-format pickle --trust-pickle."
    kinds = (getattr(module_of(name), "MISTAKEN_FILES", {}).items() for name in LIBRARIES)
    return next((why for start, why in chain(*kinds) if re.match(start, head, re.DOTALL)), None)
