"""The error of sampled SHAP values at equal predicted rows, beside three other samplers.

Errors are root mean squares against the exact values for the whole background, as a share of
the root mean square of those values. The other samplers average over a fixed subset of the
background, so they must split the budget between its size and the number of coalitions: each
is run with several splits, and its best is shown.
"""

import logging
import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.problems import bike_table
from benchmarks.race import explainer
from paribus.methods.shap.enumeration import shapley_values

HEADER = (
    "| Model | Predicted rows | Paribus | Paired Leverage SHAP | shap Kernel | shap Permutation "
    "| Our 95% intervals cover |\n|---|--:|--:|--:|--:|--:|--:|"
)

BUDGETS = (2_000, 16_384)
COALITIONS_PER_FEATURE = (2, 4, 12)
N_EXPLAINED = 20
N_BACKGROUND = 2_000

BIKE_LEVELS = ["season", "mnth", "hr", "weekday", "weathersit"]
BIKE_NUMBERS = ["yr", "holiday", "workingday", "temp", "atemp", "hum", "windspeed"]


class Case(NamedTuple):
    name: str
    predict: Callable
    background: np.ndarray
    exact: np.ndarray
    """The values of the first `N_EXPLAINED` rows of the background."""


def bike_network():
    """A network on one-hot and scaled columns, explained on held-out hours."""
    hours = bike_table("hour.csv").sample(frac=1, random_state=0)
    X, y = hours[BIKE_LEVELS + BIKE_NUMBERS].to_numpy(float), hours["cnt"].to_numpy() / 100
    encode = make_column_transformer(
        (OneHotEncoder(sparse_output=False), list(range(len(BIKE_LEVELS)))),
        remainder=StandardScaler(),
    )
    network = MLPRegressor(
        hidden_layer_sizes=(32, 16), learning_rate_init=0.005, max_iter=40, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = make_pipeline(encode, network).fit(X[N_BACKGROUND:], y[N_BACKGROUND:])
    sizes = [*map(len, encode.transformers_[0][1].categories_), *[1] * len(BIKE_NUMBERS)]
    owner, background = np.repeat(np.arange(len(sizes)), sizes), X[:N_BACKGROUND]
    exact = exact_for_network(network, encode.transform(background), owner)
    return Case("bike network, 12 features", model.predict, background, exact)


def exact_for_network(network, encoded, owner):
    """Enumeration, made quick by the first layer being a sum of one part per feature."""
    p = owner.max() + 1
    first, second, last = (weights.astype(np.float32) for weights in network.coefs_)
    parts = np.stack([encoded[:, owner == j] @ first[owner == j] for j in range(p)])
    parts, worth = parts.astype(np.float32), np.empty((N_EXPLAINED, 2**p, 1))
    biases = [bias.astype(np.float32) for bias in network.intercepts_]
    for coalition in range(2**p):
        present = (coalition >> np.arange(p)) & 1 == 1
        absent = parts[~present].sum(axis=0) + biases[0]
        for i, own in enumerate(parts[present, :N_EXPLAINED].sum(axis=0)):
            hidden = np.maximum(np.maximum(absent + own, 0) @ second + biases[1], 0)
            worth[i, coalition] = (hidden @ last).mean(dtype=np.float64)
    return shapley_values(worth)[:, :, 0]


def ridge(bend, slopes, part):
    return bend(part @ slopes)


def ridge_functions():
    """Bent functions of overlapping sets of up to six out of 30 correlated features.

    Shapley values are linear in the model, so each function is enumerated on its own.
    """
    random = np.random.default_rng(0)
    X = 0.8 * random.normal(size=(N_BACKGROUND, 30))
    X += 0.6 * random.normal(size=(N_BACKGROUND, 6)).repeat(5, axis=1)
    bends = (np.tanh, np.sin, np.abs, lambda z: np.maximum(z, 0), lambda z: z * z / 2)
    terms, exact = [], np.zeros((N_EXPLAINED, 30))
    for number in range(20):
        columns = random.choice(30, random.integers(2, 7), replace=False)
        slopes = 1.5 * random.normal(size=len(columns)) / np.sqrt(len(columns))
        term = partial(ridge, bends[number % len(bends)], slopes)
        part = X[:, columns]
        values = explainer(term, part).shap(part[:N_EXPLAINED], method="exact").values
        exact[:, columns] += values[:, :, 0]
        terms.append((columns, term))
    return Case(
        "nonlinear, 30 features",
        lambda rows: sum(term(rows[:, columns]) for columns, term in terms),
        X,
        exact,
    )


def leverage_shap(predict, row, background, n_coalitions, random):
    """Paired Leverage SHAP: sizes share the budget evenly, then a constrained regression."""
    p, drawn = len(row), {}
    while len(drawn) < 2 * ((n_coalitions - 2) // 2):
        present = random.permutation(p) < random.integers(1, p)
        drawn |= {present.tobytes(): present, (~present).tobytes(): ~present}
    present = np.array([np.zeros(p, bool), np.ones(p, bool), *drawn.values()])
    mixed = np.where(present[:, None], row, background).reshape(-1, p)
    worth = predict(mixed).reshape(len(present), -1).mean(axis=1)
    total, gains, present = worth[1] - worth[0], worth[2:] - worth[0], present[2:]
    sizes = present.sum(axis=1)
    root = (sizes * (p - sizes) * np.bincount(sizes)[sizes]) ** -0.5
    design, targets = present - sizes[:, None] / p, gains - total * sizes / p
    return np.linalg.lstsq(design * root[:, None], targets * root)[0] + total / p


def shap_kernel(predict, row, background, n_coalitions, random):
    import shap

    np.random.seed(random.integers(2**31))  # noqa: NPY002 - it draws from the global generator
    explainer = shap.KernelExplainer(predict, background)
    with warnings.catch_warnings(action="ignore"):  # its regression can be singular
        return explainer.shap_values(row, nsamples=n_coalitions, l1_reg=False, silent=True)


def shap_permutation(predict, row, background, n_coalitions, random):
    import shap

    masker = shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.PermutationExplainer(predict, masker, seed=int(random.integers(2**31)))
    return explainer(row[None], max_evals=n_coalitions, silent=True).values[0]


RIVALS = [leverage_shap, shap_kernel, shap_permutation]


def relative_error(values, exact):
    return np.sqrt(np.mean((values - exact) ** 2) / np.mean(exact**2))


def best_error(rival, case, budget):
    """The least error over the splits. Each row gets its own subset, which steadies the figure."""
    random, p, errors = np.random.default_rng(0), case.background.shape[1], []
    for per_feature in COALITIONS_PER_FEATURE:
        n_coalitions = per_feature // 2 * (2 * p + 1)
        values = [
            rival(case.predict, row, subset, n_coalitions, random)
            for row in case.background[:N_EXPLAINED]
            for subset in [random.choice(case.background, budget // n_coalitions, replace=False)]
        ]
        errors.append(relative_error(np.array(values), case.exact))
    return min(errors)


def _race(case, budget):
    """The musts: no larger an error than any rival's, and intervals that cover 92 to 98%."""
    logging.getLogger("shap").setLevel(logging.ERROR)  # it warns of backgrounds over 100 rows
    rows = case.background[:N_EXPLAINED]
    result = explainer(case.predict, case.background).shap(
        rows, method="sampling", max_evals=budget
    )
    values, std_error = result.values[:, :, 0], result.std_error[:, :, 0]
    errors = [relative_error(values, case.exact), *(best_error(r, case, budget) for r in RIVALS)]
    covered = np.mean(np.abs(values - case.exact) <= 1.96 * std_error)
    held = errors[0] == min(errors) and 0.92 <= covered <= 0.98
    cells = " | ".join(f"{error:.1%}" for error in errors)
    print(f"| {case.name} | {budget:,} | {cells} | {covered:.0%}{'' if held else ' MISSED'} |")
    return held


def network_shap_error():
    return _at_each_budget(bike_network())


def ridge_shap_error():
    return _at_each_budget(ridge_functions())


def _at_each_budget(case):
    held = [_race(case, budget) for budget in BUDGETS]
    return all(held)


MEASURES = [network_shap_error, ridge_shap_error]
