"""The `target` argument: which predictions count as reached, and which as closer."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of, preview
from paribus.data.arguments.messages import Argument, InCommand, InPython, Message
from paribus.data.types import Bools, Floats, Ints
from paribus.engines.contract import Engine
from paribus.models.predictor import Predictor

_TARGET = Argument("target")
_DIGITS = 12


@dataclass(frozen=True, eq=False)
class ClassGoal:
    place: int
    """In `predictor.classes`."""

    def is_met(self, predictor: Predictor, predictions: Floats) -> Bools:
        """From `(..., k)` responses."""
        return np.asarray(predictor.decide(predictions) == self.place)

    def closeness(self, predictor: Predictor, predictions: Floats) -> Floats:
        """Higher is nearer to the goal: the class's lead over its strongest rival."""
        scores = _unsaturated(predictor, predictions)
        if scores.shape[-1] == 1:
            return scores[..., 0] if self.place else -scores[..., 0]
        return np.asarray(scores[..., self.place] - np.delete(scores, self.place, -1).max(-1))

    @property
    def decimals(self) -> int:
        return _DIGITS


@dataclass(frozen=True, eq=False)
class RangeGoal:
    bounds: Floats
    """`(2, k)`: each output's lowest and highest response; infinite at an open end."""
    opened: "RangeGoal | None" = None
    """The same without its far ends, as seen from the rows in hand."""

    def is_met(self, predictor: Predictor, predictions: Floats) -> Bools:
        low, high = self.bounds
        return np.asarray(((predictions >= low) & (predictions <= high)).all(axis=-1))

    def closeness(self, predictor: Predictor, predictions: Floats) -> Floats:
        scores = _unsaturated(predictor, predictions)
        return np.asarray(-abs(scores - scores.clip(*_unsaturated(predictor, self.bounds))).sum(-1))

    @property
    def decimals(self) -> int:
        size = abs(self.bounds[np.isfinite(self.bounds)]).max()
        return _DIGITS - int(np.log10(size)) if size else 3 * _DIGITS


Goal: TypeAlias = ClassGoal | RangeGoal


def with_ties(engine: Engine, goal: Goal, predictions: Floats) -> Floats:
    """Equal sums of leaves differ in their last bits, which must not decide a tie or an end."""
    return predictions.round(goal.decimals) if engine.reads_trees else predictions


def _unsaturated(predictor: Predictor, predictions: Floats) -> Floats:
    """In log-odds, progress shows also where a probability is close to 0 or 1."""
    if predictor.units != "probability":
        return predictions
    chances = predictions.clip(1e-12, 1 - 1e-12)
    return np.asarray(np.log(chances / (1 - chances)))


def read_target(predictor: Predictor, target: Any) -> Goal | None:
    """None stands for the other of two classes, whichever that is for a row."""
    classes = predictor.classes
    if isinstance(target, Mapping) and target:
        return _range_goal(predictor, target)
    if pd.api.types.is_list_like(target):
        if len(predictor.outputs) == 1:
            return _range_goal(predictor, {predictor.outputs[0]: target})
        as_in = InPython(f", as in {Argument('target', {predictor.outputs[0]: target})}")
        problem = f"The model has the outputs {preview(predictor.outputs)}. Name one"
        raise ValueError(Message(problem, as_in, InCommand(" with --class"), "."))
    if classes is None:
        problem = " must be the range that the prediction should reach, with None for an open end"
        example = Argument("target", (target if isinstance(target, Real) else 0.5, None))
        raise ValueError(Message(_TARGET, problem, ", as in ", example, "."))
    if target is None and len(classes) == 2:
        return None
    if target is None or target not in classes:
        problem = f" must be one of the classes {preview(classes)} or a range"
        raise ValueError(Message(_TARGET, problem, "." if target is None else f", not {target!r}."))
    return ClassGoal(classes.index(target))


def rows_by_goal(
    predictor: Predictor, goal: Goal | None, predictions: Floats
) -> list[tuple[Goal, Ints]]:
    if isinstance(goal, RangeGoal) and np.isfinite(goal.bounds).all(axis=0).any():
        is_far = np.stack([predictions > goal.bounds[1], predictions < goal.bounds[0]], axis=1)
        sides, slots = np.unique(is_far, axis=0, return_inverse=True)
        opened = (RangeGoal(np.where(each, [[-np.inf], [np.inf]], goal.bounds)) for each in sides)
        return [
            (RangeGoal(goal.bounds, each), np.flatnonzero(slots == i))
            for i, each in enumerate(opened)
        ]
    if goal is not None:
        return [(goal, np.arange(len(predictions)))]
    wanted = 1 - predictor.decide(predictions)
    return [(ClassGoal(int(each)), np.flatnonzero(wanted == each)) for each in np.unique(wanted)]


def _range_goal(predictor: Predictor, ranges: Mapping[Any, Any]) -> RangeGoal:
    bounds = np.outer([-np.inf, np.inf], np.ones(len(predictor.outputs)))
    for output, given in ranges.items():
        try:
            bounds[:, position_of(output, predictor.outputs, "output")] = _ends(predictor, given)
        except (TypeError, ValueError) as error:
            raise type(error)(Message(_TARGET, f" is not valid. {error}")) from None
    return RangeGoal(bounds)


def _ends(predictor: Predictor, given: Any) -> tuple[float, float]:
    ends = list(given) if pd.api.types.is_list_like(given, allow_sets=False) else []
    if len(ends) != 2 or not all(end is None or isinstance(end, Real) for end in ends):
        raise TypeError(f"A range is (low, high), with None for an open end, not {given!r:.60}.")
    low = -np.inf if ends[0] is None else float(ends[0])
    high = np.inf if ends[1] is None else float(ends[1])
    if not low <= high or np.isinf([low, high]).all():
        raise ValueError(f"A range needs low ≤ high and at least one end, unlike {given!r}.")
    if predictor.units == "probability" and (low > 1 or high < 0):
        raise ValueError(f"Probabilities run from 0 to 1, so none lies in {given!r}.")
    return low, high
