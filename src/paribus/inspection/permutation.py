"""`permutation_importance`, as scikit-learn defines it."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.metrics import check_scoring
from sklearn.utils import Bunch, check_random_state
from sklearn.utils.parallel import Parallel, delayed

from paribus.data.arguments.checks import is_whole, whole_number
from paribus.data.dataset import BLOCK_CELLS, Block, Table
from paribus.data.table.reading import Source, open_table
from paribus.data.types import Floats, Ints
from paribus.engines.contract import Engine
from paribus.inspection.arguments import open_any
from paribus.inspection.binding import bind_estimator, read
from paribus.inspection.replay import Replayer, prediction_scoring
from paribus.inspection.shuffles import Shuffles, shuffled_tables
from paribus.models.libraries import describe_part

Score = Callable[[Any, Any], Any]
"""From an estimator and a table to a score, or to a dict of scores."""

_HELD_PREDICTIONS = 2**24


def permutation_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    n_repeats: int = 5,
    n_jobs: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    max_samples: float = 1.0,
) -> Any:
    """How far a score drops when each feature is shuffled, in scikit-learn's form.

    The arguments and their defaults are those of `sklearn.inspection.permutation_importance`. The
    same `random_state` gives scikit-learn's shuffles, and so its importances.

    Parameters
    ----------
    scoring : str, scorer, callable, or a list or dict of them, optional
        Names, `make_scorer` objects and the default gain the speed of the engines. Any other
        callable gets the estimator and each shuffled table.
    n_jobs : int, optional
        None is every core for a tree model, and one for any other.

    Returns
    -------
    sklearn.utils.Bunch, or a dict of them by metric
        `importances`, `(features, n_repeats)`, with `importances_mean` and `importances_std`.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from paribus.inspection import permutation_importance
    >>> X, y = [[0, 7], [1, 7], [2, 7], [3, 7]], [0, 1, 2, 3]
    >>> model = DecisionTreeRegressor().fit(X, y)
    >>> permutation_importance(model, X, y, random_state=0).importances_mean > 0
    array([ True, False])
    """
    source = open_any(X)
    n_rows = source.shape[0]
    seed = int(check_random_state(random_state).randint(2**31))
    n_repeats = whole_number("n_repeats", n_repeats)
    shuffles = Shuffles(seed, n_rows, _kept_count(max_samples, n_rows), n_repeats)
    kept = shuffles.kept()

    plain = prediction_scoring(estimator, scoring)
    replayer = None if plain is None else _replayer(estimator, source, n_jobs)
    scorer = check_scoring(estimator, scoring if replayer is None else plain)
    score_all = partial(_score, scorer, y, sample_weight)
    score_kept = partial(_score, scorer, _take(y, kept), _take(sample_weight, kept))
    if replayer is None:
        baseline = score_all(estimator, source.take(np.arange(n_rows)))
        part = source if kept is None else open_table(source.take(kept))
        job = delayed(partial(_scores_of_model, estimator, part, shuffles, score_kept))
        scores = Parallel(n_jobs)(job(feature) for feature in range(source.shape[1]))
    else:
        table = replayer.context.data.whole("importance")
        predictions = replayer.context.predict(table, replayer.scale)
        baseline = score_all(replayer.stand_in(predictions, table.rows), None)
        table = table if kept is None else table.take(kept)
        scores = _scores_of_engine(replayer, table, shuffles, score_kept)
    if not isinstance(baseline, dict):
        return _summary(baseline, scores)
    return {
        name: _summary(baseline[name], [[each[name] for each in row] for row in scores])
        for name in baseline
    }


def _kept_count(max_samples: Any, n_rows: int) -> int:
    if is_whole(max_samples):
        if max_samples > n_rows:
            raise ValueError(f"max_samples must be <= n_samples ({n_rows:,}), not {max_samples}.")
        return whole_number("max_samples", max_samples)
    if not isinstance(max_samples, float | np.floating) or not 1 <= max_samples * n_rows <= n_rows:
        raise ValueError(
            f"max_samples must be a number of rows, or a share in (0, 1] that keeps at least one "
            f"of the {n_rows:,} rows, not {max_samples!r}."
        )
    return int(max_samples * n_rows)


def _take(values: Any, rows: Ints | None) -> Any:
    if values is None or rows is None:
        return values
    return values.iloc[rows] if hasattr(values, "iloc") else np.asarray(values)[rows]


def _score(scorer: Any, y: Any, weights: Any, estimator: Any, X: Any) -> Any:
    # A user's scorer need not accept weights unless there are some.
    return scorer(estimator, X, y, **({} if weights is None else {"sample_weight": weights}))


def _summary(baseline: Any, scores: Any) -> Any:
    drops = baseline - np.array(scores)
    return Bunch(importances_mean=drops.mean(1), importances_std=drops.std(1), importances=drops)


def _replayer(estimator: Any, source: Source, n_jobs: int | None) -> Replayer | None:
    takes_likeliest = is_classifier(estimator) and describe_part(estimator).takes_likeliest
    if not (is_regressor(estimator) or takes_likeliest):
        return None  # no one output of an engine stands for all its prediction methods
    try:
        return Replayer.of(bind_estimator(estimator, source, read(source), n_jobs))
    except (TypeError, ValueError):
        # Shuffling works on tables that the engines refuse, such as those with lists in cells.
        # A fault of the model's own will show again there.
        return None


def _scores_of_model(
    estimator: Any, source: Source, shuffles: Shuffles, score: Score, feature: int
) -> list[Any]:
    return [score(estimator, table) for table in shuffled_tables(source, feature, shuffles)]


def _scores_of_engine(
    replayer: Replayer, table: Table, shuffles: Shuffles, score: Score
) -> list[list[Any]]:
    """By feature and repeat. A scorer needs all rows at once, so these go in batches that fit."""
    n_features = len(table.schema.columns)
    room = max(1, _HELD_PREDICTIONS // (table.n_rows * replayer.context.engine.n_outputs))
    scores: list[list[Any]] = [[] for _ in range(n_features)]
    remaining = shuffles.orders()
    while orders := list(islice(remaining, max(1, min(32, room // n_features)))):
        for first in range(0, n_features, room):
            features = range(first, min(first + room, n_features))
            predicted = _predict_shuffled(replayer, table, features, orders)
            for feature, by_repeat in zip(features, predicted, strict=True):
                for order, predictions in zip(orders, by_repeat, strict=True):
                    rows = partial(_shuffled_rows, table, feature, order)
                    scores[feature].append(score(replayer.stand_in(predictions, rows), None))
    return scores


def _predict_shuffled(
    replayer: Replayer, table: Table, features: range, orders: list[Ints]
) -> Floats:
    """`(features, orders, n, k)`."""
    context, groups = replayer.context, [(feature,) for feature in features]
    out = np.empty((len(groups), len(orders), table.n_rows, context.engine.n_outputs))

    def fill(engine: Engine, block: Block) -> None:
        donors = [table.rows(order[block.positions]) for order in orders]
        for place, each in enumerate(engine.swapped(block.rows, donors, groups, replayer.scale)):
            out[place][:, block.positions] = each

    size = context.engine.block_rows(len(groups) * len(orders), len(orders))
    donor_limit = max(1, BLOCK_CELLS // (len(orders) * len(table.schema.columns)))
    context.sum(fill, min(size, donor_limit), "importance", table)
    return out


def _shuffled_rows(table: Table, feature: int, order: Ints, positions: Ints) -> Floats:
    rows = table.rows(positions)
    rows[:, feature] = table.rows(order[positions])[:, feature]
    return rows
