"""Choosing the fastest engine that gives the model's own predictions."""

from paribus.data.dataset import Table
from paribus.engines.contract import Engine
from paribus.engines.generic.engine import GenericEngine
from paribus.models.predictor import Predictor


def choose_engine(predictor: Predictor, witnesses: Table, wanted: str) -> tuple[Engine, str]:
    """The engine and the reason for it. `witnesses` are real rows to check a reading on."""
    if wanted == "tree":
        raise ValueError("The tree engine cannot serve this model: it has no reader.")
    return GenericEngine(predictor, witnesses.schema), "no tree reader"
