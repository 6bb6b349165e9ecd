"""What matters, where the model errs, and for whom it differs."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self

from narwhals.dependencies import is_dask_dataframe

from paribus.data.arguments.options import (
    REPEATS,
    ByRow,
    Feature,
    Grouping,
    LossLike,
    Rows,
    TableLike,
)
from paribus.explainer.bound import Bound
from paribus.methods.importance.permutation import importance
from paribus.methods.improving.drift.method import drift
from paribus.methods.improving.drift.periods import Batch
from paribus.methods.improving.errors import errors
from paribus.methods.improving.select_features import select_features
from paribus.methods.improving.splitting import split
from paribus.methods.improving.unusual_rows import unusual_rows
from paribus.results.comparing.drift import Drift
from paribus.results.comparing.feature_selection import FeatureSelection
from paribus.results.importance import Importance
from paribus.results.rows.errors import Errors
from paribus.results.rows.unusual_rows import UnusualRows

if TYPE_CHECKING:
    from sklearn.model_selection import BaseCrossValidator


class ImprovingQuestions(Bound):
    def importance(
        self,
        *,
        groups: Grouping | None = None,
        loss: LossLike | None = None,
        compare: Literal["difference", "ratio"] = "difference",
        n_repeats: int = REPEATS,
        conditional: bool = False,
    ) -> Importance:
        """How much the loss rises when a feature's values are shuffled between rows.

        It needs y, preferably of rows that the model was not trained on, and costs `n_repeats`
        predictions per row and feature. A feature that the model ignores scores exactly 0.

        Parameters
        ----------
        groups : mapping or "auto", optional
            `{"name": [columns]}` shuffles those columns together; the others stand alone. "auto"
            groups strongly associated features.
        loss : str or callable, optional
            A name such as "mse", "mae", "poisson", "log_loss" or "error_rate"; "own" for the loss
            that the model was trained for; a scikit-learn metric, scorer or scorer name; or a
            function `(y, prediction)` that returns one loss per row, or one in all. The default is
            squared error, or log loss for a classifier. Scores are turned into losses.
        compare : {"difference", "ratio"}
            The shuffled loss minus the baseline loss, or divided by it.
        n_repeats : int
            The number of shuffles.
        conditional : bool
            Shuffle only among rows that are similar in the other features. This measures what a
            feature adds beyond the others, and avoids impossible rows.

        Returns
        -------
        Importance
            A value, a standard error and a p-value for each feature or group.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"age": [20, 35, 50], "noise": [3, 1, 2]})
        >>> result = Explainer(lambda rows: 2 * rows["age"], X, [40, 70, 100]).importance()
        >>> result["age"], result["noise"]
        (1800.0, 0.0)
        """
        return importance(
            self._current(),
            groups=groups,
            loss=loss,
            compare=compare,
            n_repeats=n_repeats,
            conditional=conditional,
        )

    def split(self, by: Feature | ByRow) -> dict[Any, Self]:
        """One Explainer for each group of rows. They share the reading of the model.

        Each averages over its own rows, and counts positions from 0. `paribus.compare` sets them
        side by side.

        Parameters
        ----------
        by : feature, or one label per row
            A feature is grouped as in `pdp(by=)`. Labels may come from outside X: a protected
            attribute, a month. A Series whose index holds every row label is matched by label.

        Returns
        -------
        dict from label to Explainer
            In the labels' order, with None last for the rows that miss one.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer, compare
        >>> ex = Explainer(lambda rows: 2 * rows["age"], pd.DataFrame({"age": [20, 30, 50, 60]}))
        >>> compare(ex.split(["may", "may", "june", "june"])).to_frame()["mean_prediction"].tolist()
        [110.0, 50.0]
        """
        return {label: self._on(part) for label, part in split(self._current(), by).items()}

    def drift(
        self,
        X: TableLike,
        y: ByRow | None = None,
        *,
        by: str | int | ByRow | None = None,
        sample_weight: ByRow | None = None,
        loss: LossLike | None = None,
        groups: Grouping | None = None,
        clusters: str | int | ByRow | None = None,
    ) -> Drift:
        """Hold new rows against the explainer's own: what has moved, and what raised the loss.

        Parameters
        ----------
        X : table or Dask frame
            The new rows, with the columns of the explainer's table.
        y : array-like, optional
            Their targets. Leave a value missing where it is not known yet.
        by : column of X, or one label per row, optional
            The period of each row. Dates are cut into days, weeks or months.
        sample_weight : array-like, optional
            The weight of each new row.
        loss, groups : optional
            As in `importance`.
        clusters : column of X, or one label per row, optional
            Which new rows belong together; by default the explainer's column of clusters.

        Returns
        -------
        Drift
            `periods()` has a line per period, and `to_frame()` a line per period and feature.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.random.default_rng(0).normal(size=(500, 3))
        >>> y = X.sum(axis=1)
        >>> ex = Explainer(lambda rows: rows.sum(axis=1), X[:250], y[:250])
        >>> ex.drift(X[250:] * [1, 100, 1], y[250:]).culprits
        {'new': 'x1'}
        """
        context, batch, counts = self._current(), Batch(X, y, by, sample_weight, clusters), None
        if is_dask_dataframe(X):
            from paribus.distributed.periods import sample_periods

            batch, counts = sample_periods(batch, getattr(context.runner, "client", None))
        return drift(context, batch, loss, groups, counts)

    def errors(
        self,
        *,
        top: int = 100,
        loss: LossLike | None = None,
        groups: Grouping | None = None,
        max_evals: int | None = None,
    ) -> Errors:
        """The worst-predicted rows, what pushed each the wrong way, and where the loss is high.

        It needs y, preferably of rows that the model was not trained on. It predicts every row once
        and explains the worst. Ranges and levels of one or two features are reported only where
        their loss is too high for chance, allowing for all that were tried.

        Parameters
        ----------
        top : int
            How many of the worst rows to list and explain, by their loss times their weight.
        loss : str or callable, optional
            As in `importance`, but it must have a value for each row, which "roc_auc" has not.
        groups, max_evals : optional
            As in `shap`, for the explanations of the worst rows.

        Returns
        -------
        Errors
            `to_frame()` lists the rows, worst first; `segments()` and `ranges()` say where the loss
            is.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"age": range(20, 80)})
        >>> y = X["age"].where(X["age"] < 65, 0)
        >>> result = Explainer(lambda rows: rows["age"], X, y).errors()
        >>> int(result.rows[0]), result.segments()["segment"][0]
        (59, 'age > 64')
        """
        return errors(self._current(), top=top, loss=loss, groups=groups, max_evals=max_evals)

    def unusual_rows(
        self,
        *,
        rows: Rows | None = None,
        groups: Grouping | None = None,
        max_evals: int | None = None,
    ) -> UnusualRows:
        """Rank rows by how unusual the reasons for their predictions are. It needs no y.

        A row's score is the distance from its SHAP values to those of the ten most similar rows.

        Parameters
        ----------
        rows : int or positions, optional
            The rows to rank, against each other: a seeded sample, or these. By default as many as
            can be explained in seconds, which the result states.
        groups, max_evals : optional
            As in `shap`. By default the rows share about four million predictions.

        Returns
        -------
        UnusualRows
            `rows` and `scores` are `(n,)`, most unusual first; `shares` is `(n, features)`.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.linspace(-1, 1, 50)[:, None] * [1, 1]
        >>> X[7] = 0.5, -0.5
        >>> int(Explainer(lambda rows: rows.sum(axis=1), X).unusual_rows().rows[0])
        7
        """
        return unusual_rows(self._current(), rows=rows, groups=groups, max_evals=max_evals)

    def select_features(
        self,
        *,
        groups: Grouping | None = None,
        loss: LossLike | None = None,
        cv: "int | BaseCrossValidator | Iterable[Any]" = 5,
        step: float = 0.25,
        rows: int | None = None,
        fit_params: Mapping[str, Any] | None = None,
    ) -> FeatureSelection:
        """Find the fewest features that predict as well as the best set, by refitting clones.

        Each fold drops the weakest features step by step, which takes `cv + 1` fits per step. It
        needs y and a scikit-learn-style estimator or pipeline, which stays untouched.

        Parameters
        ----------
        groups : mapping or "auto", optional
            Columns that stay or go together, as in `importance`.
        loss : str or callable, optional
            As in `importance`.
        cv : int, splitter, or list of (train, test) positions
            A number gives random folds, which keep clusters whole and are stratified for a
            classifier. A splitter such as `GroupKFold` gets the explainer's clusters as its groups.
        step : float
            The share of the remaining features to drop at each step; always at least one.
        rows : int, optional
            The size of a seeded sample to work on. By default 5,000, or all rows if `cv` is no
            number.
        fit_params : dict, optional
            More arguments for `fit`, the same for every clone.

        Returns
        -------
        FeatureSelection
            `selected` is the smallest set whose loss is within one standard error of the lowest.

        Examples
        --------
        >>> import numpy as np
        >>> from sklearn.linear_model import LinearRegression
        >>> from paribus import Explainer
        >>> X = np.random.default_rng(0).normal(size=(100, 4))
        >>> y = X[:, 0] - X[:, 2]
        >>> Explainer(LinearRegression().fit(X, y), X, y).select_features().selected
        ('x0', 'x2')
        """
        return select_features(
            self._current(),
            groups=groups,
            loss=loss,
            cv=cv,
            step=step,
            rows=rows,
            fit_params=fit_params,
        )
