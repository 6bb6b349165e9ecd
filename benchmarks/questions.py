"""Counterfactuals beside an exhaustive search and DiCE, and regions beside effector.

Times are CPU seconds on one thread, and include building the explainer. Counterfactuals flip the
decision of 100 XGBoost trees of depth 4 for 20 rows of 13 mixed features. Every distance is
measured in our way, on each row's nearest option. DiCE takes no missing values, so there are none.
"""

import contextlib
import io
from functools import cache

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from xgboost import XGBClassifier

from benchmarks.composed_problems import applicants
from benchmarks.problems import bike_table
from benchmarks.race import explainer, timed
from tests.methods.counterfactuals.exhaustive import nearest_distance, values_beside_thresholds

HEADER = "| Question | Method | Seconds | Result | Must |\n|---|---|--:|---|---|"
ROWS = np.arange(20)
DECIMALS = 2


@cache
def _classifier():
    X, y = applicants()
    X = X.fillna(X.median(numeric_only=True)).round(DECIMALS)
    model = XGBClassifier(n_estimators=100, max_depth=4, enable_categorical=True, n_jobs=1)
    return model.fit(X, y), X, y


def _line(question, method, seconds, result, must="", held=True):
    seconds = "" if seconds is None else f"{seconds:.3g}"
    print(f"| {question} | {method} | {seconds} | {result} | {must}{' MISSED' * (not held)} |")
    return held


def _distances(nearest):
    solved = np.isfinite(nearest)
    return f"mean distance {np.mean(nearest[solved]):.3f}, {solved.sum()} of {len(nearest)} solved"


def _ours(engine, max_changes):
    model, X, _ = _classifier()

    def run(rows=ROWS):
        return explainer(model, X, engine=engine).counterfactuals(
            rows=rows, max_changes=max_changes
        )

    run(ROWS[:1])  # loads the compiled kernels
    seconds, found = timed(run)
    nearest = found.to_frame().groupby("row")["distance"].min().reindex(ROWS, fill_value=np.inf)
    return seconds / len(ROWS), nearest.to_numpy()


def counterfactuals():
    model, X, _ = _classifier()
    runs = {(e, changes): _ours(e, changes) for e in ("tree", "generic") for changes in (2, 3)}
    values, limits = values_beside_thresholds(model, X, DECIMALS), runs["tree", 2][1] + 1e-9
    best = np.array([nearest_distance(model, X, values, row, limits[row]) for row in ROWS])
    held = _line("Options, per row", "exhaustive, up to 2 changes", None, _distances(best))
    for (engine, changes), (seconds, nearest) in runs.items():
        ratio = nearest[np.isfinite(best)].mean() / best[np.isfinite(best)].mean()
        must, holds = ("within 10%, 0.1 s", ratio <= 1.1 and seconds <= 0.1)
        if engine == "generic":
            must, holds = "within 50%", ratio <= 1.5
        method = f"Paribus, {engine} engine, up to {changes} changes"
        held &= _line("Options, per row", method, seconds, _distances(nearest), must, holds)
    return held


def dice():
    import dice_ml

    model, X, y = _classifier()
    numeric = X.select_dtypes("number")
    plain = X.astype(dict.fromkeys(X.columns.difference(numeric.columns), object))

    class Typed:
        """DiCE hands over columns of objects."""

        def predict_proba(self, rows):
            return model.predict_proba(rows[X.columns].astype(X.dtypes))

        def predict(self, rows):
            return self.predict_proba(rows).argmax(axis=1)

    def nearest(search, row):
        try:
            with contextlib.redirect_stderr(io.StringIO()):
                found = search.generate_counterfactuals(
                    plain.iloc[[row]], 3, desired_class="opposite"
                )
        except dice_ml.explainer_interfaces.explainer_base.UserConfigValidationException:
            return np.inf
        options = found.cf_examples_list[0].final_cfs_df[X.columns].astype(X.dtypes)
        steps = (options[numeric.columns] - numeric.iloc[row]).abs() / (
            numeric.max() - numeric.min()
        )
        levels = (options.astype(object) != plain.iloc[row]).drop(columns=numeric.columns)
        return (steps.sum(axis=1) + levels.sum(axis=1)).min()

    def run(method):
        data = dice_ml.Data(
            dataframe=plain.assign(y=y), continuous_features=list(numeric), outcome_name="y"
        )
        search = dice_ml.Dice(data, dice_ml.Model(model=Typed(), backend="sklearn"), method=method)
        return np.array([nearest(search, row) for row in ROWS])

    for method in ("random", "genetic"):
        seconds, found = timed(lambda method=method: run(method))
        _line("Options, per row", f"DiCE, {method}", seconds / len(ROWS), _distances(found))
    return True


def regions():
    import effector

    table = bike_table("hour.csv")
    X = table.loc[:, "season":"windspeed"].drop(columns="atemp").astype(float)
    numbers, hour = X.to_numpy(), X.columns.get_loc("hr")
    model = HistGradientBoostingRegressor(random_state=0).fit(numbers, table["cnt"])

    def ours():
        return explainer(model, numbers, feature_names=X.columns).regions("hr")

    def theirs():
        return effector.PDP(numbers, model.predict, nof_instances="all").find_regions(hour)

    ours()  # loads the compiled kernels
    seconds, found = timed(ours, 3)
    peer_seconds, _ = timed(theirs)
    ratio, first = peer_seconds / seconds, found.split_features[0]
    result = f"{ratio:.0f}x; first by {first}, {found.explained:.0%} explained"
    _line("Regions of hr", "effector, all rows", peer_seconds, "")
    holds = ratio >= 10 and first == "workingday"
    return _line("Regions of hr", "Paribus", seconds, result, "10x, by workingday", holds)


MEASURES = [counterfactuals, dice, regions]
