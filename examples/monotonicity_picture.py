"""Draw the picture of monotonicity: python examples/monotonicity_picture.py [FOLDER]."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from paribus import Explainer


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0, 100, (2000, 2)), columns=["income", "debt"])
    y = X["debt"] - X["income"] + rng.normal(0, 30, 2000) > 0
    model = HistGradientBoostingClassifier(max_iter=30, monotonic_cst={"debt": 1}).fit(X, y)

    panels = Explainer(model, X).monotonicity({"income": "down", "debt": "up"}).plot()
    folder.mkdir(parents=True, exist_ok=True)
    panels[0].figure.savefig(folder / "monotonicity.png", dpi=90)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "docs/images"))
