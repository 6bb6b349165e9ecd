"""What a library says about a model. Code outside `libraries/` reads this and asks it nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from paribus.data.arguments.messages import Argument, Message
from paribus.data.types import Array, Bools, Floats, Ints
from paribus.models.links import Link

if TYPE_CHECKING:
    from paribus.models.trees.reading import Reading
    from paribus.models.wrappers.composition import Composition, Site

Call = Callable[[Any], Any]


@dataclass(frozen=True)
class Objective:
    """What a model was trained for."""

    loss: str | None = None
    """The name of the training loss, if it is known and is a loss of the response."""
    parameter: tuple[float, ...] = ()
    """Its power, width or dispersion, or one quantile for each output."""
    predicts: Literal["y", "risk", "time", "lifetime", "rank"] = "y"
    """A survival model gives a risk or a time, "lifetime" if it does not say which."""
    is_single: bool = False
    """Whether the model rounds its response to single precision."""

    @classmethod
    def of(cls, loss: str, parameter: Any) -> "Objective":
        return cls(loss, tuple(np.atleast_1d(parameter).astype(float).tolist()))

    @classmethod
    def common(cls, objectives: Iterable["Objective"]) -> "Objective":
        """What the members of a combination agree on."""
        found = set(objectives)
        kinds, is_single = {each.predicts for each in found}, all(each.is_single for each in found)
        losses = {replace(each, is_single=is_single) for each in found}
        if len(losses) == 1:
            return losses.pop()
        return cls(None, (), kinds.pop(), is_single) if len(kinds) == 1 else UNKNOWN

    @property
    def is_survival(self) -> bool:
        return self.predicts in ("risk", "time")


UNKNOWN, RANK = Objective(), Objective(predicts="rank")
RISK, TIME = (Objective("concordance", predicts=each) for each in ("risk", "time"))


class Cutoff(NamedTuple):
    """Where a classifier decides for its explained class. Of over two, it takes the likeliest."""

    value: float | None = None
    """None stands for 0.5, or 0 for a decision score."""
    is_inclusive: bool = False
    """Whether a prediction that is exactly there decides for that class."""
    doubt: str | None = None
    """Why the cut-off is not known. No decision can then be made."""

    def level(self, units: str) -> float:
        if self.doubt is not None:
            remedy = Message(" Say where to decide with ", Argument("threshold", ...), ".")
            raise ValueError(Message(self.doubt, remedy))
        usual = 0.0 if units == "decision score" else 0.5
        return usual if self.value is None else self.value

    def passed_by(self, predictions: Floats, units: str) -> Bools:
        value = self.level(units)
        return predictions >= value if self.is_inclusive else predictions > value

    def chosen(self, predictions: Floats, units: str) -> Ints:
        """From `(..., k)` responses to the position of the decided class."""
        if predictions.shape[-1] == 1:
            return self.passed_by(predictions[..., 0], units).astype(np.intp)
        if self.doubt is not None:
            raise ValueError(
                f"{self.doubt} To explain its labels, pass model.predict as the model."
            )
        return np.asarray(predictions.argmax(axis=-1))

    def for_other_class(self, units: str) -> "Cutoff":
        """The same decisions, from the other class's probability or score."""
        total = 0.0 if units == "decision score" else 1.0
        value = None if self.value is None else round(total - self.value, 12)
        return Cutoff(value, not self.is_inclusive, self.doubt)


@dataclass(frozen=True)
class Expected:
    """What a saved model expects of a table: its columns' names, and which hold which labels."""

    width: int | None = None
    names: list[str] | None = None
    """None for a model that was fitted on an array."""
    categorical: list[int] = field(default_factory=list)
    """The positions of the columns that it splits by label."""
    levels: dict[int, list[Any] | None] = field(default_factory=dict)
    """By position, the labels seen in training. None where the model keeps only their hashes."""
    unplaced: list[list[Any]] = field(default_factory=list)
    """Lists of labels for which the model does not name the column."""
    reads_categories: bool = False
    """Whether labels must come in a categorical dtype, as there is no encoder to take text."""
    refuses_unseen: bool = False
    as_stored: Callable[[list[Any]], list[str]] | None = None
    """What saving makes of labels beyond ASCII, where it may damage them."""

    def texts(self, position: int) -> list[str] | None:
        """The labels that a column may hold, as far as they are text."""
        known = self.levels.get(position, list(chain(*self.unplaced)))
        return known and [label for label in known if isinstance(label, str)]


@dataclass(frozen=True, eq=False)
class Description:
    """The defaults are all that is known of a function or of an unknown estimator. Picklable."""

    estimator: Any = None
    """The one that predicts, inside any pipeline or search. The calls below take its input."""
    steps: tuple[Any, ...] = ()
    """The transformers that a table passes through on its way there."""
    library: str | None = None
    is_known: bool = False
    """Whether it predicts by the code of a library that is described here, and not by a user's."""

    respond: Call | None = None
    """The response, where scikit-learn's conventions do not lead to it."""
    score: Call | None = None
    link: Link | None = None
    """From `score` to the response. It is kept only if it reproduces that."""
    hides_link: bool = False
    """Whether its response is a function of a score that it does not show."""
    is_linear: bool = False
    """Whether `score`, or without a link the response, is a sum of one term for each column."""
    objective: Objective = UNKNOWN
    around_calls: Callable[[Call, Any], Any] | None = None
    """Makes a call on a table, with the model in the state for predicting."""
    has_own_threads: bool = False
    """Whether it starts threads that `threadpoolctl` cannot hold back."""

    classifies: bool = False
    """Whether `respond` gives one score per class, or that of the positive class."""
    classes: Sequence[Any] = ()
    """Its labels, where it has no `classes_`."""
    units: str = "probability"
    """What a classifier's response is."""
    is_multilabel: bool | None = None
    """Whether scores that do not add up to 1 belong to several labels. None: `predict` shows it."""
    scores_classes: bool = True
    """False where `decision_function` has a column for each pair of classes."""
    cutoff: Callable[[], Cutoff] = Cutoff
    """Reads where `predict` now decides for the second of two classes."""
    cuts_score: bool = False
    """Whether that cut-off is one of the decision score, and not of the probability."""
    takes_likeliest: bool = False
    """Whether `predict` is known to give the class of the highest probability."""

    takes_offset: bool = False
    """Whether an offset is known to be added to `score`, or without a link to the response."""
    shares_score: bool = False
    """Whether all its classes have one score, and so one offset."""
    offset_argument: str | None = None
    """The name under which its calls take an offset, if that replaces an intercept."""
    intercept: Callable[[], Floats] | None = None
    """By raw score, the start that it leaves out when it is given an offset."""
    kept_offsets: tuple[str, ...] = ()
    """Which of "offset" and "exposure" it remembers from its fit."""

    names: Sequence[str] = ()
    """The names of its columns in training."""
    by_position: bool = False
    """Whether it takes those columns by position, without a look at their names."""
    spare_column: str | None = None
    """A column that it takes out of a frame."""
    expects: Callable[[], Expected] | None = None
    as_fitted: Callable[[Array], Array] = np.copy
    """From our y to the one that its `fit` takes."""

    read: "Callable[[Any], Reading] | None" = None
    """From some of its input to its trees. It raises `Unsupported` rather than guess."""
    unread: str = "there is no tree reader for it"
    rounds: Callable[[], int] | None = None
    """Counts the rounds of a booster that can grow in place."""
    compose: "Callable[[str, Site], Composition] | None" = None
    """From the method that gives its response, and its site, to its members."""
    mean_of: tuple[Sequence[Any], Any] | None = None
    """Models that take its own input, and their weights, if it is their mean."""
    fold_models: Sequence[Any] = ()
    """Where it only holds the models of a cross-validation."""
