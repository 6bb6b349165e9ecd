"""scikit-survival's models, which predict a risk or a time."""

from copy import copy
from typing import Any

import numpy as np

from paribus.data.table.targets import events_and_times
from paribus.models.description import RISK, TIME, Description


def describe(model: Any) -> Description:
    return Description(
        model,
        respond=model.predict,
        objective=RISK if _predicts_risk(model) else TIME,
        has_own_threads=getattr(model, "n_jobs", None) not in (None, 1),
        as_fitted=events_and_times,
    )


def _predicts_risk(model: Any) -> bool:
    """Whether its own score would reward a higher prediction for the shorter of two lives."""
    from sksurv.base import SurvivalAnalysisMixin  # type: ignore[import-not-found, unused-ignore]

    falling = copy(model)
    vars(falling)["predict"] = lambda _: np.array([2.0, 1.0])
    return bool(SurvivalAnalysisMixin.score(falling, None, events_and_times(np.array([1.0, 2.0]))))
