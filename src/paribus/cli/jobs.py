"""From the command's options to an Explainer."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from paribus.cli.clusters import connected
from paribus.cli.data.names import Names
from paribus.cli.inputs import Options
from paribus.cli.models.expectations import expected_by
from paribus.cli.models.fitting import fit_default
from paribus.cli.models.matching import with_classes, with_model_labels
from paribus.cli.models.model_files import load_model
from paribus.cli.selecting import select
from paribus.cli.wording import in_options, note
from paribus.data.types import Ints
from paribus.explainer import Explainer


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
            job = _job(model, inputs, client)
        for warning in caught:
            warnings.warn(warning.message, stacklevel=1)
        job.notes.extend(in_options(w.message) for w in caught if w.category is UserWarning)
        yield job


def _job(model: Any, inputs: Options, client: Any) -> Job:
    expected = expected_by(model)
    frame, names, inputs = select(inputs, expected)
    X, y, weights = frame[names], *(name and frame[name] for name in (inputs.target, inputs.weight))
    labels = inputs.categorical
    if model is None:
        fitted = fit_default(X, y, weights, labels=labels, keep=inputs.keep, seed=inputs.seed)
        for text in fitted.notes:
            note(text)
        model, X, names = fitted.model, fitted.held_out, list(fitted.held_out)
        y, weights = y[X.index], None if weights is None else weights[X.index]
    else:
        X, y = with_model_labels(X, expected), with_classes(model, y, inputs.classes)
        X = X.rename(columns=dict(zip(names, expected.names or names, strict=True)))
    rows = X.index.to_numpy() if isinstance(X, pd.DataFrame) else None
    if rows is not None and expected.library == "other" and expected.width and not expected.names:
        X = X.to_numpy()  # as it was fitted
    explainer = Explainer(
        model,
        X,
        y,
        sample_weight=weights,
        categorical=[name for name in names if name in labels],
        feature_names=names,
        engine=inputs.engine,
        n_jobs=inputs.jobs,
        random_state=inputs.seed,
        client=client,
    )
    named, known = len(inputs.classes), len(explainer._context.predictor.classes or ())
    if named and named != known:
        raise ValueError(f"--classes names {named} classes, but the model has {known}.")
    return Job(explainer, X, Names(names), rows, [])
