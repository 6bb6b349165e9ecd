"""One row on a built Explainer, as a service asks for it.

The yardstick is what the service would run without Paribus: the pipeline's `transform`, and the
booster's own contributions. Each call gets a row that it has not seen; times are medians.
"""

from functools import cache

import numpy as np
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.composed_problems import applicants
from benchmarks.race import explainer, timed

HEADER = (
    "| One row of a pipeline with 300 trees | Paribus, ms | transform and contributions, ms "
    "| Ratio | Must |\n|---|--:|--:|--:|--:|"
)

_CALLS = 31


@cache
def _pipeline():
    X, y = applicants()
    encode = make_column_transformer(
        (OneHotEncoder(), list(X.select_dtypes("category"))), remainder="passthrough"
    )
    return make_pipeline(encode, LGBMClassifier(n_estimators=300, n_jobs=1, verbose=-1)).fit(
        X, y
    ), X


def _race(job, at_most, as_given=lambda row: row, **options):
    model, X = _pipeline()
    built, encode, booster = explainer(model, X), model[:-1], model[-1].booster_

    def both(row):
        given = as_given(row)
        ours = timed(lambda: built.shap(given, **options))[0]
        return ours, timed(lambda: booster.predict(encode.transform(row), pred_contrib=True))[0]

    ours, theirs = np.median([both(X[i : i + 1]) for i in range(_CALLS)], axis=0)
    held = ours <= at_most * theirs
    cells = (
        f"{1e3 * ours:.1f} | {1e3 * theirs:.1f} | {ours / theirs:.2f}x{'' if held else ' MISSED'}"
    )
    print(f"| {job} | {cells} | at most {at_most}x |", flush=True)
    return held


def row_shap():
    return _race("`shap(row)`", 1)


def record_shap():
    return _race("The same, from a list of one dict", 1, lambda row: row.to_dict("records"))


def row_shap_in_probability():
    return _race('`shap(row, scale="response")`', 10, scale="response")


MEASURES = [row_shap, record_shap, row_shap_in_probability]
