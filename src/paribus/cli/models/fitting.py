"""The boosted model that stands in when the user brings none."""

import shlex
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from paribus.cli.data.leaks import identifier_reason, leaks
from paribus.data.arguments import preview
from paribus.data.carried import checked

_HELD_OUT_EVERY = 4
_FEWEST_ROWS = 20
_MOST_CLASSES = 50
_RARE_ROWS, _RARE_SHARE = 5, 0.001
_MOST_LEVELS = 255  # scikit-learn's limit
_OTHER = "(other)"


@dataclass(frozen=True)
class Fitted:
    model: Any
    table: pd.DataFrame
    """Every row, as the model takes it."""
    held_out: pd.DataFrame
    notes: list[str]


def fit_default(
    X: pd.DataFrame,
    y: pd.Series,
    weights: pd.Series | None,
    exposure: pd.Series | None = None,
    *,
    labels: Collection[str],
    keep: Collection[str],
    seed: int,
) -> Fitted:
    """Fit on three in four of the rows of y. The user calls the columns `labels` categorical."""
    if len(y) < _FEWEST_ROWS:
        raise ValueError(
            f"Fitting a model takes at least {_FEWEST_ROWS} rows, but the data has {len(y)}. "
            "Pass a fitted one with --model."
        )
    weights = None if weights is None else weights[y.index]
    is_classes, notes = _judge_target(y, y.name in labels) if exposure is None else (False, [])
    if exposure is not None:  # the same Poisson model as of counts with the offset log(exposure)
        if y.dtype.kind not in "biuf" or y.min() < 0:
            raise ValueError(f"--exposure needs counts or amounts, none negative, in {y.name!r}.")
        spans = checked("exposure", exposure[y.index])
        y, weights = y / spans, spans * (1 if weights is None else weights)
    usable = _usable_columns(X.loc[y.index], {*keep, *labels}, notes)
    # Trees break ties by position, so sorting makes the file's order of columns irrelevant.
    names = sorted(usable, key=str.casefold)
    table = pd.DataFrame({name: _for_trees(X[name], name in labels, notes) for name in names})
    X, held = table.loc[y.index], _held_out(y, is_classes, seed)
    model = _booster(y[~held], is_classes, seed)
    if exposure is not None:
        model.set_params(loss="poisson")
    model.fit(X[~held], y[~held], sample_weight=None if weights is None else weights[~held])
    fitted = (
        f"No model was given, so a gradient-boosted {'classifier' if is_classes else 'regressor'} "
        f"was fitted on {(~held).sum():,} rows. It is explained on the other {held.sum():,}, "
        "which were held out at random."
    )
    leaking = [_leak_note(names, y) for names in leaks(X, y, is_classes, seed)]
    return Fitted(model, table, X[held], [fitted, *leaking, *notes])


def _judge_target(y: pd.Series, is_labels: bool) -> tuple[bool, list[str]]:
    """Whether `y` holds classes, and a note where that is in doubt."""
    distinct = y.nunique()
    if y.dtype.kind in "mM":
        raise ValueError(f"The target {y.name!r} holds times. Expected numbers or classes.")
    if distinct < 2:
        raise ValueError(f"The target {y.name!r} has one value only, so there is nothing to fit.")
    is_whole = y.dtype.kind in "iuf" and bool((y % 1 == 0).all())
    if y.dtype.kind == "f" and not is_whole:
        return False, []
    if is_whole and distinct > 2 and not is_labels:
        doubt = (
            f"The target {y.name!r} has {distinct} values, taken as amounts. If they are classes, "
            f"pass --categorical {shlex.quote(str(y.name))}."
        )
        return False, [doubt] if distinct <= 10 else []
    if distinct > min(_MOST_CLASSES, len(y) // 2):
        raise ValueError(
            f"The target {y.name!r} has {distinct:,} classes in {len(y):,} rows. The built-in "
            f"model takes up to {_MOST_CLASSES}, with several rows each. Pass your own --model."
        )
    return True, _doubtful_classes(y)


def _doubtful_classes(y: pd.Series) -> list[str]:
    counts = y.value_counts()[lambda counts: counts > 0]
    keys = pd.Series(
        [normalize("NFKC", str(name)).casefold().strip(" .,;!") for name in counts.index]
    )
    doubts = {
        "nearly equal classes": counts[keys.duplicated(keep=False).to_numpy()],
        "very rare classes": counts[counts < max(_RARE_ROWS, _RARE_SHARE * len(y))],
    }
    return [
        f"The target {y.name!r} has {doubt}, with these rows: {found.head(8).to_dict()}. "
        "Each counts as a class of its own, so mend any that is mistyped."
        for doubt, found in doubts.items()
        if len(found)
    ]


def _usable_columns(X: pd.DataFrame, keep: Collection[str], notes: list[str]) -> pd.DataFrame:
    constant = [name for name in X if X[name].nunique(dropna=False) < 2]
    reasons = {
        name: reason
        for name in X
        if name not in keep and name not in constant and (reason := identifier_reason(X[name]))
    }
    if reasons:
        listed = ", ".join(f"{name!r} ({reason})" for name, reason in reasons.items())
        notes.append(f"Left out as likely identifiers: {listed}. To use one, pass it with --keep.")
    if constant:
        notes.append(f"Left out because they never vary: {preview(constant)}.")
    if len(constant) + len(reasons) == X.shape[1]:
        raise ValueError(" ".join(["No column is left to fit a model on.", *notes]))
    return X.drop(columns=[*constant, *reasons])


def _for_trees(column: pd.Series, is_labels: bool, notes: list[str]) -> pd.Series:
    content = pd.api.types.infer_dtype(column)
    if not is_labels:
        if column.dtype.kind in "iufb":
            return column
        if content == "decimal":
            return column.astype(float)
        if column.dtype.kind == "m":
            notes.append(f"The durations in {column.name!r} are given in seconds.")
            return column.dt.total_seconds()
        if column.dtype.kind == "M" or content == "date":
            notes.append(f"The dates in {column.name!r} are given in years: 2020.5 is mid-2020.")
            since = pd.to_datetime(column, utc=True) - pd.Timestamp("2000", tz="UTC")
            return 2000 + since / pd.Timedelta(days=365.2425)
    counts = column.value_counts()
    if len(counts) <= _MOST_LEVELS:
        return column.astype("category")
    common = counts.index[: _MOST_LEVELS - 1]
    notes.append(
        f"The {len(counts) - len(common):,} rarest labels of {column.name!r} count as {_OTHER!r}."
    )
    texts = column.astype(object).map(str, na_action="ignore")
    return texts.where(column.isin(common) | column.isna(), _OTHER).astype("category")


def _held_out(y: pd.Series, is_classes: bool, seed: int) -> Any:
    """Every fourth row of each class in a random order, so that each class is trained on."""
    order = np.random.default_rng(seed).permutation(len(y))
    groups = pd.Series(pd.factorize(y)[0][order] if is_classes else np.zeros(len(y)))
    held = np.empty(len(y), dtype=bool)
    held[order] = groups.groupby(groups).cumcount() % _HELD_OUT_EVERY == 1
    return held


def _booster(y: pd.Series, is_classes: bool, seed: int) -> Any:
    kind = HistGradientBoostingClassifier if is_classes else HistGradientBoostingRegressor
    can_validate = len(y) >= 1000 and not (is_classes and y.value_counts().min() < 10)
    return kind(
        max_iter=200 if can_validate else 80,
        learning_rate=0.1 if can_validate else 0.05,
        max_depth=6 if can_validate else 4,
        min_samples_leaf=int(np.clip(len(y) // 20, 2, 20)),
        l2_regularization=1.0,
        early_stopping=can_validate,
        categorical_features="from_dtype",
        random_state=seed,
    )


def _leak_note(names: list[str], y: pd.Series) -> str:
    subject = " and ".join(map(repr, names))
    verb = "alone predicts" if len(names) == 1 else "together predict"
    return (
        f"Likely leak: {subject} {verb} {y.name!r} almost exactly. Unless that is known before "
        f"the outcome, pass --drop {' --drop '.join(map(shlex.quote, names))}."
    )
