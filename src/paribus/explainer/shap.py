"""Each feature's part in each prediction."""

from typing import Any, cast

from narwhals.dependencies import is_dask_dataframe

from paribus.data.arguments.options import (
    Background,
    Grouping,
    Rows,
    ScaleOrAuto,
    ShapMethod,
    TableLike,
)
from paribus.data.dataset import Table
from paribus.explainer.bound import Bound
from paribus.explainer.serving import ServingExplainer
from paribus.methods.shap import shap
from paribus.methods.shap.explaining import shap_interactions
from paribus.methods.shap.serving import for_serving
from paribus.results.shap.interactions import ShapInteractions
from paribus.results.shap.values import ShapValues


class ShapQuestions(Bound):
    def shap(
        self,
        X: TableLike | None = None,
        *,
        rows: Rows | None = None,
        background: Background | None = None,
        groups: Grouping | None = None,
        method: ShapMethod = "auto",
        max_evals: int | None = None,
        scale: ScaleOrAuto = "auto",
        conditional: bool = False,
    ) -> ShapValues:
        """Split each prediction among the features: SHAP values.

        A feature's value is what it adds to the prediction, averaged over all orders of adding the
        features. Features not yet added take their values from the background. A row's values add
        up to its prediction less the mean prediction, even where they are estimated.

        Parameters
        ----------
        X : table, optional
            The rows to explain. By default all rows of the explainer's X.
        rows : int, positions or mask, optional
            Explain only a seeded sample of that size, or these rows. The background stays all of X.
        background : table or "training", optional
            The rows to compare with. By default all of the explainer's X, with its weights.
            "training" gives a tree model's path-dependent SHAP values.
        groups : dict or "auto", optional
            `{"name": [columns]}` gives each group one value; "auto" joins associated features.
        method : {"auto", "exact", "sampling"}
            "auto" is exact wherever that is affordable, and otherwise estimates the same quantity.
        max_evals : int, optional
            The most predictions to make for one explained row, or in a deep forest the background
            rows for each tree. Four times as many halve the standard errors.
        scale : {"auto", "response", "raw"}
            "auto" is "raw" (log-odds, log) for a model with a link, and otherwise "response".
        conditional : bool
            Whether to draw absent features given the present ones. A feature that the model ignores
            can then get credit through its partners, and the values are never exact.

        Returns
        -------
        ShapValues
            For a Dask frame without `rows`, a lazy frame with one column per feature.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 0.0], [2.0, 4.0]])
        >>> result = Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).shap()
        >>> result.base_values, result.values[1, :, 0]
        (array([4.]), array([2., 2.]))
        """
        context = self._current()
        options: dict[str, Any] = {
            "background": background,
            "groups": groups,
            "method": method,
            "max_evals": max_evals,
            "scale": scale,
            "conditional": conditional,
        }
        is_lazy = is_dask_dataframe(X) or (X is None and not isinstance(context.data, Table))
        if is_lazy and rows is None:
            from paribus.distributed import lazy_shap

            return cast(ShapValues, lazy_shap(context, X, **options))
        return shap(context, X, rows=rows, **options)

    def shap_interactions(
        self,
        X: TableLike | None = None,
        *,
        background: Background | None = None,
        scale: ScaleOrAuto = "auto",
    ) -> ShapInteractions:
        """Split each prediction among the features and their pairs, exactly.

        A pair's interaction is how much more the two features add together than apart, averaged as
        SHAP values are. Each of its two cells holds half of it, and the diagonal holds the rest of
        a feature's SHAP value.

        Parameters
        ----------
        X, background, scale
            As in `shap`.

        Returns
        -------
        ShapInteractions

        Notes
        -----
        Tree models, on the scale where their trees add up, and linear models may have any number of
        features. Other models take ``2**features`` predictions per row and distinct background row,
        and more than 20 features are refused.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 0.0], [2.0, 4.0]])
        >>> result = Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).shap_interactions()
        >>> result.values[1, :, :, 0].tolist()
        [[0.0, 2.0], [2.0, 0.0]]
        """
        return shap_interactions(self._current(), X, background=background, scale=scale)

    def for_serving(
        self,
        *,
        background: Background | None = None,
        groups: Grouping | None = None,
        scale: ScaleOrAuto = "auto",
        keep_rows: int = 0,
    ) -> ServingExplainer:
        """Make a small object that explains new rows, to pickle for a service.

        For boosted trees and linear models on the raw scale, and for weighted sums of these, it
        holds no row of X: only the model, counts or means, and the levels of categorical features.

        Parameters
        ----------
        background, groups, scale
            As in `shap`.
        keep_rows : int
            Other models need background rows, and are refused unless this allows a sample of so
            many. That sample is then the background.

        Returns
        -------
        ServingExplainer
            Its one method is `shap(X)`.

        Examples
        --------
        >>> import numpy as np
        >>> from sklearn.linear_model import LinearRegression
        >>> from paribus import Explainer
        >>> X = np.array([[0.0], [1.0], [5.0]])
        >>> served = Explainer(LinearRegression().fit(X, [0, 3, 15]), X).for_serving()
        >>> served.shap([[4.0]]).values.round(6)
        array([[[6.]]])
        """
        return ServingExplainer(for_serving(self._current(), background, groups, scale, keep_rows))
