"""Draw the pictures of docs/improving.md: python examples/improving_pictures.py [FOLDER]."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from figures import panels, save
from sklearn.ensemble import HistGradientBoostingRegressor

from paribus import Explainer, compare


def houses(count, seed):
    """Made-up houses, with a twin of `area` and two columns of noise."""
    random = np.random.default_rng(seed)
    area = random.uniform(40, 200, count)
    X = pd.DataFrame(
        {
            "area": (area + random.normal(0, 4, count)).round(),
            "age": random.integers(0, 80, count),
            "town": pd.Categorical(random.choice(["east", "north", "west"], count)),
            "noise 1": random.normal(size=count),
            "noise 2": random.normal(size=count),
        }
    )
    X["area (sq ft)"] = (10.76 * area + random.normal(0, 40, count)).round()
    return X, area - 2 * X["age"] + 60 * (X["town"] == "west") + random.normal(250, 15, count)


def main(folder: Path) -> None:
    (X_train, y_train), (X, y) = houses(3000, 0), houses(2000, 1)

    def explain(columns, X, y):
        model = HistGradientBoostingRegressor(max_iter=60, max_depth=3)
        return Explainer(model.fit(X_train[columns], y_train), X[columns], y)

    folder.mkdir(parents=True, exist_ok=True)
    left, right = panels(2, 5.8, 3.2)
    errors = explain(X.columns, X, y + 80 * ((X["town"] == "north") & (X["age"] > 60))).errors()
    errors.plot(left)
    errors.plot(right, row=errors.rows[0])
    save(folder / "errors.png")

    left, right = panels(2, 5.8, 3.8)
    mistyped = X.copy()
    mistyped.loc[7, ["area", "area (sq ft)"]] = 160, 160
    explain(X.columns, mistyped, y).unusual_rows().plot(left)
    explain(X.columns, X, y).select_features().plot(right)
    save(folder / "unusual_rows_and_selection.png")

    left, right = panels(2, 5.8, 3.4)
    both = compare({"a": explain(["area", "town"], X, y), "b": explain(["age", "town"], X, y)})
    both.plot(left)
    both.plot(right, view="blend")
    save(folder / "compare.png")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
