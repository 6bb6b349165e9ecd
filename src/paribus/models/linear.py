"""Models that are known, by their type, to be a sum of one-feature terms."""

from typing import Any

from paribus.data.table.schema import Schema
from paribus.data.types import Scale
from paribus.models.pipelines.columnwise import owners
from paribus.models.predictor import Predictor
from paribus.models.statsmodels import is_statsmodels
from paribus.models.traits import traits_of
from paribus.models.tree_model import Unsupported
from paribus.models.wrappers.unwrapping import is_a, overridden, unwrap

_REGRESSORS = ("LinearModel", "BaseSGDRegressor", "_GeneralizedLinearRegressor")


def is_additive(predictor: Predictor, schema: Schema, scale: Scale) -> bool:
    """Whether the predictions on `scale` are a constant plus one function of each feature."""
    steps, last = unwrap(predictor.model)
    if overridden(last) or not _is_linear(last, predictor, scale):
        return False
    try:
        owners(steps, schema)
    except Unsupported:
        return False
    return True


def _is_linear(last: Any, predictor: Predictor, scale: Scale) -> bool:
    is_raw = scale == "raw" and predictor.link is not None
    if is_statsmodels(last):  # a formula may have terms of several columns
        is_plain = getattr(last.model, "formula", None) is None
        kinds = {kind.__name__ for kind in type(last.model).__mro__}
        return is_plain and (is_raw or not kinds.isdisjoint(("RegressionModel", "RLM")))
    if is_a(last, "LinearClassifierMixin"):
        return is_raw or predictor.units == "decision score"
    return is_a(last, *_REGRESSORS) and (is_raw or traits_of(last).link is None)
