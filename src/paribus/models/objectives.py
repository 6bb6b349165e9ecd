from typing import Any

from paribus.models.description import Objective as Objective
from paribus.models.libraries import describe


def objective_of(model: Any) -> Objective:
    return describe(getattr(model, "__self__", model)).objective
