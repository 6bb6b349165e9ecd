"""Conditional SHAP against known truths and a budget of time, and the test of importance.

Accuracy is the mean absolute error over 12 rows, as a share of ordinary SHAP's, on the tables of
`conditional_tables`. Time is counted in predictions of the same default LightGBM model.
"""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor

from benchmarks import conditional_tables as tables
from benchmarks.composed_problems import applicants
from benchmarks.race import explainer, timed
from benchmarks.scaling import HEADER, report

__all__ = ["HEADER", "MEASURES"]


def conditional_accuracy():
    held, rows = True, np.arange(12)
    for make in (tables.skewed, tables.mixed, tables.clustered, tables.curved):
        known = make(8)
        hidden = known.hidden(10_000, 0)
        ex = explainer(tables.model, known.frame(hidden))
        ordinary, found = ex.shap(rows=rows), ex.shap(rows=rows, conditional=True)
        true = known.true_values(tables.model, hidden[rows], ordinary.base_values[0])
        error, distance = (np.abs(each.values[..., 0] - true).mean() for each in (found, ordinary))
        measure = f"Error over ordinary SHAP's, {make.__name__} table (realism {found.realism:.2f})"
        held &= report(measure, error / distance, "", 0.12)
    return held


def conditional_independence():
    X = np.random.default_rng(0).normal(size=(1_000, 6))
    ex = explainer(tables.model, X)
    found, exact = ex.shap(rows=64, conditional=True), ex.shap(rows=64, method="exact")
    outside = np.abs(found.values - exact.values) > 1.96 * found.std_error + 1e-12
    measure = "Independent features: ordinary values outside the 95% interval"
    return report(measure, 100 * outside.mean(), "%", 8)


def conditional_rule():
    random, seen = np.random.default_rng(0), []
    price = random.lognormal(7, 0.5, 3_000)
    amount = price * np.minimum(1, random.uniform(0.3, 1.2, 3_000))
    X = pd.DataFrame({"amount": amount, "price": price, "age": random.integers(18, 70, 3_000)})

    def model(rows):
        seen.append(rows["amount"] > rows["price"])
        return rows["amount"] / rows["price"] - rows["age"] / 50

    def broken(**options):
        ex = explainer(model, X)
        seen.clear()
        ex.shap(rows=50, **options)
        return np.concatenate(seen).mean()

    ordinary = broken(method="sampling")
    measure = f"Rows with an amount over the price, against ordinary SHAP's {ordinary:.0%}"
    return report(measure, broken(conditional=True) / ordinary, "x", 0.5)


def conditional_speed():
    X, y = applicants()
    model, many = LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y), X.sample(100_000, replace=True)
    explainer(model, X).shap(rows=1)  # compiles the kernels
    prediction = timed(lambda: model.predict_proba(many), 3)[0] / len(many)
    ex = explainer(model, X)
    whole = timed(lambda: ex.shap(rows=200, conditional=True))[0]
    measure = (
        f"Predictions that a row of 13 features costs, sampler included ({whole:.0f} s for 200)"
    )
    held = report(measure, whole / 200 / prediction / 1_000, " thousand", 25)
    few, more = (timed(lambda n=n: ex.shap(rows=n, conditional=True))[0] for n in (64, 128))
    return held & report("128 rows against 64", more / few, "x", 2.4)


def importance_test():
    """Three causes, and three features that go with one each at 0.9 but have no effect."""

    def draw(seed, margin, n_rows):
        causes, others, noise = np.random.default_rng(seed).normal(size=(3, n_rows, 3))
        X = margin(np.c_[causes, 0.9 * causes + 0.19**0.5 * others])
        return X, X[:, :3].sum(axis=1) + 0.5 * noise[:, 0]

    held = True
    for name, margin in (("normal", np.positive), ("log-normal", np.exp)):
        found = []
        for seed in range(100):
            if seed % 10 == 0:
                model = LGBMRegressor(n_estimators=50, colsample_bytree=0.5, n_jobs=1, verbose=-1)
                model.fit(*draw([seed, 1], margin, 1_000))
            ex = explainer(model, *draw(seed, margin, 500))
            found.append([ex.importance(conditional=each).p_values for each in (True, False)])
        conditional, plain = np.mean(np.array(found) < 0.05, axis=0)
        measure = (
            f"Conditional p < 0.05 without an effect, {name} features "
            f"(plain test {plain[3:].mean():.0%}; causes found {conditional[:3].mean():.0%})"
        )
        held &= report(measure, 100 * conditional[3:].mean(), "%", 10)
    return held


MEASURES = [
    conditional_accuracy,
    conditional_independence,
    conditional_rule,
    conditional_speed,
    importance_test,
]
