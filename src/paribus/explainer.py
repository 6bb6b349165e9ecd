"""The front door: it binds a model to its data and hands each question to a method."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast, overload

import numpy as np
from narwhals.dependencies import is_dask_dataframe

from paribus.context.binding import bind, make_runner, make_seed, read_table
from paribus.context.context import Context
from paribus.context.deployment import Deployment
from paribus.context.folds import CrossValidated
from paribus.context.level import warn_if_off_level
from paribus.data.carried import Role
from paribus.data.dataset import Dataset, Table
from paribus.data.options import (
    BINS,
    GRID_POINTS,
    PERCENTILES,
    REPEATS,
    REPORT_CLASSES,
    REPORT_FEATURES,
    AleOptions,
    Background,
    BinnedOptions,
    ByRow,
    Feature,
    Features,
    GridOptions,
    Grouping,
    IceOptions,
    LinkName,
    LossLike,
    PdpOptions,
    Points,
    ReportOptions,
    Rows,
    ScaleOrAuto,
    Seed,
    ShapMethod,
    TableLike,
    WantedEngine,
)
from paribus.data.reading import open_table
from paribus.data.schema import Schema
from paribus.data.targets import is_survival, target_names
from paribus.data.types import Scale
from paribus.data.warning import warn
from paribus.methods.counterfactuals import counterfactuals
from paribus.methods.dependence.associations import associations
from paribus.methods.effects.ale import ale
from paribus.methods.effects.extrapolation import extrapolation
from paribus.methods.effects.ice import ice
from paribus.methods.effects.interactions import interactions
from paribus.methods.effects.m_plot import m_plot
from paribus.methods.effects.overlay import overlay
from paribus.methods.effects.pdp import pdp
from paribus.methods.effects.regions import regions
from paribus.methods.importance.permutation import importance
from paribus.methods.improving.compare import compare as compare_models
from paribus.methods.improving.errors import errors
from paribus.methods.improving.select_features import select_features
from paribus.methods.improving.splitting import split
from paribus.methods.improving.unusual_rows import unusual_rows
from paribus.methods.shap import shap
from paribus.methods.shap.interactions import shap_interactions
from paribus.models.objectives import objective_of
from paribus.report import Report, report
from paribus.results.ale import AccumulatedEffect
from paribus.results.associations import Associations
from paribus.results.binned_means import BinnedMeans
from paribus.results.comparison import Comparison
from paribus.results.counterfactuals import Counterfactuals
from paribus.results.effect import Effect
from paribus.results.effects import Effects
from paribus.results.errors import Errors
from paribus.results.extrapolation import Extrapolation
from paribus.results.feature_selection import FeatureSelection
from paribus.results.importance import Importance
from paribus.results.individual_effect import IndividualEffect
from paribus.results.interactions import Interactions
from paribus.results.overlay import Overlay
from paribus.results.partial_dependence import PartialDependence
from paribus.results.regions import Regions
from paribus.results.shap_interactions import ShapInteractions
from paribus.results.shap_values import ShapValues
from paribus.results.unusual_rows import UnusualRows

if TYPE_CHECKING:
    from distributed import Client
    from sklearn.model_selection import BaseCrossValidator


class Explainer:
    """A fitted model with the table on which to explain it.

    Neither is ever changed. One explainer can serve several threads, and works after a fork.

    Parameters
    ----------
    model : estimator, pipeline, booster or callable
        Fitted. It always receives the container, column order and dtypes of X, except that an
        integer column widens to float for a fractional value that you ask for.
    X : pandas, polars, pyarrow or Dask table, 2-D array, or sparse matrix
        The rows to explain and to average over. Strings, categories and booleans are categorical.
    y : array of shape (n,) or (n, targets), optional
        The true values or class labels, by position. Methods that measure a loss need them.
    sample_weight : array of shape (n,), optional
        Non-negative weights. An integer weight acts as that many copies of a row.
    categorical : names, positions or a mask, optional
        Further columns to treat as labels, such as integer codes.
    feature_names : sequence, optional
        The names to use in calls and results. An array's columns are otherwise x0, x1 and so on.
    name : str, optional
        What to call the model in reports.
    engine : {"auto", "generic", "tree"}
        "auto" reads the model's trees where it can. "tree" raises, with the reason, where not.
    n_jobs : int
        Threads; -1 is one per core. Results do not depend on it. Pass 1 if the model cannot be
        called from several threads at once.
    random_state : int, generator or None
        The seed of all samples and shuffles.
    progress : bool, optional
        By default a bar shows on a terminal or in a notebook once work passes a second.
    client : distributed.Client, optional
        A Dask cluster on which to run, also for a table in memory. A Dask table otherwise uses
        the active client.
    offset : array of shape (n,) or (n, raw scores), or the name of a column of X, optional
        A term on the raw scale that the model was fitted with, such as `base_margin` or
        `init_score`. A named column is no feature, and other tables carry their own. In SHAP values
        it is one more player, last, named "offset".
    exposure : array of shape (n,), or the name of a column of X, optional
        Positive, for a model fitted with the offset log(exposure). Effects and SHAP values explain
        the rate per unit, and losses compare y with the rate times the exposure.
    link : {"log", "logit", "identity"}, optional
        For a model that shows none, such as a function, a network, a calibrator or a transformed
        target. The raw score is then the link of the response. "logit" makes a classifier, unless
        y holds fractions.
    returns : {"response", "raw"}
        "raw" says that the model gives the score before `link`.
    pos_label : class, optional
        The one of two classes that results speak of; by default the second.
    threshold : float, optional
        Decide for that class where its probability is at least this. By default decisions follow
        the model's own cut-off, or else p > 0.5.

    Examples
    --------
    >>> import pandas as pd
    >>> from paribus import Explainer
    >>> X = pd.DataFrame({"age": [20, 35, 50], "noise": [3, 1, 2]})
    >>> ex = Explainer(lambda rows: 2 * rows["age"], X)
    >>> ex.pdp("age").values[:, 0]
    array([ 40.,  70., 100.])
    """

    def __init__(
        self,
        model: object,
        X: TableLike,
        y: ByRow | None = None,
        *,
        sample_weight: ByRow | None = None,
        categorical: Feature | Features | None = None,
        feature_names: Features | None = None,
        name: str | None = None,
        engine: WantedEngine = "auto",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
        progress: bool | None = None,
        client: "Client | None" = None,
        offset: Feature | ByRow | None = None,
        exposure: Feature | ByRow | None = None,
        link: LinkName | None = None,
        returns: Scale = "response",
        pos_label: Hashable | None = None,
        threshold: float | None = None,
    ) -> None:
        runner, seed = make_runner(n_jobs, progress), make_seed(random_state)
        deployment = Deployment(link, returns, pos_label, threshold)
        carrying: dict[Role, Any] = {"offset": offset, "exposure": exposure}
        data: Dataset
        if is_dask_dataframe(X):
            from paribus.cluster import bind_partitioned

            data, chosen, reason, runner = bind_partitioned(
                model,
                X,
                y,
                sample_weight,
                categorical,
                feature_names,
                engine,
                progress,
                client,
                carrying,
                deployment,
                n_jobs,
            )
            n_given = data.n_rows
        else:
            if isinstance(model, CrossValidated):
                carrying["fold"] = model.fold_of_rows(open_table(X).shape[0])
            schema = Schema.of(X, categorical, feature_names, carrying)
            data = read_table(X, y, sample_weight, schema, carrying)
            chosen, reason = bind(model, X, y, data, engine, deployment)
            n_given = data.n_rows
            if "fold" in carrying and (carrying["fold"] < 0).any():
                data = data.take(np.flatnonzero(carrying["fold"] >= 0))
            if client is not None:
                from paribus.cluster import ClusterRunner

                runner = ClusterRunner(client, progress, n_jobs)
        first = model.models[0] if isinstance(model, CrossValidated) else model
        name = name or getattr(first, "__name__", type(first).__name__)
        (target, *others) = target_names(y) or (None,)
        self._context = Context(
            data,
            chosen,
            reason,
            runner,
            seed,
            str(name),
            deployment=deployment,
            target=None if others else target,
            n_given=None if n_given == data.n_rows else n_given,
        )
        warn_if_off_level(self._context)
        if is_survival(y) and not objective_of(chosen.predictor.model).is_survival:
            warn(
                "y holds events and times, but this model is not known to predict survival. "
                "Losses then compare its predictions with the times, negative where censored. Pass "
                "the survival model itself, or a function (y, prediction) as loss."
            )

    @property
    def engine(self) -> Literal["tree", "generic"]:
        """The engine in use: "tree" or "generic"."""
        return self._context.engine.name

    @property
    def engine_reason(self) -> str:
        """Why that engine is in use."""
        return self._context.engine_reason

    def __repr__(self) -> str:
        context = self._context
        shape = f"{context.data.n_rows:,} rows x {len(context.schema.columns):,} features"
        return f"Explainer({context.name}; {shape}; {self.engine} engine)"

    def _current(self) -> Context:
        """The context, once it is sure that the model has not been refitted since."""
        context = self._context
        # Of a plain function nothing can go stale but the answers that were kept.
        if context.memo or not isinstance(context.predictor.model, FunctionType):
            for check in context.engine.checks:
                check()
        return context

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

        It needs y, preferably of rows that the model was not trained on, and costs
        `n_repeats` predictions per row and feature. A feature that the model ignores scores exactly
        0.

        Parameters
        ----------
        groups : mapping or "auto", optional
            `{"name": [columns]}` shuffles those columns together; the others stand alone. "auto"
            groups strongly associated features and one-hot blocks.
        loss : str or callable, optional
            "mse", "rmse", "mae", "mape", "msle", "poisson", "gamma", "tweedie", "log_loss",
            "brier", "error_rate", "concordance", or "own" for the one that the model was trained
            for; a scikit-learn metric, scorer or scorer name; or a function `(y, prediction)` that
            returns one loss, or one per row; of two classes it gets the probability of the one that
            is explained. The default is squared error; log loss for a
            classifier, or the error rate if it has no probabilities; concordance for a survival
            model; and with `exposure` the model's own, else Poisson deviance. Scores are turned
            into losses, so larger always means more important.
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
            `values`, `std_error` and `p_values` are `(p,)`, and `repeats` is `(p, n_repeats)`. The
            standard errors cover the sampling of rows and the shuffles; for a function of your own
            that returns one number, only the shuffles. They do not cover refitting the model.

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

    @overload
    def pdp(self, features: Feature, **options: Unpack[PdpOptions]) -> PartialDependence: ...  # type: ignore[overload-overlap]
    @overload
    def pdp(
        self, features: Features | None = None, **options: Unpack[PdpOptions]
    ) -> Effects[PartialDependence]: ...
    def pdp(
        self,
        features: Feature | Features | None = None,
        *,
        grid: Points = GRID_POINTS,
        percentiles: tuple[float, float] = PERCENTILES,
        by: Feature | None = None,
        background: Background | None = None,
        scale: Scale = "response",
    ) -> Effect | Effects[Any]:
        """Partial dependence: the mean prediction when every row is given the same feature value.

        The generic engine predicts each row once per grid point. Trees need about one pass for all
        features together. Where features are correlated, some of these rows cannot occur: see
        `extrapolation` and `ale`.

        Parameters
        ----------
        features : feature, pair, list of either, or None
            A name or position; a tuple of two for their joint effect; None for all features.
        grid : int, values, or mapping from feature to either
            Evenly spaced points, or all distinct values if there are no more than that. A
            categorical feature gets all levels that have rows; a number mapped to it takes the
            commonest.
        percentiles : pair of floats
            The weighted quantiles at which an evenly spaced grid starts and ends.
        by : feature, optional
            Average within each group of this feature: its levels, its values if at most 8, else its
            quartiles. It becomes the result's second axis.
        background : table or "training", optional
            The rows to average over; X by default. "training" weights the branches of a tree model
            by the training rows that took them, like scikit-learn's `method="recursion"`.
        scale : {"response", "raw"}
            The prediction, or the score before the link.

        Returns
        -------
        PartialDependence, or Effects for a list or None
            `values` has shape `(*grid_shape, k)`.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 1.0], [1.0, 3.0]])
        >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).pdp(0).values[:, 0]
        array([0., 2.])
        """
        return pdp(
            self._current(),
            features,
            grid=grid,
            percentiles=percentiles,
            by=by,
            background=background,
            scale=scale,
        )

    @overload
    def ice(self, features: Feature, **options: Unpack[IceOptions]) -> IndividualEffect: ...  # type: ignore[overload-overlap]
    @overload
    def ice(
        self, features: Features | None = None, **options: Unpack[IceOptions]
    ) -> Effects[IndividualEffect]: ...
    def ice(
        self,
        features: Feature | Features | None = None,
        *,
        grid: Points = GRID_POINTS,
        percentiles: tuple[float, float] = PERCENTILES,
        X: TableLike | None = None,
        rows: Rows | None = None,
        centered: bool = False,
        derivative: bool = False,
        within_support: bool = False,
        scale: Scale = "response",
    ) -> Effect | Effects[Any]:
        """Individual conditional expectation: each row's prediction as one feature varies.

        Curves that are not parallel show an interaction, which their mean, the partial dependence,
        hides. It costs one prediction, and one number of memory, per row, point and output.

        Parameters
        ----------
        features : feature, list of features, or None
            A name or position; None for all features.
        grid, percentiles
            As in `pdp`.
        X : table, optional
            Other rows to draw curves for, on the grid of the Explainer's own. `rows` then chooses
            among them, and the plot marks each row's own value.
        rows : int or positions, optional
            A seeded sample of this size, or these rows of X. All rows by default.
        centered : bool
            Subtract each curve's value at the first grid point.
        derivative : bool
            Give slopes: central differences on the grid, one-sided at its ends; per day for times.
            Categorical features have none, and a call over all features skips them.
        within_support : bool
            Set `individual` to NaN where the changed row is unlike any in X. `values` stays the
            mean of the whole curves.
        scale : {"response", "raw"}
            The prediction, or the score before the link.

        Returns
        -------
        IndividualEffect, or Effects for a list or None
            `individual` has shape `(rows, grid, k)`, and `values` is its weighted mean.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 1.0], [1.0, 3.0]])
        >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).ice(0).individual[..., 0]
        array([[0., 1.],
               [0., 3.]])
        """
        return ice(
            self._current(),
            features,
            grid=grid,
            percentiles=percentiles,
            X=X,
            rows=rows,
            centered=centered,
            derivative=derivative,
            within_support=within_support,
            scale=scale,
        )

    @overload
    def ale(self, features: Feature, **options: Unpack[AleOptions]) -> AccumulatedEffect: ...  # type: ignore[overload-overlap]
    @overload
    def ale(
        self, features: Features | None = None, **options: Unpack[AleOptions]
    ) -> Effects[AccumulatedEffect]: ...
    def ale(
        self,
        features: Feature | Features | None = None,
        *,
        bins: Points = BINS,
        order: Iterable[Any] | None = None,
        total: bool = False,
        scale: Scale = "response",
    ) -> Effect | Effects[Any]:
        """Accumulated local effects: what a feature does, asked only near the rows that exist.

        Each row is moved across its own bin, or to the neighbouring levels. The changes in its
        prediction are averaged per step, added up, and centred on zero. For a pair the result is
        the interaction alone, with both main effects removed.

        Parameters
        ----------
        features : feature, tuple of two, or list of those, optional
            All single features by default.
        bins : int, list of edges, or mapping from feature to either
            A number gives quantile bins; ties leave fewer. Rows outside your own edges, and
            infinite values, are left out. In a mapping, a categorical feature takes the levels to
            keep, or how many of the commonest.
        order : list of levels, or mapping from feature to one, optional
            The order in which levels are walked. By default an ordered category keeps its own, and
            any other is ordered so that neighbours have similar rows.
        total : bool
            Add the mean prediction, and a pair's two main effects, so that values read as
            predictions.
        scale : {"response", "raw"}
            The prediction, or the score before the link.

        Returns
        -------
        AccumulatedEffect, or Effects for a list or for all features
            `values` and `std_error` have shape `(*grid_shape, outputs)`, at the edges or levels.

        Notes
        -----
        For n rows, a numeric feature costs 2n predictions and a categorical one at most 3n. A pair
        costs the product: 4n, 6n or 9n, and always 9n with `total`.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.arange(5.0)[:, None]
        >>> effect = Explainer(lambda X: 10 * X[:, 0], X).ale("x0", bins=2)
        >>> effect.grid[0], effect.values[:, 0]
        (array([0., 2., 4.]), array([-18.,   2.,  22.]))
        """
        return ale(self._current(), features, bins=bins, order=order, total=total, scale=scale)

    @overload
    def m_plot(self, features: Feature, **options: Unpack[BinnedOptions]) -> BinnedMeans: ...  # type: ignore[overload-overlap]
    @overload
    def m_plot(
        self, features: Features | None = None, **options: Unpack[BinnedOptions]
    ) -> Effects[BinnedMeans]: ...
    def m_plot(
        self,
        features: Feature | Features | None = None,
        *,
        bins: Points = BINS,
        scale: Scale = "response",
    ) -> Effect | Effects[Any]:
        """The mean prediction of the rows in each bin of a feature, beside the mean of y if given.

        No row is changed, so it never extrapolates, and costs one prediction per row for all
        features together. It also shows the effects of everything correlated with the feature: see
        `ale`.

        Parameters
        ----------
        features : feature, list of features, or None
            A name or position; None for all features.
        bins : int, edges, or mapping from feature to either
            Bins between quantiles, as in `ale`. A feature with no more values than bins gets one
            for each value, and a categorical one for each level.
        scale : {"response", "raw"}
            The prediction, or the score before the link, which has no observed counterpart.

        Returns
        -------
        BinnedMeans, or Effects for a list or None
            `values` and `observed` have shape `(bins, k)`. `grid` holds each bin's mean of the
            feature.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 1.0], [0.0, 3.0], [1.0, 8.0]])
        >>> Explainer(lambda rows: rows[:, 1], X).m_plot(0).values[:, 0]
        array([2., 8.])
        """
        return m_plot(self._current(), features, bins=bins, scale=scale)

    @overload
    def overlay(self, features: Feature, **options: Unpack[BinnedOptions]) -> Overlay: ...  # type: ignore[overload-overlap]
    @overload
    def overlay(
        self, features: Features | None = None, **options: Unpack[BinnedOptions]
    ) -> Effects[Overlay]: ...
    def overlay(
        self,
        features: Feature | Features | None = None,
        *,
        bins: Points = BINS,
        scale: Scale = "response",
    ) -> Effect | Effects[Any]:
        """Four views of a feature on one chart: the mean of y, the M-plot, the PDP and the ALE.

        Where the first two part, the model misses the data. Where the M-plot leaves the ALE, other
        features are at work. Where the PDP leaves the ALE, it probably rests on unrealistic rows.

        Parameters
        ----------
        features : feature, list of features, or None
            A name or position; None for all features.
        bins : int, edges, or mapping from feature to either
            As in `ale`. The PDP is taken at the same edges.
        scale : {"response", "raw"}
            The prediction, or the score before the link.

        Returns
        -------
        Overlay, or Effects for a list or None
            The parts are in `m_plot`, `pdp` and `ale`; `grid` and `values` are those of the PDP.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.array([[0.0, 1.0], [0.0, 3.0], [1.0, 8.0]])
        >>> both = Explainer(lambda rows: rows[:, 1], X).overlay(0)
        >>> both.m_plot.values[:, 0], both.pdp.values[:, 0]
        (array([2., 8.]), array([4., 4.]))
        """
        return overlay(self._current(), features, bins=bins, scale=scale)

    @overload
    def extrapolation(self, features: Feature, **options: Unpack[GridOptions]) -> Extrapolation: ...  # type: ignore[overload-overlap]
    @overload
    def extrapolation(
        self, features: Features | None = None, **options: Unpack[GridOptions]
    ) -> Effects[Extrapolation]: ...
    def extrapolation(
        self,
        features: Feature | Features | None = None,
        *,
        grid: Points = GRID_POINTS,
        percentiles: tuple[float, float] = PERCENTILES,
    ) -> Effect | Effects[Any]:
        """At each grid point, the share of the PDP's synthetic rows that lie outside the data.

        A synthetic row is outside where similar rows of X do not take that value of the feature.
        The share is near zero for a feature that is independent of the others. It is weighted, and
        taken over a seeded sample of 1,000 rows where X has more. The model is not called.

        Parameters
        ----------
        features : feature, list of features, or None
            A name or position; None for all features.
        grid, percentiles
            As in `pdp`.

        Returns
        -------
        Extrapolation, or Effects for a list or None
            `values` has shape `(grid, 1)`. Pass the result to the `plot` of a PDP or an ICE, as
            `extrapolation=`, to shade it there.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> x, noise = np.random.default_rng(0).random((2, 500))
        >>> ex = Explainer(lambda rows: rows.sum(axis=1), np.c_[x, x + noise / 10])
        >>> bool(ex.extrapolation(0).values.mean() > 0.5)
        True
        """
        return extrapolation(self._current(), features, grid=grid, percentiles=percentiles)

    def associations(self) -> Associations:
        """How strongly each pair of features is associated, from 0 to 1.

        The measure is the square root of the share of one feature's variance that a linear model on
        the other explains, in whichever direction explains more. That is the absolute Pearson
        correlation for two numeric features, the correlation ratio for a numeric and a categorical
        one, and Cramér's V for two categorical ones. Weights count; the model plays no part.

        A missing category is a level of its own. Missing and infinite numbers are left out, pair by
        pair. What more than 50 levels would explain by chance is taken off, and constant columns
        and identifiers are associated with nothing.

        Returns
        -------
        Associations
            A symmetric `(p, p)` matrix. It rests on a seeded sample where X has more than 100,000
            rows or 8 million cells; `n_rows` says how many.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"metres": [1.0, 2.0, 4.0], "feet": [3.28, 6.56, 13.12]})
        >>> round(Explainer(lambda rows: rows["feet"], X).associations()["metres", "feet"], 3)
        1.0
        """
        return associations(self._current())

    def interactions(
        self,
        features: Feature | Features | None = None,
        *,
        rows: Rows | None = None,
        scale: Scale = "response",
    ) -> Interactions:
        """Friedman's H squared: in total, for each feature, and for pairs of features.

        H squared is the share of a variance that separate effects leave unexplained: 0 for an
        additive model. It is built from partial dependence, with the chosen rows as both the
        background and the points, so it can rest on impossible rows when features are correlated.

        Parameters
        ----------
        features : feature or list of features, optional
            All by default. Pairs are taken among the 10 of them that interact most; a pair in the
            list is always measured.
        rows : int or list of positions, optional
            The size of a seeded sample, or the rows themselves. The default is at most 1,000.
        scale : {"response", "raw"}
            A model that is additive before its link still interacts on the response scale.

        Returns
        -------
        Interactions
            `total`, `overall[feature]` and `pairwise[a, b]`, each of shape `(outputs,)`.

        Notes
        -----
        Each feature and each pair costs `rows` predictions for each of its distinct values, so up
        to `rows` squared. For a slow model, pass `rows=200` or name a few features.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> found = Explainer(lambda X: X[:, 0] * X[:, 1] + X[:, 2], X).interactions()
        >>> list(found.pairwise)[0], float(found.overall["x2"][0])
        (('x0', 'x1'), 0.0)
        """
        return interactions(self._current(), features, rows=rows, scale=scale)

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
            from paribus.cluster import lazy_shap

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

    def counterfactuals(
        self,
        X: TableLike | None = None,
        *,
        rows: Rows | None = None,
        target: Hashable | Mapping[Any, Any] = None,
        fixed: Feature | Features = (),
        allowed: Mapping[Any, Any] | None = None,
        max_changes: int = 3,
        n: int = 3,
        within_support: bool = False,
    ) -> Counterfactuals:
        """The nearest changes found that bring each row's prediction to a target.

        Distance is the sum over changed features of |change| / the feature's range in X, or 1 for
        a category; a one-hot block is one feature. New values are within the range of X, among its
        levels, no finer than its decimals and never missing. Undoing any one change of an option
        misses the target. An option describes the model, and promises nothing about the world.

        Parameters
        ----------
        X : table, optional
            The rows to change; by default the Explainer's own.
        rows : int, positions or mask, optional
            A seeded sample of that many of them, or those chosen.
        target : class or (low, high), optional
            A class, or a range of the response with None for an open end. For two classes the
            default is the other decision. Of several outputs, `{output: (low, high)}` names some.
        fixed : feature or list of features
            Those that must not change.
        allowed : mapping, optional
            From a feature to "up", "down", a tuple `(low, high)`, or a list of levels or values.
        max_changes : int
            The most features that one option changes.
        n : int
            The most options for one row. They change different sets of features.
        within_support : bool
            Leave out the options that are unlike any row of X.

        Returns
        -------
        Counterfactuals
            A row that is on target already gets one unchanged option. `unsolved` lists the rows
            for which none was found, which proves no impossibility.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"amount": [500, 1400, 3000], "income": [20, 23, 90]})
        >>> ex = Explainer(lambda rows: rows["amount"] / rows["income"], X)
        >>> ex.counterfactuals(rows=[1], target=(None, 50), fixed="income").to_frame()["text"][0]
        'amount 1,150 in place of 1,400'
        """
        return counterfactuals(
            self._current(),
            X,
            rows=rows,
            target=target,
            fixed=fixed,
            allowed=allowed,
            max_changes=max_changes,
            n=n,
            within_support=within_support,
        )

    def regions(
        self,
        feature: Feature,
        *,
        max_depth: int = 2,
        min_share: float = 0.05,
        grid: Points = 20,
        rows: Rows | None = None,
        output: Hashable = None,
        scale: ScaleOrAuto = "auto",
    ) -> Regions:
        """The subgroups of rows within which a feature acts alike, each with a rule and a curve.

        A small tree on the other features groups the ICE curves, each centred on its own mean. No
        interaction on that scale gives one region. It costs `grid` predictions per row.

        Parameters
        ----------
        feature : name or position
        max_depth : int
            The most conditions in a rule, up to 6.
        min_share : float
            The smallest region, as a share of the rows' weight.
        grid : int or values
            As in `pdp`.
        rows : int, positions or mask, optional
            A seeded sample, or those chosen; by default all, or 20,000 of a Dask table.
        output : name or position, optional
            One class or target; by default the regions serve all.
        scale : {"auto", "response", "raw"}
            "auto" is "raw" where the model has a link, which by itself makes curves differ.

        Returns
        -------
        Regions

        Examples
        --------
        >>> import numpy as np
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"hour": np.arange(240) % 24, "weekend": np.arange(240) % 7 > 4})
        >>> Explainer(lambda rows: rows["hour"] * rows["weekend"], X).regions("hour").rules
        ('weekend = False', 'weekend = True')
        """
        return regions(
            self._current(),
            feature,
            max_depth=max_depth,
            min_share=min_share,
            grid=grid,
            rows=rows,
            output=output,
            scale=scale,
        )

    def split(self, by: Feature | ByRow) -> dict[Any, "Explainer"]:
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

    def _on(self, context: Context) -> "Explainer":
        other = copy(self)
        other._context = context
        return other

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

        A row's score is the distance from its SHAP values to those of the ten most similar rows, in
        standard deviations and allowing for correlation. So an odd combination of ordinary values
        counts, and a feature that the model hardly uses does not.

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

        Each fold drops the weakest features step by step. Three quarters of its training rows fit
        the clones, the rest rank the features, and its test rows only score. One more run on all
        rows names the features. That is `cv + 1` fits per size. It needs y and a scikit-learn-style
        estimator or pipeline, which stays untouched. Sample weights are passed to `fit`. It takes
        at most 1,000 features or groups.

        Parameters
        ----------
        groups : mapping or "auto", optional
            Columns that stay or go together, as in `importance`.
        loss : str or callable, optional
            As in `importance`.
        cv : int, splitter, or list of (train, test) positions
            A number gives random folds, stratified for a classifier. For rows that belong together,
            pass `list(GroupKFold().split(X, y, ids))`.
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

    @overload
    def report(self, path: str | os.PathLike[str], **options: Unpack[ReportOptions]) -> Path: ...
    @overload
    def report(self, path: None = None, **options: Unpack[ReportOptions]) -> Report: ...
    def report(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str | None = None,
        notes: Sequence[str] = (),
        row_numbers: ByRow | None = None,
        max_rows: int | None = None,
        max_features: int = REPORT_FEATURES,
        max_classes: int = REPORT_CLASSES,
        lookup: bool | Rows = False,
        interactive: bool = True,
        by: Feature | ByRow | None = None,
    ) -> Path | Report:
        """Write one web page that explains the model to someone who does not know the methods.

        It holds the fit, importance, every feature's curves, interactions, SHAP values and a few
        example rows, each with a sentence computed from its numbers. Without y it leaves out what
        needs y. The page is one file and works offline. It says how many real rows of X it holds:
        share it as you would them.

        Each part rests on a seeded sample, whose size the page states.

        Parameters
        ----------
        path : str or path, optional
            The file to write. A failure leaves any old file whole. Without a path the page is
            returned, and a notebook shows it.
        title : str, optional
            The page's heading.
        notes : sequence of str
            Remarks to show at the top, as plain text.
        row_numbers : array of int, optional
            The number by which the page names each row of X. By default a row has its index
            label, or else its position.
        max_rows : int, optional
            Let no part but `lookup` use more rows than this. Lower it for a very slow model.
        max_features : int
            How many features get curves, the most important first.
        max_classes : int
            How many classes or targets get charts. Of classes, the likeliest are taken.
        lookup : bool, int, positions or mask
            Embed all rows, a sample or these, so that a reader can find one by its label or number
            and see its values and reasons. The limit is 5,000 rows, and 250,000 cells.
        interactive : bool
            False gives a page without any script, with its charts drawn beforehand.
        by : feature, or one label per row, optional
            Add a comparison of the groups that `split(by)` gives.

        Returns
        -------
        pathlib.Path, or Report without a path
            A `Report` has the page's text in `html`.

        Examples
        --------
        >>> import numpy as np
        >>> from paribus import Explainer
        >>> X = np.random.default_rng(0).normal(size=(100, 2))
        >>> Explainer(lambda rows: rows[:, 0] * rows[:, 1], X).report("model.html").name
        'model.html'
        """
        return report(
            self._current(),
            path,
            title=title,
            notes=notes,
            row_numbers=row_numbers,
            max_rows=max_rows,
            max_features=max_features,
            max_classes=max_classes,
            lookup=lookup,
            interactive=interactive,
            by=by,
        )


def out_of_fold(
    models: Iterable[object] | Mapping[str, Any],
    X: TableLike,
    y: ByRow | None = None,
    folds: Iterable[Any] | None = None,
    **options: Any,
) -> Explainer:
    """An `Explainer` of cross-validated models: each row is predicted by the one that never saw it.

    Positions stay those of X, and rows in no fold are left out. SHAP values explain a row's own
    model against the whole background; their last entry, "fold", holds how far that model's mean
    is from the mean of all. Other tables and `select_features` are refused.

    Parameters
    ----------
    models : list of fitted models, or the result of scikit-learn's `cross_validate`
        That needs `return_estimator=True` and `return_indices=True`, and then no `folds`.
    X, y
        The table of the cross-validation, in memory, and its true values.
    folds : list, optional
        For each model, the positions of its held-out rows, or its `(train, test)` pair.
    **options
        As in `Explainer`.

    Returns
    -------
    Explainer

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import out_of_fold
    >>> X = np.arange(4.0)[:, None]
    >>> models = [lambda rows: rows[:, 0], lambda rows: 10 * rows[:, 0]]
    >>> out_of_fold(models, X, folds=[[0, 1], [2, 3]]).m_plot(0).values[:, 0]
    array([ 0.,  1., 20., 30.])
    """
    if is_dask_dataframe(X):
        raise TypeError("out_of_fold needs X in memory, since folds hold positions of its rows.")
    return Explainer(CrossValidated.of(models, folds), X, y, **options)


def compare(
    explainers: Mapping[Any, Explainer],
    *,
    features: Feature | Features | None = None,
    loss: LossLike | None = None,
    rows: int | None = None,
    scale: ScaleOrAuto = "auto",
    max_evals: int | None = None,
) -> Comparison:
    """Compare two or more models of the same rows, which may see different columns of them.

    It sets importance and effects side by side, explains the difference between any two models,
    and says how alike their SHAP values are. With y it adds how alike their errors are, and each
    pair's best blend. Use rows that no model was trained on.

    Given the parts of one `Explainer.split`, it compares those groups of rows under their one
    model, on the grid and background of all rows. The result is then a `SubgroupComparison`, with
    a line per part in `to_frame()` and with `shifts()`; `rows` is the sample of each part.

    Parameters
    ----------
    explainers : mapping from name to Explainer
        Their rows, y and weights must agree. Columns are matched by name.
    features : feature or list of features, optional
        Whose partial dependence to compute; by default the six most important.
    loss : str or callable, optional
        As in `Explainer.importance`.
    rows : int, optional
        The size of the seeded sample for SHAP values and effects; by default at most 1,000.
        The background is all rows, and losses use up to 100,000.
    scale : {"auto", "response", "raw"}
        Of SHAP values and effects. "auto" is "raw" if all models have the same link. Errors and
        blends are always on the response scale.
    max_evals : int, optional
        As in `Explainer.shap`.

    Returns
    -------
    Comparison
        `to_frame()` has one line per pair of models, the most complementary first.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer, compare
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X[:, 0] + X[:, 1]
    >>> left, right = (lambda rows: 2 * rows[:, 0]), (lambda rows: 2 * rows[:, 1])
    >>> compare({"a": Explainer(left, X, y), "b": Explainer(right, X, y)}).blend
    {'a': 0.5, 'b': 0.5}
    """
    if not isinstance(explainers, Mapping) or not all(
        isinstance(each, Explainer) for each in explainers.values()
    ):
        raise TypeError(
            "compare takes Explainers by name, as in compare({'a': ex_a, 'b': ex_b}), "
            f"not {explainers!r:.80}."
        )
    contexts = {name: explainer._current() for name, explainer in explainers.items()}
    return compare_models(
        contexts, features=features, loss=loss, rows=rows, scale=scale, max_evals=max_evals
    )
