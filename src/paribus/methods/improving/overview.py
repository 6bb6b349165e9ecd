"""What a comparison shows by default, whether of models or of parts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.types import Name
from paribus.results.shap.values import ShapValues

EXPLAINED_ROWS = 1_000
GRID = 30
_EFFECTS = 6


def shown_features(
    features: Any,
    shap: Mapping[Name, ShapValues],
    names: Sequence[Name],
    position: Callable[[Any], int],
) -> list[Name]:
    """Read `features`. The SHAP values may have an offset and a fold after the `names`."""
    if features is None:
        sizes: Any = np.max(
            [each.importance().values[: len(names)] for each in shap.values()], axis=0
        )
        return [names[j] for j in np.argsort(-sizes, kind="stable")[:_EFFECTS]]
    is_one = isinstance(features, tuple) or not pd.api.types.is_list_like(features)
    return list(
        dict.fromkeys(names[position(each)] for each in ([features] if is_one else features))
    )
