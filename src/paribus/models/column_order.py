"""Refusing a table whose columns a model would take by position, and so mistake for others."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import narwhals as nw
import numpy as np

from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Message, X
from paribus.data.precision import agree
from paribus.data.table.reading import open_table
from paribus.data.types import Floats, Name
from paribus.models.libraries import describe_part, library_of
from paribus.models.wrappers.parts import working_parts


def check_column_order(names: Sequence[str], labels: Sequence[Name] | None) -> None:
    """For a model that is known to take the columns `names` by position."""
    trained = {_plain(name): place for place, name in enumerate(names)}
    for place, label in enumerate(labels or ()):
        if trained.get(_plain(label), place) != place:
            _refuse(label, names)


def check_hidden_order(model: Any, table: Any, predict: Callable[[Any], Floats]) -> None:
    """For a wrapper or function around an estimator that was fitted on another order.

    The wrapper may reorder the columns by itself, and then their order in `table` has no effect.
    """
    source = open_table(table)
    labels = {_plain(label): label for label in source.labels or ()}
    if len(labels) < max(2, source.shape[1]):
        return

    def order_of(part: Any) -> list[str]:
        order = [name for name in map(_plain, _training_names(part)) if name in labels]
        return order if len(order) == len(labels) else []

    for order in map(order_of, working_parts(model, is_leaf=lambda part: bool(order_of(part)))):
        if not order or order == list(labels):
            continue
        places = {name: place for place, name in enumerate(labels)}
        frame = nw.from_native(table, eager_only=True)
        try:
            reordered = predict(frame[:, [places[name] for name in order]].to_native())
        except Exception:  # the wrapper insists on the order that it was given
            return
        if not agree(predict(table), reordered):
            moved = np.flatnonzero(np.array(order) != list(labels))[0]
            _refuse(list(labels.values())[moved], [labels[name] for name in order])


def _training_names(part: Any) -> Sequence[Any]:
    names = getattr(part, "feature_names_in_", None) if library_of(part) else ()
    return describe_part(part).names if names is None else list(names)


def _plain(name: Any) -> str:
    return str(name).replace(" ", "_")  # as LightGBM stores it


def _refuse(label: Name, names: Sequence[Name]) -> NoReturn:
    problem = (
        f" has the column {label!r} in another place than the model's training data, "
        f"and the model takes columns by position. Reorder them as {preview(names)}."
    )
    raise ValueError(Message(X, problem))
