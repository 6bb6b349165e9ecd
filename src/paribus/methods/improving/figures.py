"""The mean prediction, outcome, loss and rates of any part of a table."""

from copy import copy
from dataclasses import replace
from typing import Any, Self

from paribus.context.context import Context
from paribus.data.types import Floats, Ints
from paribus.methods.improving.estimates import Estimate, loss_of, lump_of, mean_of, rate_of
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.loss import Loss


class Figures:
    """The rows are predicted once. `asked` is the argument from which `loss` was made."""

    def __init__(self, whole: Context, loss: Loss | None, asked: Any = None) -> None:
        self.whole, self.loss, self.asked = whole, loss, asked
        table, in_totals = whole.data.whole("compare"), whole.for_losses()
        self.table, self.scored = table, in_totals.data.whole("compare")
        self.predictions = self.totals = whole.predict(table, "response")
        self.means = self._by_output("mean_prediction", self.predictions)
        self.loss_lump = 0.0
        if self.loss is None:
            return
        assert table.y is not None
        assert self.scored.y is not None
        if self.loss.target.estimates_y:
            self.means |= self._by_output("observed_mean", self.loss.target.numbers(table.y))
        if in_totals is not whole:
            self.totals = in_totals.predict(self.scored, "response")
        if self.loss.per_row is not None and self.loss.divisor is None:
            self.loss_lump = lump_of(self.loss.per_row(self.scored.y, self.totals), self.scored)

    def means_and_loss(self, rows: Ints) -> dict[str, Estimate]:
        table = self.table.take(rows)
        line = {name: mean_of(each[rows], table, lump) for name, (each, lump) in self.means.items()}
        if self.loss is not None:
            line["loss"] = self._loss(self.loss, rows)
        return line

    def loss_by(self, loss: Loss, rows: Ints) -> Estimate:
        return loss_of(loss, self.scored.take(rows), self.totals[rows], self.loss_lump)

    def without_clusters(self) -> Self:
        other = copy(self)
        other.table, other.scored = (replace(e, clusters=None) for e in (self.table, self.scored))
        return other

    def _by_output(self, name: str, values: Floats) -> dict[str, tuple[Floats, float]]:
        outputs = self.whole.predictor.outputs
        names = [f"{name} ({output})" for output in outputs] if len(outputs) > 1 else [name]
        return {n: (v, lump_of(v, self.table)) for n, v in zip(names, values.T, strict=True)}

    def _loss(self, loss: Loss, rows: Ints) -> Estimate:
        if loss.divisor is not None:  # R² is about the variance of the part itself
            try:
                loss = resolve_loss(self.whole.take(rows), self.asked)
            except ValueError:
                return Estimate()
        return self.loss_by(loss, rows)

    def rates(self, rows: Ints) -> dict[str, Estimate]:
        """For two classes: the share of the explained class, and the rates of the decisions."""
        table, predictions = self.table.take(rows), self.predictions[rows]
        predictor, target = self.whole.predictor, self.loss.target if self.loss else None
        if len((target or predictor).classes or ()) != 2 or len(predictor.outputs) > 1:
            return {}
        line, is_positive = {}, None
        if target is not None and table.y is not None:
            is_positive = target.codes(table.y) == 1
            line["observed_mean"] = rate_of(is_positive, table)
        if predictor.cutoff.doubt:
            return line
        decided = (target.chosen if target else predictor.decide)(predictions) == 1
        line["decision_rate"] = rate_of(decided, table)
        if is_positive is not None:
            line["false_positive_rate"] = rate_of(decided, table, ~is_positive)
            line["false_negative_rate"] = rate_of(~decided, table, is_positive)
        return line
