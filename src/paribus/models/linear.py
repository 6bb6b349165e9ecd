"""Models that are known to be a sum of one-feature terms."""

from paribus.data.table.schema import Schema
from paribus.data.types import Scale
from paribus.models.libraries.sklearn.steps import owners
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Unsupported


def is_additive(predictor: Predictor, schema: Schema, scale: Scale) -> bool:
    """Whether the predictions on `scale` are a constant plus one function of each feature."""
    described = predictor.description
    if not described.is_linear or (described.link and scale != "raw"):
        return False
    try:
        owners(described.steps, schema)
    except Unsupported:
        return False
    return True
