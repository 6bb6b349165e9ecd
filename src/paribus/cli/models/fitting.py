"""The boosted model that stands in when the user brings none."""

import shlex
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from paribus.cli.data.leaks import identifier_reason, leaks
from paribus.cli.inputs import Options
from paribus.cli.wording import note
from paribus.data.arguments.checks import preview
from paribus.data.dataset import Table
from paribus.data.folds import deal
from paribus.data.table.carried import checked
from paribus.data.table.schema import Schema
from paribus.data.types import Ints

_HELD_OUT_EVERY = 4
_FEWEST_ROWS = 20
_MOST_CLASSES = 50
_RARE_ROWS, _RARE_SHARE = 5, 0.001
_MOST_LEVELS = 255  # scikit-learn's limit
_OTHER = "(other)"


def fit_default(
    X: pd.DataFrame, y: pd.Series, weights: Any, exposure: Any, inputs: Options, clusters: Any
) -> tuple[Any, pd.DataFrame, pd.Index]:
    """Fit on three in four rows of y. Gives the model, X as it takes it, and the other rows."""
    if len(y) < _FEWEST_ROWS:
        raise ValueError(
            f"Fitting a model takes at least {_FEWEST_ROWS} rows, but the data has {len(y)}. "
            "Pass a fitted one with --model."
        )
    labels, weights = inputs.categorical, None if weights is None else weights[y.index]
    if exposure is not None:  # the same Poisson model as of counts with the offset log(exposure)
        if y.dtype.kind not in "biuf" or y.min() < 0:
            raise ValueError(f"--exposure needs counts or amounts, none negative, in {y.name!r}.")
        spans = checked("exposure", exposure[y.index])
        y, weights = y / spans, spans * (1 if weights is None else weights)
    is_classes = exposure is None and _holds_classes(y, y.name in labels)
    codes = None if clusters is None else pd.factorize(clusters[y.index], sort=True)[0]
    held = _held_out(y, is_classes, codes, inputs.seed)
    whole = "" if codes is None else f" as {len(set(codes[held])):,} whole clusters"
    note(
        f"No model was given, so a gradient-boosted {'classifier' if is_classes else 'regressor'} "
        f"was fitted on {(~held).sum():,} rows. It is explained on the other {held.sum():,}, "
        f"which were held out at random{whole}."
    )
    # Trees break ties by position, so sorting makes the file's order of columns irrelevant.
    names = sorted(_usable_columns(X.loc[y.index], {*inputs.keep, *labels}), key=str.casefold)
    X = pd.DataFrame({name: _for_trees(X[name], name in labels) for name in names})
    dates = [name for name in X if X[name].dtype.kind == "M"]
    numbers = X.assign(**_in_years(X[dates]))
    for names in leaks(numbers.loc[y.index], y, is_classes, codes, inputs.seed):
        verb = "alone predicts" if len(names) == 1 else "together predict"
        note(
            f"Likely leak: {' and '.join(map(repr, names))} {verb} {y.name!r} almost exactly. "
            "Unless that is known before the outcome, pass "
            f"--drop {' --drop '.join(map(shlex.quote, names))}."
        )
    model = _booster(y[~held], is_classes, codes is not None, inputs.seed)
    if exposure is not None:
        model.set_params(loss="poisson")
    training = X.loc[y.index[~held]]
    if dates:  # within the model, so that grids still step by days and weeks
        step = make_column_transformer(
            (FunctionTransformer(_in_years), dates),
            remainder="passthrough",
            verbose_feature_names_out=False,
        )
        training = step.set_output(transform="pandas").fit_transform(training)
    model.fit(training, y[~held], None if weights is None else weights[~held])
    model = make_pipeline(step, model) if dates else model
    return model, X, y.index[held]


def _holds_classes(y: pd.Series, is_labels: bool) -> bool:
    distinct = y.nunique()
    if y.dtype.kind in "mM":
        raise ValueError(f"The target {y.name!r} holds times. Expected numbers or classes.")
    if distinct < 2:
        raise ValueError(f"The target {y.name!r} has one value only, so there is nothing to fit.")
    is_whole = y.dtype.kind in "iuf" and bool((y % 1 == 0).all())
    if y.dtype.kind == "f" and not is_whole:
        return False
    if is_whole and distinct > 2 and not is_labels:
        if distinct <= 10:
            note(
                f"The target {y.name!r} has {distinct} values, taken as amounts. If they are "
                f"classes, pass --categorical {shlex.quote(str(y.name))}."
            )
        return False
    if distinct > min(_MOST_CLASSES, len(y) // 2):
        raise ValueError(
            f"The target {y.name!r} has {distinct:,} classes in {len(y):,} rows. The built-in "
            f"model takes up to {_MOST_CLASSES}, with several rows each. Pass your own --model."
        )
    counts = y.value_counts()[lambda counts: counts > 0]
    keys = pd.Index([normalize("NFKC", str(c)).casefold().strip(" .,;!") for c in counts.index])
    is_rare = counts < max(_RARE_ROWS, _RARE_SHARE * len(y))
    if len(doubtful := counts[is_rare | keys.duplicated(keep=False)]):
        note(
            f"Some classes of {y.name!r} are very rare or nearly equal. Each counts as a class, so "
            "mend any that is mistyped.",
            private=f" Their numbers of rows are {doubtful.tail(8).to_dict()}.",
        )
    return True


def _usable_columns(X: pd.DataFrame, keep: Collection[str]) -> list[str]:
    constant = [name for name in X if X[name].nunique(dropna=False) < 2]
    judged = (name for name in X if name not in keep and name not in constant)
    reasons = {name: reason for name in judged if (reason := identifier_reason(X[name]))}
    listed = ", ".join(f"{name!r} ({reason})" for name, reason in reasons.items())
    if len(constant) + len(reasons) == X.shape[1]:
        raise ValueError("Every column is constant, or like an identifier. Name some with --keep.")
    if reasons:
        note(f"Left out as likely identifiers: {listed}. To use one, pass it with --keep.")
    if constant:
        note(f"Left out because they never vary: {preview(constant)}.")
    return list(X.columns.drop([*constant, *reasons]))


def _for_trees(column: pd.Series, is_labels: bool) -> pd.Series:
    content = pd.api.types.infer_dtype(column)
    if not is_labels:
        if column.dtype.kind in "iufb":
            return column
        if content == "decimal":
            return column.astype(float)
        if column.dtype.kind == "m":
            note(f"The durations in {column.name!r} are given in seconds.")
            return column.dt.total_seconds()
        if column.dtype.kind == "M" or content == "date":
            return pd.to_datetime(column)
    counts = column.value_counts()
    if len(counts) <= _MOST_LEVELS:
        return column.astype("category")
    common = counts.index[: _MOST_LEVELS - 1]
    note(f"The {len(counts) - len(common):,} rarest labels of {column.name!r} count as {_OTHER!r}.")
    texts = column.astype(object).map(str, na_action="ignore")
    return texts.where(column.isin(common) | column.isna(), _OTHER).astype("category")


def _in_years(dates: pd.DataFrame) -> pd.DataFrame:
    start, year = pd.Timestamp("2000", tz="UTC"), pd.Timedelta(days=365.2425)
    return dates.apply(lambda column: (pd.to_datetime(column, utc=True) - start) / year)


def _held_out(y: pd.Series, is_classes: bool, clusters: Ints | None, seed: int) -> Any:
    """Every fourth row or cluster of each class in a random order, so that each is trained on."""
    if clusters is not None:
        if (count := clusters.max() + 1) < 2 * _HELD_OUT_EVERY:
            raise ValueError(
                f"--clusters gives {count} clusters, but fitting a model and holding some out "
                f"takes at least {2 * _HELD_OUT_EVERY}. Pass a fitted one with --model."
            )
        numbers = clusters[:, None].astype(float)
        table = Table.of(Schema.of(numbers), numbers).with_clusters(clusters)
        return deal(table, pd.factorize(y)[0] if is_classes else None, _HELD_OUT_EVERY, seed) == 0
    order = np.random.default_rng(seed).permutation(len(y))
    groups = pd.Series(pd.factorize(y)[0][order] if is_classes else np.zeros(len(y)))
    held = np.empty(len(y), dtype=bool)
    held[order] = groups.groupby(groups).cumcount() % _HELD_OUT_EVERY == 1
    return held


def _booster(y: pd.Series, is_classes: bool, has_clusters: bool, seed: int) -> Any:
    kind = HistGradientBoostingClassifier if is_classes else HistGradientBoostingRegressor
    can_validate = len(y) >= 1000 and not (is_classes and y.value_counts().min() < 10)
    can_validate &= not has_clusters  # scikit-learn's inner split would cut through them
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
