"""The sample and the results that several sections of the report use."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from paribus.context.context import Context
from paribus.data.dataset import Table
from paribus.data.table.column import Column
from paribus.data.types import Bools, Floats, Ints, Name
from paribus.methods.dependence.associations import association_matrix
from paribus.methods.importance.permutation import importance
from paribus.methods.losses.choosing import own_loss, resolve_loss, why_no_loss
from paribus.methods.losses.loss import Loss
from paribus.methods.shap import Game, Plan, make_plan, pack, read_game, run
from paribus.models.description import Objective
from paribus.report.disclosure import is_enough, subjects_of
from paribus.report.parts import Section
from paribus.report.sizes import Sizes, shap_evals
from paribus.report.spans import Span
from paribus.report.words import Unit, full, named
from paribus.results.associations import Associations
from paribus.results.importance import Importance
from paribus.results.shap.values import ShapValues

_MOST_ASSOCIATED = 200
_SLIGHT = 0.1
"""An effect of less than this share of the largest one hardly matters."""


@dataclass(frozen=True)
class Study:
    whole: Context
    """With all the data."""
    sizes: Sizes
    max_features: int
    max_classes: int
    row_numbers: Ints | None
    named_loss: Any
    changeable: Mapping[Name, Any]
    """The features in which rows get options, each with its rule."""
    spans: dict[Name, Span] = field(default_factory=dict, init=False)
    """Those made so far. A feature's labels reach the page only through its span."""

    @cached_property
    def table(self) -> Table:
        return self.whole.sample(self.sizes.rows)

    @cached_property
    def context(self) -> Context:
        """Its data is `table`."""
        return replace(self.whole, data=self.table, n_given=None)

    def on(self, size: int) -> Context:
        """A context with up to `size` of the rows."""
        table = self.context.sample(size)
        return self.context if table is self.table else replace(self.context, data=table)

    @property
    def n_rows(self) -> int:
        return self.whole.data.n_rows

    @property
    def n_counted(self) -> int:
        """Without the rows of zero weight, where the sample shows that it has all the others."""
        return self.table.n_rows if self.table.n_rows < self.sizes.rows else self.n_rows

    @property
    def names(self) -> tuple[Name, ...]:
        return self.context.schema.names

    def column(self, name: Name) -> Column:
        return self.context.schema.columns[self.names.index(name)]

    @cached_property
    def subjects(self) -> Ints:
        return subjects_of(self.table)

    def span(self, name: Name) -> Span:
        if name not in self.spans:
            self.spans[name] = Span.of(self.context, self.names.index(name))
        return self.spans[name]

    # Results

    @cached_property
    def predictions(self) -> Floats:
        return self.context.predict(self.table, "response")

    @cached_property
    def objective(self) -> Objective:
        return self.context.predictor.objective

    @cached_property
    def loss(self) -> Loss | None:
        """The model's own where it is known. A ranker has none that says how good it is."""
        if not self.table.has_y:
            return None
        if self.named_loss is not None:
            return resolve_loss(self.context, self.named_loss)
        if why_no_loss(self.whole):
            return None
        loss = own_loss(self.context)
        if loss is None and self.objective.predicts != "y":
            return None
        loss = loss or resolve_loss(self.context)
        # A root has the units of the target, which a reader can judge.
        return resolve_loss(self.context, "rmse") if loss.name == "mean squared error" else loss

    @property
    def estimates_y(self) -> bool:
        """Whether there is a y that predictions can be set beside."""
        return self.loss is not None and self.loss.target.estimates_y

    @property
    def estimates_mean(self) -> bool:
        """Whether predictions should also agree with y on average."""
        is_comparable = self.units != "decision score" and self.objective.loss != "quantile"
        return self.estimates_y and is_comparable

    @cached_property
    def observations(self) -> Floats:
        """`(n, k)`: y, or whether each row has each class."""
        assert self.loss is not None
        assert self.table.y is not None
        return self.loss.target.numbers(self.table.y)

    @property
    def is_out_of_fold(self) -> bool:
        return bool(self.context.schema.places("fold"))

    @cached_property
    def totals(self) -> tuple[Table, Floats]:
        """What a loss compares: the rows with y as given, and predictions times any exposure."""
        if not self.context.schema.is_per_unit:
            return self.table, self.predictions
        return self.table.in_totals(), self.predictions * self.table.exposure[:, None]

    @cached_property
    def importance(self) -> Importance:
        """By shuffling where there is y to measure a loss against, else from SHAP values."""
        if self.loss is None:
            return self._of_features(self.shap.importance())
        context = self.whole
        if self.n_rows > self.sizes.shuffled:
            context = replace(context, data=context.sample(self.sizes.shuffled), n_given=None)
        return importance(context, loss=self.named_loss)

    @cached_property
    def shap(self) -> ShapValues:
        return self.explain(self.context.sample(self.sizes.explained))

    def explain(self, table: Table) -> ShapValues:
        game, plan = self._shap_plan
        return pack(game, plan, table, run(game, plan, table))

    @cached_property
    def background(self) -> Context:
        """Its rows are those that SHAP values compare with."""
        return self.on(self.sizes.background)

    @cached_property
    def _shap_plan(self) -> tuple[Game, Plan]:
        game = read_game(self.background, None, None, "auto")
        n_rows = min(self.sizes.explained, self.table.n_rows)
        return game, make_plan(game, n_rows, "auto", shap_evals(self.context))

    @cached_property
    def associations(self) -> Associations:
        """Among the most important features, in a very wide table."""
        kept = np.sort(np.argsort(-self.importance.values, kind="stable")[:_MOST_ASSOCIATED])
        schema = self.table.schema
        narrow = replace(schema.carrying(), columns=tuple(schema.columns[j] for j in kept))
        table = Table(narrow, self.table.numbers[:, kept], self.table.given_weights)
        return Associations(
            features=narrow.names,
            values=association_matrix(table),
            **self.context.provenance("response"),
        )

    def mean(self, per_row: Any) -> Any:
        return np.average(per_row, axis=0, weights=self.table.weights)

    @cached_property
    def mean_prediction(self) -> Floats:
        return np.asarray(self.mean(self.predictions))

    def spread(self, output: int) -> float:
        """The standard deviation of the predictions."""
        predictions = self.predictions[:, output]
        return float(np.sqrt(self.mean((predictions - self.mean(predictions)) ** 2)))

    # Outputs, and the features that matter to each

    @property
    def has_one_output(self) -> bool:
        return self.context.engine.n_outputs == 1

    @cached_property
    def outputs(self) -> list[int]:
        """The positions of the outputs that get charts."""
        order = np.arange(self.context.engine.n_outputs)
        if self.predicts_classes:
            order = np.argsort(-self.mean_prediction, kind="stable")
        common = [k for k in order.tolist() if k not in self.rare_classes] or order.tolist()
        return sorted(common[: self.max_classes])

    @cached_property
    def rare_classes(self) -> list[int]:
        """The places of the classes whose few rows an observed share would point to."""
        if self.loss is None or self.classes is None or self.has_one_output:
            return []
        codes, subjects = self.loss.target.codes(np.asarray(self.table.y)), subjects_of(self.table)
        return [k for k in np.unique(codes).tolist() if not is_enough(subjects[codes == k])]

    def key(self, output: int) -> Name:
        """What a result takes as `output=`: a position could be mistaken for a class label."""
        return self.context.predictor.outputs[output]

    def importance_for(self, output: int) -> Importance:
        return self.importance if self.has_one_output else self._by_output[output]

    @cached_property
    def _by_output(self) -> dict[int, Importance]:
        return {
            k: self._of_features(self.shap[..., self.key(k)].importance()) for k in self.outputs
        }

    def _of_features(self, result: Importance) -> Importance:
        """Without an offset's entry, which follows the features."""
        fields = ("features", "values", "std_error", "repeats", "members")
        return replace(
            result, **{each: getattr(result, each)[: len(self.names)] for each in fields}
        )

    def ranked(self, output: int) -> list[Name]:
        """The features, with those that matter most to this output first."""
        order = np.argsort(-self.importance_for(output).values, kind="stable")
        return [self.names[j] for j in order]

    def charted(self, output: int) -> list[Name]:
        return self.ranked(output)[: self.max_features]

    @cached_property
    def is_clear(self) -> Bools:
        """Whether each feature's importance is above zero.

        A small one must allow for how many features were tried; one near a clear leader need not.
        """
        values, tested = self.importance.values, self.importance.p_values
        with np.errstate(divide="ignore", invalid="ignore"):
            chances = ndtr(-values / np.nan_to_num(self.importance.std_error))
        chances = chances if tested is None else np.where(np.isnan(tested), chances, tested)
        is_sure = (values > 0) & (chances < min(0.025, 0.05 / len(values)))
        is_large = values >= values[is_sure].max(initial=0) / 4
        return np.asarray(is_sure | (is_sure.any() & is_large & (chances < 0.05)))

    def matters(self, name: Name, output: int) -> bool:
        """Whether its importance is clear, and not slight. A loss grows as an effect's square."""
        j, values = self.names.index(name), self.importance_for(output).values
        least = _SLIGHT**2 if self.loss and self.has_one_output else _SLIGHT
        return bool(self.is_clear[j] and values[j] >= least * values.max())

    def anchor(self, name: Name, output: int) -> str:
        return f"feature-{self.names.index(name)}-{output}"

    def link_to(self, name: Name) -> str | None:
        """The anchor of a feature's first card, if it has one."""
        return self._links.get(name)

    @cached_property
    def _links(self) -> dict[Name, str]:
        return {n: self.anchor(n, k) for k in reversed(self.outputs) for n in self.charted(k)}

    def section(self, anchor: str, title: str, output: int, **fields: Any) -> Section:
        """A section that comes once for each output."""
        if self.has_one_output:
            return Section(f"{anchor}-{output}", title, **fields)
        title = f"{title}: {self.noun} {named(self.name_of(output))}"
        return Section(f"{anchor}-{output}", title, **fields, output=output)

    # What the predictions are, in words

    @cached_property
    def classes(self) -> tuple[Any, ...] | None:
        """Of a single target. Only y can tell those of a function."""
        return self.context.predictor.classes if self.loss is None else self.loss.target.classes

    @property
    def predicts_classes(self) -> bool:
        units = self.context.predictor.units
        return self.classes is not None or units in ("probability", "class share", "decision score")

    @property
    def decides(self) -> bool:
        """Whether it is known which class the model decides for."""
        return self.classes is not None and not self.context.predictor.cutoff.doubt

    def decide(self, predictions: Floats) -> Ints:
        """Positions in `classes`."""
        return self.context.predictor.decide(predictions)

    @property
    def noun(self) -> str:
        return "class" if self.predicts_classes else "output"

    @cached_property
    def units(self) -> str:
        """The model's own; but a function that log loss can judge gives probabilities."""
        is_judged_so = self.classes and self.loss and self.loss.name == "log loss"
        return "probability" if is_judged_so else self.context.predictor.units

    @property
    def unit(self) -> Unit:
        return Unit(self.units in ("probability", "class share"))

    def name_of(self, output: int) -> Name:
        """A class, or the name of an output."""
        outputs = self.context.predictor.outputs
        return (self.classes or outputs)[-len(outputs) :][output]

    @property
    def target(self) -> Name:
        return self.context.target

    def quantity(self, output: int) -> str:
        """Such as "predicted price" or "probability of “late”"."""
        if self.objective.predicts == "rank":
            return "ranking score"
        if not self.predicts_classes or "prediction" in (self.units, self.name_of(output)):
            return self.associations._quantity(output)
        return f"{self.units} of {self.event(output)}"

    def observed(self, output: int) -> str:
        """What predictions and y are both averages of."""
        if self.unit.is_share:
            return f"share of {self.event(output)}"
        return f"average {self.quantity(output).removeprefix('predicted ')}"

    def event(self, output: int) -> str:
        """A class. A code means little without the target's name, and "1" is that name itself."""
        label = self.name_of(output)
        if isinstance(label, str):
            return named(label)
        if self.target is None:
            return f"class {full(label)}"
        is_flag = self.has_one_output and label == 1 and 0 in (self.classes or ())
        return named(self.target) if is_flag else f"{named(self.target)} = {full(label)}"
