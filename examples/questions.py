"""Draw the pictures of counterfactuals, regions and subgroups.

The regions are of the UCI hourly bike rentals; the loans are made up.
"""

import numpy as np
import pandas as pd
from figures import arguments, panels, save
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from paribus import Explainer, compare


def loans(n_rows=6000):
    """An Explainer of held-out applicants, and their marital status, which the model never saw."""
    rng = np.random.default_rng(0)
    marital = pd.Series(rng.choice(["married", "single", "widowed"], n_rows, p=[0.55, 0.42, 0.03]))
    owns = rng.random(n_rows) < np.where(marital == "single", 0.3, 0.6)
    X = pd.DataFrame(
        {
            "amount": rng.integers(300, 5000, n_rows),
            "income": rng.integers(20, 100, n_rows) + 20 * (marital == "married"),
            "age": rng.integers(18, 75, n_rows),
            "home": pd.Categorical(np.where(owns, "own", "rent")),
        }
    )
    score = X["income"] / 20 - X["amount"] / 900 + owns + rng.logistic(size=n_rows)
    y, half = np.where(score > 0, "good", "bad"), n_rows // 2
    model = HistGradientBoostingClassifier(max_iter=60, max_depth=3).fit(X[:half], y[:half])
    return Explainer(model, X[half:], y[half:]), marital.rename("marital status")


def main():
    path, folder = arguments(__doc__, "hour.csv")
    ex, marital = loans()
    applicant = {"amount": 4200, "income": 55, "age": 30, "home": "rent"}
    ex.counterfactuals(applicant, fixed="age").plot()
    save(folder / "counterfactuals.png")

    groups = compare(ex.split(marital))
    for ax, view in zip(panels(2, width=6.2, height=3.4), ("rates", "shifts"), strict=True):
        groups.plot(ax, view=view)
    save(folder / "subgroups.png")

    hours = pd.read_csv(path)
    X = hours.loc[:, "season":"windspeed"].drop(columns="atemp")
    model = HistGradientBoostingRegressor(random_state=0).fit(X, hours["cnt"])
    Explainer(model, X, hours["cnt"]).regions("hr", grid=24).plot()
    save(folder / "regions.png")


if __name__ == "__main__":
    main()
