"""Loading a saved model. No file gets to run code unless the user says so."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from paribus.cli.extras import require
from paribus.cli.inputs import ModelFormat, Options
from paribus.cli.models.skops_files import load_skops

_FORMATS: dict[str, ModelFormat] = {
    **dict.fromkeys((".json", ".ubj", ".xgb"), "xgboost"),
    **dict.fromkeys((".txt", ".lgb"), "lightgbm"),
    ".cbm": "catboost",
    ".skops": "skops",
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "pickle"),
}


def load_model(path: Path, inputs: Options) -> Any:
    form = inputs.model_format or _FORMATS.get(path.suffix.lower())
    if form is None:
        raise ValueError(
            f"The extension of {path.name} is none of {', '.join(_FORMATS)}. Pass --model-format "
            "with xgboost, lightgbm, catboost, skops or pickle (which needs --trust-pickle)."
        )
    if form == "skops":
        return load_skops(path, inputs.trust_type)
    if form == "pickle" and not inputs.trust_pickle:
        raise ValueError(
            f"{path.name} is a pickle or joblib file, and loading one can run any code. If you "
            "trust its source, pass --trust-pickle."
        )
    package, load = _LOADERS[form]
    library = require(package, f"Loading {path.name}")
    try:
        return load(library, path)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ValueError(
            f"Cannot load {path.name} in the format {form}; if it is of another kind, pass "
            f"--model-format. The cause: {cause}"
        ) from error


def _xgboost(xgboost: Any, path: Path) -> Any:
    booster = xgboost.Booster(model_file=bytearray(path.read_bytes() or b" "))  # empty aborts
    # XGBoost's scikit-learn estimators predict with the trees up to the early stop.
    if booster.attr("scikit_learn") and (best := booster.attr("best_iteration")):
        return booster[: int(best) + 1]
    return booster


def _lightgbm(lightgbm: Any, path: Path) -> Any:
    text = path.read_text(encoding="utf-8")
    # LightGBM itself can abort the process on a cut file.
    if "\nend of parameters" not in text and "\npandas_categorical:" not in text:
        raise ValueError("it is cut short, or is no LightGBM file.")
    return lightgbm.Booster(model_str=text)


def _catboost(catboost: Any, path: Path) -> Any:
    form = "json" if path.suffix.lower() == ".json" else "cbm"
    model = catboost.CatBoost().load_model(str(path), format=form)
    kind = catboost.CatBoostClassifier if len(model.classes_) else catboost.CatBoostRegressor
    return kind().load_model(str(path), format=form)


_LOADERS: dict[ModelFormat, tuple[str, Callable[[Any, Path], Any]]] = {
    "xgboost": ("xgboost", _xgboost),
    "lightgbm": ("lightgbm", _lightgbm),
    "catboost": ("catboost", _catboost),
    "pickle": ("joblib", lambda joblib, path: joblib.load(path)),
}
