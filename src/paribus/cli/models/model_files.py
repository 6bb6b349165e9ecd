"""Loading a saved model. No file gets to run code unless the user says so."""

from pathlib import Path
from typing import Any

from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.models.skops_files import load_skops
from paribus.models.libraries import LIBRARIES, module_of

_GENERAL = {".skops": "skops", **dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle")}


def load_model(path: Path, inputs: Options) -> Any:
    own = {end: name for name in LIBRARIES for end in getattr(module_of(name), "SUFFIXES", ())}
    forms = own | _GENERAL
    form = inputs.model_format or forms.get(path.suffix.lower())
    if form is None:
        raise ValueError(
            f"The extension of {path.name} is none of {', '.join(forms)}. Pass --model-format "
            f"with one of {', '.join(dict.fromkeys(forms.values()))}."
        )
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
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ValueError(
            f"Cannot load {path.name} in the format {form}; if it is of another kind, pass "
            f"--model-format. The cause: {cause}"
        ) from error
