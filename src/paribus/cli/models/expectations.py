"""What a saved model expects of a table."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from paribus.models.description import Expected
from paribus.models.libraries import describe_part
from paribus.models.wrappers.parts import parts_of


def expected_by(model: Any) -> Expected:
    described = describe_part(model)
    if described.expects and described.estimator is model:
        return described.expects()
    return _by_convention(model)


def _by_convention(model: Any) -> Expected:
    names = [str(name) for name in getattr(model, "feature_names_in_", ())]
    flags = np.flatnonzero(getattr(model, "is_categorical_", ())).tolist()
    expected = Expected(getattr(model, "n_features_in_", None), names or None, flags)
    for name, labels in _encoded(model):
        if name in names:
            expected.levels.setdefault(names.index(name), list(labels))
        else:
            expected.unplaced.append(list(labels))
    return expected


def _encoded(model: Any) -> Iterator[tuple[Any, Any]]:
    """The labels in each encoder, with their column's name where the encoder has it."""
    for part in parts_of(model):
        fields = part if isinstance(part, dict) else getattr(part, "__dict__", {})
        if "categories_" in fields:  # scikit-learn
            yield from zip_longest(fields.get("feature_names_in_", ()), fields["categories_"])
        elif "encoder_dict_" in fields:  # feature-engine
            yield from fields["encoder_dict_"].items()
        elif {"col", "mapping", "data_type"} <= fields.keys():  # category_encoders
            yield fields["col"], fields["mapping"].index
