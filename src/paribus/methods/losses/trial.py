"""A look at y and the model, from which a loss is chosen and checked."""

from dataclasses import dataclass, replace

import numpy as np

from paribus.context.context import Context
from paribus.context.decisions import class_order
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.types import Array, Floats
from paribus.methods.losses.target import Target, match_target
from paribus.models.description import Objective

_TRIAL_ROWS = 256
_TARGET_ROWS = 50_000


@dataclass(frozen=True)
class LossTrial:
    """Some of y and a few predictions, which show what kind of problem this is."""

    context: Context
    whole: Context
    """What `context` was split from, or itself. The rest of the trial is of this."""
    sample: Table
    y: Array
    predictions: Floats
    """Of some rows, spread over the table."""
    objective: Objective
    has_exposure: bool

    @classmethod
    def of(cls, given: Context) -> "LossTrial":
        """A part of a split is judged by the whole, since it may lack a class."""
        whole = whole_of(given).for_losses()
        sample = whole.data if isinstance(whole.data, Table) else whole.sample(_TARGET_ROWS)
        kept = np.flatnonzero(sample.weights > 0)
        count = min(len(kept), max(2, min(_TRIAL_ROWS, BLOCK_CELLS // whole.schema.width)))
        rows = sample.rows(kept[np.linspace(0, len(kept) - 1, count).astype(np.intp)])
        assert sample.y is not None
        if "trial" not in whole.memo:
            whole.memo["trial"] = whole.engine.predict(rows, "response")
        return cls(
            given.for_losses(),
            whole,
            sample,
            sample.y[kept],
            whole.memo["trial"],
            given.predictor.objective,
            bool(given.schema.places("exposure")),
        )

    @property
    def looks_like_probabilities(self) -> bool:
        return bool(((self.predictions > -1e-6) & (self.predictions < 1 + 1e-6)).all())

    @property
    def has_shares(self) -> bool:
        """Whether y holds fractions from 0 to 1, as a model of proportions is fitted on."""
        y = self.y
        if y.dtype.kind != "f" or y[0].size != self.predictions.shape[1]:
            return False
        return bool(y.min() >= 0 and y.max() <= 1 and (y % 1).any())

    @property
    def has_quantiles(self) -> bool:
        """Whether the outputs are several quantiles of one target."""
        return self.objective.loss == "quantile" and len(self.objective.parameter) > 1

    def unmatched_target(self) -> Target:
        """For a loss that reads y in its own way."""
        model, objective = self.context.predictor, self.objective
        return Target(
            len(model.outputs),
            model.units,
            model.classes,
            estimates_y=objective.predicts == "y",
            is_single=objective.is_single,
            cutoff=model.cutoff,
        )

    def target(self, as_classes: bool = False) -> Target:
        target = self.unmatched_target()
        if not as_classes and (self.objective.is_survival or self.has_quantiles):
            return target
        if not as_classes and self.has_shares and target.units == "probability":
            return replace(target, classes=None)
        found = match_target(self.y, target, as_classes)
        if target.classes is None and found.classes and found.n_outputs == 1:
            order = class_order(self.whole.predictor, self.sample, found.classes)
            return replace(found, classes=order or found.classes)
        return found

    def need_probabilities(self, target: Target, name: str) -> None:
        if not target.has_probabilities or not self.looks_like_probabilities:
            gives = "values outside 0 to 1" if target.has_probabilities else f"a {target.units}"
            raise ValueError(
                f"The loss {name!r} needs probabilities, but the model gives {gives}. "
                "Try 'error_rate' for a classifier, or 'mse' for a regression."
            )


def whole_of(context: Context) -> Context:
    """What a part was split from. A clone that was refitted on the part is its own whole."""
    parent: Context | None = context.part_of and context.part_of.partition.parent
    is_part = parent is not None and parent.predictor.model is context.predictor.model
    return whole_of(parent) if parent and is_part else context
