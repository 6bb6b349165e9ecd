"""Recognising what kind of model the user gave."""

from typing import Any

from paribus.data.types import Name
from paribus.models.predictor import Predictor, as_predictions


def adapt(model: Any, sample: Any, targets: tuple[Name, ...] | None) -> Predictor:
    """Wrap `model`, trying it on `sample`: a few rows of X. `targets` are the names in y."""
    if hasattr(model, "predict_proba"):
        classes = tuple(model.classes_.tolist())
        skip = int(len(classes) == 2)
        return Predictor(
            model,
            lambda t: model.predict_proba(t)[:, skip:],
            classes[skip:],
            "probability",
            classes,
        )
    call = getattr(model, "predict", model)
    count = as_predictions(call(sample), sample.shape[0]).shape[1]
    default = ("prediction",) if count == 1 else tuple(range(count))
    return Predictor(model, call, targets if targets and len(targets) == count else default)
