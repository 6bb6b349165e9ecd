"""Draw the picture of conditional SHAP: python examples/conditional_picture.py [FOLDER]."""

import sys
from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression

from paribus import Explainer


def main(folder: Path) -> None:
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    explainer = Explainer(LinearRegression().fit(X, y), X, y)
    patient = [int(X["s1"].argmax())]

    figure, axes = pyplot.subplots(1, 2, figsize=(11.5, 4.6), layout="constrained")
    for ax, conditional in zip(axes, (False, True), strict=True):
        explainer.shap(rows=patient, conditional=conditional).waterfall(0, ax)
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "conditional_shap.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
