"""A composed model taken apart: its members, and how their outputs become its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats, Scale
from paribus.models.adapting import adapt
from paribus.models.libraries import describe
from paribus.models.predictor import Predictor


class Part(NamedTuple):
    """A member, as a model of the whole's own input."""

    predictor: Predictor
    scale: Scale = "response"

    @property
    def width(self) -> int:
        return len(self.predictor.outputs)


@dataclass(frozen=True, eq=False)
class Composition:
    """finish(bias + Σ part @ weights); without weights, `finish` of the parts side by side.

    As everywhere, two classes have one output. A nested composition has the whole's outputs.
    """

    parts: Sequence["Part | Composition"]
    weights: Sequence[Floats] | None = None
    bias: float = 0.0
    finish: Callable[[Floats], Floats] | None = None

    @classmethod
    def mean(
        cls, parts: Sequence["Part | Composition"], width: int, weights: Any = None
    ) -> "Composition":
        shares = np.ones(len(parts)) if weights is None else np.asarray(weights, np.float64)
        return cls(parts, [np.eye(width) * share for share in shares / shares.sum()])


@dataclass(frozen=True)
class Site:
    """Where a composed model stands: behind `steps`, which take tables like `sample`."""

    steps: tuple[Any, ...]
    sample: Any
    width: int
    """The number of its outputs."""

    def behind_steps(self, member: Any) -> Any:
        if not self.steps:
            return member
        from sklearn.pipeline import Pipeline  # it chains the steps of any library

        return Pipeline([(str(place), each) for place, each in enumerate((*self.steps, member))])

    def part(self, member: Any, method: str | None = None) -> Part:
        """What a member's `method` gives, on a scale of the member itself wherever it has one."""
        model = self.behind_steps(member)
        own = adapt(model, self.sample, None)
        if method == "decision_function" and own.link is not None:
            return Part(own, "raw")
        if method in (None, method_of(own)):
            return Part(own)
        return Part(adapt(getattr(model, str(method)), self.sample, None))


def compose(predictor: Predictor, sample: Any) -> Composition | None:
    """The members of a composed model, or None for any other. `sample` is some of its input."""
    method, described = method_of(predictor), predictor.description
    if getattr(predictor.model, "__name__", None) == method:  # the user gave that method
        described = describe(getattr(predictor.model, "__self__", None))
    site = Site(described.steps, sample, len(predictor.outputs))
    return described.compose(method, site) if described.compose else None


def method_of(predictor: Predictor) -> str:
    """The method of scikit-learn's that gives this response."""
    methods = {"probability": "predict_proba", "decision score": "decision_function"}
    return methods.get(predictor.units, "predict")


def explained(scores: Floats) -> Floats:
    """From one column per class to our outputs, of which two classes have one."""
    return scores[:, 1:] if scores.shape[1] == 2 else scores


def shares(scores: Floats) -> Floats:
    """Each row divided by its sum; even shares where that is zero."""
    total = scores @ np.ones((scores.shape[1], 1))
    even = np.full(scores.shape, 1 / scores.shape[1])
    return np.asarray(np.divide(scores, total, out=even, where=total != 0))
