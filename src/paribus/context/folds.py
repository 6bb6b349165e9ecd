"""Cross-validated models: which one may predict each row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import preview
from paribus.data.arguments.labels import chosen_rows
from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints
from paribus.engines.composite.folds import FoldEngine
from paribus.engines.contract import Engine
from paribus.models.description import Cutoff, Objective
from paribus.models.libraries import describe
from paribus.models.wrappers.blending import check_same_outputs


@dataclass(frozen=True)
class CrossValidated:
    models: Sequence[Any]
    folds: Sequence[Any]
    """Each model's held-out positions, or its pair of training and held-out ones."""

    @classmethod
    def of(cls, models: Any, folds: Any) -> "CrossValidated":
        if isinstance(models, Mapping):
            if "estimator" not in models or ("indices" not in models and folds is None):
                raise ValueError(
                    "models is a mapping, so it must come from cross_validate(..., "
                    "return_estimator=True, return_indices=True)."
                )
            if "indices" in models:
                folds = _own_folds(models["indices"], folds)
            models = models["estimator"]
        models = describe(models).fold_models or models
        if not isinstance(models, Iterable) or hasattr(models, "predict"):
            raise TypeError(
                f"models must be a list with one fitted model per fold: {models!r:.60}."
            )
        if not isinstance(folds, Iterable):
            raise TypeError(
                "folds must hold each model's held-out positions, or its (train, test) pair, as "
                f"the splitter's split(X, y) gave them in fitting; not {folds!r:.60}."
            )
        found = cls(list(models), list(folds))
        if len(found.models) != len(found.folds) or not found.models:
            raise ValueError(
                f"models has {len(found.models)} entries and folds has {len(found.folds)}. Each "
                "model needs the positions of its held-out rows."
            )
        return found

    def fold_of_rows(self, n_rows: int, labels: pd.Index | None = None) -> Floats:
        """-1 for a row in no fold."""
        fold_of = np.full(n_rows, -1.0)
        for number, fold in enumerate(self.folds):
            is_pair = isinstance(fold, tuple | list) and len(fold) == 2 and np.ndim(fold[0]) == 1
            held_out = _positions(fold[1] if is_pair else fold, n_rows, labels)
            if is_pair and len(
                seen := np.intersect1d(_positions(fold[0], n_rows, labels), held_out)
            ):
                raise ValueError(
                    f"In folds, model {number} was trained on its own held-out rows "
                    f"{preview(seen.tolist())}."
                )
            if len(twice := held_out[fold_of[held_out] >= 0]):
                raise ValueError(
                    f"folds overlap: the rows {preview(twice.tolist())} are in two folds, so no "
                    "one model predicts them. Of a repeated cross-validation, explain one repeat."
                )
            fold_of[held_out] = number
        if (fold_of < 0).all():
            raise ValueError("folds hold no rows.")
        return fold_of


def _own_folds(indices: Mapping[str, Any], given: Any) -> list[Any]:
    """The folds that `cross_validate` recorded. Any others would explain rows of training."""
    pairs = list(zip(indices["train"], indices["test"], strict=True))
    if given is not None:
        n_rows = 1 + max(int(np.max(np.concatenate(pair))) for pair in pairs)
        own, other = (
            CrossValidated.of(pairs, each).fold_of_rows(n_rows) for each in (pairs, given)
        )
        if not np.array_equal(own, other):
            raise ValueError(
                "folds differ from those that the cross-validation recorded, so models would be "
                "explained on their own training rows. Leave folds out."
            )
    return pairs


def _positions(given: Any, n_rows: int, labels: pd.Index | None) -> Ints:
    index = np.asarray(chosen_rows("folds", given, labels))
    if index.dtype == np.bool_ and index.shape == (n_rows,):
        return np.flatnonzero(index)
    if index.ndim != 1 or (index.size and index.dtype.kind not in "iu"):
        raise ValueError(f"Each entry of folds must hold positions of rows, not {given!r:.60}.")
    if index.size and not 0 <= index.min() <= index.max() < n_rows:
        raise ValueError(
            f"folds has positions from {index.min()} to {index.max()}, but X has {n_rows:,} rows. "
            "Pass the X of the cross-validation, and positions in it, not index labels."
        )
    return index.astype(np.intp)


def fold_engine(found: Sequence[tuple[Engine, str]], schema: Schema) -> tuple[Engine, str]:
    """One engine from each fold's, with the reasons for those."""
    engines = [engine for engine, _ in found]
    models = [engine.predictor for engine in engines]
    if len(classes := dict.fromkeys(each.classes for each in models)) > 1:
        raise ValueError(
            f"The models of the folds have different classes: {preview(classes, 3)}. Stratify the "
            "folds, so that each model sees every class."
        )
    check_same_outputs(models, "out_of_fold")
    if len(units := {each.units_of("raw") for each in models}) > 1:
        raise ValueError(f"The models of the folds have different links: {sorted(units)}.")
    predictor = models[0].described_with(objective=Objective.common(m.objective for m in models))
    if len({each.cutoff for each in models}) > 1:
        values = sorted(
            {round(each.cutoff._replace(doubt=None).level(each.units), 3) for each in models}
        )
        doubt = f"The models of the folds decide at different cut-offs, {preview(values)}."
        doubt = next((each.cutoff.doubt for each in models if each.cutoff.doubt), doubt)
        predictor = replace(predictor, cutoff=Cutoff(doubt=doubt))
    engine = FoldEngine(predictor, schema, engines)
    engine.checks = tuple(check for each in engines for check in each.checks)
    if any(each.name == "generic" for each in engines):
        engine.name = "generic"
    slowest = next((reason for each, reason in found if each.name == "generic"), found[0][1])
    return engine, f"{len(found)} folds, each on its own engine, such as {slowest}"
