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
        features. Features not yet added take their values from the rows of the background. The
        values of a row add up to its prediction less the mean prediction, sampled or not.

        Parameters
        ----------
        X : table, optional
            The rows to explain. By default all rows of the explainer's X.
        rows : int, positions or mask, optional
            Explain only a seeded sample of that size, or these rows. The background stays all of X.
        background : table or "training", optional
            By default all of the explainer's X, with its weights. "training" uses the covers
            stored in a tree model, which gives path-dependent SHAP.
        groups : dict or "auto", optional
            ``{"name": [columns]}`` makes each group one player; "auto" joins associated features.
            Other columns stand alone.
        method : {"auto", "exact", "sampling"}
            "auto" is exact wherever that is affordable, and otherwise estimates the same quantity.
            The result's ``exact`` and ``method`` say which it was.
        max_evals : int, optional
            The most rows that enumeration or sampling may predict per explained row; for sampling
            16,384 by default, or 32 per feature if that is more. Sampling stops sooner once a row's
            standard errors are all within 0.5% of its largest value. The background itself is
            predicted once, on top of this. After trees, the default stops at the error that those
            predictions would give, which takes fewer.
        scale : {"auto", "response", "raw"}
            "auto" is "raw" (log-odds, log) for a model with a link, and otherwise "response".
            "response" gives the Shapley values of the probability or mean itself.
        conditional : bool
            Draw absent features given the present ones, from a distribution estimated on the
            background. That is another quantity: a feature that the model ignores can get credit
            through its partners. The values are never exact; `std_error` covers the sampling, and
            `realism` says how good the estimate is. It takes about 16,000 predictions a row.

        Returns
        -------
        ShapValues
            With ``values`` and ``std_error`` of shape ``(rows, features, outputs)``. An offset is
            one more feature, "offset"; out of fold a last one, "fold", holds the remainder.

        Notes
        -----
        For boosted trees on the raw scale, linear models and weighted sums of these, time grows
        with rows plus background rows. For other models an exact row takes ``2**features``
        predictions per distinct background row, and more than 20 features are refused. A call of
        over a minute, by estimate, warns before it starts.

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
        X : table, optional
            The rows to explain. By default all rows of the explainer's X.
        background : table or "training", optional
            As in `shap`: by default all of the explainer's X, with its weights.
        scale : {"auto", "response", "raw"}
            "auto" is "raw" (log-odds, log) for a model with a link, and otherwise "response".

        Returns
        -------
        ShapInteractions
            With ``values`` of shape ``(rows, features, features, outputs)``.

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
