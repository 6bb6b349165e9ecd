"""Spotting the columns that flatter a model: identifiers, and leaks of the target."""

import re

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from paribus.cli.data.columns import holds_dates
from paribus.data.types import Array, Bools, Floats, Ints

_ROWS_TO_JUDGE = 4000
_FEWEST_ROWS = 20
_LEFT_BY_ONE, _LEFT_BY_SUM = 0.02, 0.001
"""A leak leaves at most this share of the error that guessing makes."""
_LARGEST_SUM = 3
_NAMED_AS_KEY = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index)$|^unnamed: 0$)|[a-z](Id|ID)$")


def identifier_reason(column: pd.Series) -> str | None:
    """Why `column` seems to name rows instead of describing them, if it does."""
    present = column.dropna()
    if holds_dates(present):
        return "a date"
    distinct = present.nunique()
    has_fractions = column.dtype.kind == "f" and (present % 1 != 0).any()  # a blank makes floats
    if distinct < _FEWEST_ROWS or column.dtype.kind == "m" or has_fractions:
        return None
    if column.dtype.kind not in "iuf":
        return "nearly a label per row" if distinct > 0.8 * len(present) else None
    if distinct == len(present) and int(present.max()) - int(present.min()) < 1.1 * distinct:
        return "a running number"
    return "named like a key" if _NAMED_AS_KEY.search(str(column.name)) else None


def may_be_left_out(column: pd.Series) -> bool:
    """Whether `column` is no amount whatever its cells are, so that they need not be readable."""
    is_key = _NAMED_AS_KEY.search(str(column.name))
    return holds_dates(column) or bool(is_key and identifier_reason(column))


def leaks(
    X: pd.DataFrame, y: pd.Series, is_classes: bool, clusters: Ints | None, seed: int
) -> list[list[str]]:
    """The single columns, and the small sums of columns, that all but give away `y`."""
    if len(X) < 2 * _FEWEST_ROWS:
        return []
    rows = np.random.default_rng(seed).permutation(len(X))[:_ROWS_TO_JUDGE]
    X, y = X.iloc[rows], y.iloc[rows]
    target = pd.factorize(y)[0] if is_classes else y.to_numpy(dtype=float)
    half = (np.arange(len(rows)) if clusters is None else clusters[rows]) % 2 == 0
    alone = [name for name in X if _gives_away(X[name], target, is_classes, half)]
    numbers = X.drop(columns=alone).select_dtypes("number").astype(float)
    together = [] if is_classes else _sum_that_gives_away(numbers, target)
    return [[name] for name in alone] + ([together] if together else [])


def _gives_away(column: pd.Series, target: Array, is_classes: bool, half: Bools) -> bool:
    """Whether a tree on this column, grown on half of the rows, predicts the other half."""
    ranks = pd.factorize(column, sort=True)[0].reshape(-1, 1)
    tree = DecisionTreeClassifier if is_classes else DecisionTreeRegressor
    guess, actual = tree().fit(ranks[half], target[half]).predict(ranks[~half]), target[~half]
    if is_classes:
        left, blind = (guess != actual).mean(), 1 - np.bincount(actual).max() / len(actual)
    else:
        left, blind = ((guess - actual) ** 2).mean(), actual.var()
    return bool(left < _LEFT_BY_ONE * blind)


def _sum_that_gives_away(numbers: pd.DataFrame, target: Floats) -> list[str]:
    """Forward selection: take the column that best fits what the chosen ones leave."""
    finite = numbers.where(np.isfinite(numbers))
    rest = (finite - finite.mean()).fillna(0).to_numpy()
    left = target - target.mean()
    total, sizes, chosen = left @ left, (rest**2).sum(axis=0), []
    for _ in range(min(_LARGEST_SUM, rest.shape[1])):
        norms = (rest**2).sum(axis=0)
        norms[norms <= 1e-12 * sizes] = np.inf  # spent, or constant
        best = int(((left @ rest) ** 2 / norms).argmax())
        chosen.append(best)
        direction = rest[:, best] / np.sqrt(norms[best])
        left = left - direction * (direction @ left)
        rest = rest - np.outer(direction, direction @ rest)
        if left @ left < _LEFT_BY_SUM * total:
            return [numbers.columns[j] for j in sorted(chosen)]
    return []
