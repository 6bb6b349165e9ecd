"""Choosing the fastest engine that gives the model's own predictions."""

import warnings

from paribus.data.dataset import Table
from paribus.data.messages import Argument, Message
from paribus.engines.contract import Engine
from paribus.engines.generic.encoded import encode_once
from paribus.engines.generic.engine import GenericEngine
from paribus.models.predictor import Predictor
from paribus.models.tree_model import Unsupported
from paribus.models.trees.candidate import read_trees
from paribus.models.wrappers.unwrapping import unwrap


def choose_engine(predictor: Predictor, check_rows: Table, wanted: str) -> tuple[Engine, str]:
    """The engine and the reason for it. `check_rows` are real rows to check a reading on."""
    if wanted == "generic":
        return _generic(predictor, check_rows, 'engine="generic" was asked for')
    last = unwrap(predictor.model)[1]
    name = getattr(last, "__name__", type(last).__name__)
    try:
        engine, count = _tree(predictor, check_rows)
    except Exception as error:  # a new layout can break a reader anywhere; the model still works
        cause = (
            str(error) if isinstance(error, Unsupported) else f"reading it failed with {error!r}"
        )
        if wanted == "tree":
            remedy = Message("Pass ", Argument("engine", "auto"), " to call the model instead.")
            problem = f"The tree engine cannot serve {name}: {cause}. "
            raise ValueError(Message(problem, remedy)) from error
        return _generic(predictor, check_rows, f"{name}: {cause}")
    return engine, f"{name}: its trees reproduce its predictions on {count:,} check rows"


def _tree(predictor: Predictor, check_rows: Table) -> tuple[Engine, int]:
    candidate = read_trees(predictor, check_rows)
    # Only now, so that other models never load numba.
    from paribus.engines.tree.checking.verifying import verify
    from paribus.engines.tree.engine import TreeEngine

    with warnings.catch_warnings(action="ignore"):  # about probes, which are not the user's rows
        count = verify(predictor, candidate, check_rows)
    return TreeEngine(predictor, check_rows.schema, candidate.trees), count


def _generic(predictor: Predictor, check_rows: Table, reason: str) -> tuple[Engine, str]:
    try:
        return encode_once(predictor, check_rows), f"{reason}; its columns are encoded once"
    except Exception:  # only a shortcut is lost
        return GenericEngine(predictor, check_rows.schema), reason
