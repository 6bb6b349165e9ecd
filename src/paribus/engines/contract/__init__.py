"""What methods may ask of an engine. Engines differ in speed, never in the answer.

All rows are `(n, schema.width)` matrices of numbers (see `paribus.data.table.column`), and k is the
number of outputs. Engines hold no state that a call changes, so threads can share them.
"""

from paribus.engines.contract.abilities import (
    Covers,
    ExactShapley,
    Sampler,
    Solver,
    Splits,
    Sums,
    Sweep,
    Walker,
)
from paribus.engines.contract.engine import Engine, group_of_feature, used_features
from paribus.engines.contract.formula import Formula, Member, weighted

__all__ = [
    "Covers",
    "Engine",
    "ExactShapley",
    "Formula",
    "Member",
    "Sampler",
    "Solver",
    "Splits",
    "Sums",
    "Sweep",
    "Walker",
    "group_of_feature",
    "used_features",
    "weighted",
]
