"""`paribus demo`: a whole explanation, from data that scikit-learn bundles."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import train_test_split

from paribus.cli.output.writing import PAGES, check_output
from paribus.explainer import Explainer
from paribus.plots.data.text import number

_NAMES = {
    "bmi": "body mass index",
    "bp": "blood pressure",
    "s1": "total cholesterol",
    "s2": "LDL",
    "s3": "HDL",
    "s4": "cholesterol / HDL",
    "s5": "log triglycerides",
    "s6": "blood sugar",
}


def run_demo(page: Path) -> None:
    check_output(page, PAGES)
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X, y = X.rename(columns=_NAMES), y.rename("progression")
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.35, random_state=1)
    model = GradientBoostingRegressor(
        n_estimators=200, learning_rate=0.02, min_samples_leaf=10, subsample=0.5, random_state=0
    ).fit(X_train, y_train)
    origin = (
        f"A boosted model of diabetes progression after one year, fitted on {len(X_train)} "
        f"patients and explained on {len(X_test)} others."
    )
    print(origin, flush=True)
    explainer = Explainer(model, X_test, y_test, categorical=["sex"], engine="tree")
    print(f"\nEngine       {explainer.engine}")
    print(f"Fit          R-squared is {model.score(X_test, y_test):.2f} on the held-out rows")
    for method, finding in _findings(explainer, X_test).items():
        print(f"{method:<13}{finding.replace('−', '-')}", flush=True)
    explainer.report(
        page,
        title="What drives predicted diabetes progression",
        notes=[f"{origin} The data comes with scikit-learn."],
        row_numbers=X_test.index,
        lookup=True,
    )
    print(f"\nWrote {page}. Open it in a browser.")


def _findings(explainer: Explainer, X: pd.DataFrame) -> dict[str, str]:
    ranking: list[str] = explainer.importance().to_frame()["feature"].tolist()
    top = ranking[0]
    average, rows, local = explainer.pdp(top), explainer.ice(top), explainer.ale(top)
    shap: Any = explainer.shap()
    changes = rows.individual[:, -1, 0] - rows.individual[:, 0, 0]
    row = int(shap.predictions[:, 0].argmax())
    cause = int(shap.values[row, :, 0].argmax())
    return {
        "Importance": f"the model relies most on {top}, {ranking[1]} and {ranking[2]}",
        "PDP": f"as {top} goes from {_ends(average.grid[0])}, the mean prediction goes from "
        f"{_ends(average.values[:, 0])}",
        "ICE": f"for single patients, that change runs from {_ends(np.sort(changes))}",
        "ALE": f"among similar patients, its effect spans {number(np.ptp(local.values))}",
        "SHAP": f"the highest prediction is {number(shap.predictions[row, 0])}, to which "
        f"{X.columns[cause]} = {number(X.iloc[row, cause])} adds "
        f"{number(shap.values[row, cause, 0])}",
    }


def _ends(values: Any) -> str:
    return f"{number(values[0])} to {number(values[-1])}"
