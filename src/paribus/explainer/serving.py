"""What a service ships in place of an explainer."""

from typing import Any

import paribus
from paribus.data.arguments.options import TableLike
from paribus.methods.shap.serving import Served
from paribus.results.shap.values import ShapValues


class ServingExplainer:
    """Gives the SHAP values of new rows, without the table from which it was made.

    `Explainer.for_serving` makes it. It holds its own copy of the model, and can be pickled. Only
    the same version of Paribus loads that pickle. Threads may share one.
    """

    def __init__(self, served: Served) -> None:
        self._version = _Version()  # first, so that it is checked before the rest is loaded
        self._served = served

    def shap(self, X: TableLike) -> ShapValues:
        """Split each prediction among the features, as `Explainer.shap` does.

        Parameters
        ----------
        X : table
            The rows to explain. One row may be a dict, and several a list of dicts.

        Returns
        -------
        ShapValues
        """
        if X is None:
            raise TypeError("X must be the rows to explain, not None.")
        return self._served(X)

    def __repr__(self) -> str:
        game = self._served.game
        n_rows = game.background.n_rows if game.background else 0
        held = f"{n_rows:,} real row{'s' * (n_rows != 1)}" if n_rows else "no real rows"
        units = game.context.predictor.units_of(game.scale)
        return f"ServingExplainer({game.context.name}; {units}; holds {held})"


class _Version:
    def __reduce__(self) -> tuple[Any, ...]:
        return _checked_version, (paribus.__version__,)


def _checked_version(made_by: str) -> _Version:
    """Pickles of every version call this, so it keeps its name and its module."""
    if made_by != paribus.__version__:
        raise ValueError(
            f"This object was made by Paribus {made_by}, and this is Paribus "
            f"{paribus.__version__}. Make it again with Explainer.for_serving()."
        )
    return _Version()
