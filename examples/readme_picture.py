"""Draw the picture of the README: python examples/readme_picture.py [FOLDER]."""

import sys
from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor

from paribus import Explainer


def main(folder: Path) -> None:
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    model = HistGradientBoostingRegressor(max_depth=3, max_iter=50).fit(X[:300], y[:300])
    explainer = Explainer(model, X[300:], y[300:])

    figure, axes = pyplot.subplots(1, 3, figsize=(15, 4.4), layout="constrained")
    explainer.importance().plot(axes[0])
    explainer.ale("bmi").plot(axes[1])
    explainer.shap().waterfall(0, axes[2])
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "readme.png", dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
