"""From the command's options to an Explainer."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.clusters import connected, open_parquet, sample_to_fit
from paribus.cli.data.columns import typed
from paribus.cli.data.names import Names
from paribus.cli.data.tables import is_parquet, read_file
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import expected_by
from paribus.cli.models.matching import holds_words, model_columns, recoded, with_model_labels
from paribus.cli.models.model_files import load_model
from paribus.cli.wording import note
from paribus.data.arguments import preview
from paribus.data.types import Ints
from paribus.explainer import Explainer
from paribus.models.wrappers.unwrapping import is_a


@dataclass(frozen=True)
class Job:
    explainer: Explainer
    X: Any
    """The explained rows, as the model takes them."""
    features: Names
    rows: Ints | None
    """The position of each among the file's rows. None where they stay on a cluster."""
    notes: list[str]

    def terms(self, features: list[str] | None, pairs: bool = True) -> Any:
        """What the --feature options ask for, as the methods take it."""
        terms = [self._term(text, pairs) for text in features or ()]
        return terms[0] if len(terms) == 1 else terms or None

    def _term(self, text: str, pairs: bool) -> Any:
        if not pairs or text.count(",") != 1 or self.features.get(text):
            return self.features.find(text, "--feature")
        return tuple(self.features.find_all(text.split(","), "--feature"))


@dataclass(frozen=True)
class _Roles:
    """The file's columns that the options name."""

    target: str | None
    weight: str | None
    labels: list[str]
    keep: list[str]
    available: list[str]
    """Every column but the target and the dropped ones."""

    @classmethod
    def of(cls, columns: list[str], inputs: Options) -> "_Roles":
        names = Names(columns)
        target = None if inputs.target is None else names.find(inputs.target, "--target")
        weight = None if inputs.weight is None else names.find(inputs.weight, "--weight")
        gone = {target, *names.find_all(inputs.drop, "--drop")}
        return cls(
            target,
            weight,
            names.find_all(inputs.categorical, "--categorical"),
            names.find_all(inputs.keep, "--keep"),
            [name for name in columns if name not in gone],
        )

    @property
    def features(self) -> list[str]:
        return [name for name in self.available if name != self.weight]


@dataclass(frozen=True)
class _ModelAndRows:
    model: Any
    X: Any
    y: Any
    weights: Any
    names: list[str]
    """The file's names for the columns of X."""
    index: Any
    categorical: list[int] | None = None


@contextmanager
def open_job(inputs: Options) -> Iterator[Job]:
    """The job, for as long as its cluster is connected."""
    if inputs.model is None and inputs.target is None:
        raise ValueError("Pass --target COL to fit a model, or --model FILE to explain your own.")
    if inputs.model is None and inputs.classes:
        raise ValueError("--classes names the classes of a saved model, so it needs --model.")
    model = None if inputs.model is None else load_model(inputs.model, inputs)
    with connected(inputs.scheduler) as client:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            problem, rows = _read(model, inputs)
        notes = [str(each.message) for each in caught if each.category is UserWarning]
        for text in notes:
            note(text)
        explainer = Explainer(
            problem.model,
            problem.X,
            problem.y,
            sample_weight=problem.weights,
            categorical=problem.categorical,
            feature_names=problem.names,
            engine=inputs.engine,
            n_jobs=inputs.jobs,
            random_state=inputs.seed,
            client=client,
        )
        named, known = len(inputs.classes or ()), len(explainer._context.predictor.classes or ())
        if named and named != known:
            raise ValueError(f"--classes names {named} classes, but the model has {known}.")
        yield Job(explainer, problem.X, Names(problem.names), rows, notes)


def _read(model: Any, inputs: Options) -> tuple[_ModelAndRows, Ints | None]:
    is_lazy = inputs.scheduler is not None and is_parquet(inputs)
    frame = open_parquet(inputs) if is_lazy else read_file(inputs)
    roles = _Roles.of(list(frame.columns), inputs)
    if model is not None:
        problem = _for_saved_model(model, frame, roles, inputs)
        return problem, None if is_lazy else frame.index.get_indexer(problem.index)
    if is_lazy:
        problem = _for_default_model(sample_to_fit(frame, inputs.seed), roles, inputs)
        return problem, np.asarray(problem.index - 1)
    problem = _for_default_model(frame, roles, inputs)
    return problem, frame.index.get_indexer(problem.index)


def _for_default_model(frame: pd.DataFrame, roles: _Roles, inputs: Options) -> _ModelAndRows:
    from paribus.cli.models.fitting import fit_default

    X, y, weights = _split(frame, roles.features, roles.labels, roles, inputs)
    fitted = fit_default(X, y, weights, labels=roles.labels, keep=roles.keep, seed=inputs.seed)
    for text in fitted.notes:
        note(text)
    X = fitted.held_out
    weights = None if weights is None else weights.loc[X.index]
    return _ModelAndRows(fitted.model, X, y.loc[X.index], weights, list(X.columns), X.index)


def _for_saved_model(model: Any, frame: Any, roles: _Roles, inputs: Options) -> _ModelAndRows:
    expected = expected_by(model)
    columns = model_columns(expected, roles.available if expected.names else roles.features)
    labels = {*roles.labels, *(columns[j] for j in expected.categorical)}
    X, y, weights = _split(frame, columns, labels, roles, inputs)
    X, index = with_model_labels(X, expected), X.index
    if inputs.classes:
        y = _name_classes(model, y, inputs.classes)
    elif y is not None and holds_words(y.dtype) and is_a(model, "Booster"):
        raise ValueError(
            f"The target {roles.target!r} holds text, but this model file knows its classes only "
            "as 0, 1 and so on. Give the labels in that order, as in --classes no --classes yes."
        )
    if expected.names:
        X = X.rename(columns=dict(zip(columns, expected.names, strict=True)))
    elif expected.library == "other" and expected.width and isinstance(X, pd.DataFrame):
        X = X.to_numpy()  # as it was fitted
    flagged = [j for j, name in enumerate(columns) if name in labels]
    return _ModelAndRows(model, X, y, weights, columns, index, flagged)


def _name_classes(model: Any, y: Any, classes: list[str]) -> Any:
    """Give a native booster the names that its file lacks. Returns y in the model's terms."""
    if len(set(classes)) < max(2, len(classes)):
        raise ValueError(f"Give --classes once for each class, not as {preview(classes)}.")
    if is_a(model, "Booster"):
        model.classes_ = classes
        return None if y is None else recoded(y, classes, classes)
    key = ", ".join(f"{number} is {label!r}" for number, label in enumerate(classes))
    note(f"Classes go by the model's own numbers: {key}.")
    return None if y is None else recoded(y, classes, range(len(classes)))


def _split(
    frame: Any, columns: list[str], labels: Collection[str], roles: _Roles, inputs: Options
) -> tuple[Any, Any, Any]:
    """X, y and the weights, typed, without the rows that have no target."""
    frame = frame[list(dict.fromkeys([*columns, *filter(None, (roles.target, roles.weight))]))]
    if isinstance(frame, pd.DataFrame):
        frame = typed(frame, labels, inputs)
    else:
        _refuse_numbers_as_text(frame.head(1000, npartitions=1), labels, inputs)
    if roles.target:
        frame = _with_target(frame, roles.target)
    y, weights = (frame[name] if name else None for name in (roles.target, roles.weight))
    if weights is not None and weights.dtype.kind not in "biuf":
        raise ValueError(f"--weight names {roles.weight!r}, which does not hold numbers.")
    return frame[columns], y, weights


def _refuse_numbers_as_text(head: pd.DataFrame, labels: Collection[str], inputs: Options) -> None:
    for name, column in typed(head.dropna(axis=1, how="all"), labels, inputs).items():
        if column.dtype.kind in "iufM" and head[name].dtype.kind in "OU":
            raise ValueError(
                f"Column {name!r} stores numbers or dates as text. Convert it in the Parquet "
                "files or, if it holds labels, name it with --categorical."
            )


def _with_target(frame: Any, target: str) -> Any:
    is_missing = frame[target].isna()
    count = len(frame[target][is_missing])
    if not count:
        return frame
    if count == len(frame):
        raise ValueError(f"The target {target!r} has no values.")
    note(f"Rows left out for lack of a value in {target!r}: {count:,}.")
    return frame[~is_missing]
