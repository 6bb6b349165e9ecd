"""Draw the picture of the importance page: python examples/importance_pictures.py [FOLDER]."""

import sys
from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

from paribus import Explainer


def main(folder: Path) -> None:
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
    explainer = Explainer(LinearRegression().fit(X_train, y_train), X_test, y_test)

    figure, (left, right) = pyplot.subplots(1, 2, figsize=(11.5, 4.2), layout="constrained")
    explainer.importance(n_repeats=20).plot(left)
    explainer.importance(n_repeats=20, conditional=True).plot(right)
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "importance.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
