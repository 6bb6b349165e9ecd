"""What one feature, or a pair, does to the prediction."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Unpack, overload

from paribus.data.arguments.options import (
    BINS,
    GRID_POINTS,
    PERCENTILES,
    AleOptions,
    Background,
    BinnedOptions,
    Feature,
    Features,
    GridOptions,
    IceOptions,
    PdpOptions,
    Points,
    Rows,
    ScaleOrAuto,
    TableLike,
)
from paribus.data.types import Scale
from paribus.explainer.bound import Bound
from paribus.methods.dependence.associations import associations
from paribus.methods.effects.ale import ale
from paribus.methods.effects.extrapolation import extrapolation
from paribus.methods.effects.ice import ice
from paribus.methods.effects.interactions import interactions
from paribus.methods.effects.m_plot import m_plot
from paribus.methods.effects.monotonicity import monotonicity
from paribus.methods.effects.overlay import overlay
from paribus.methods.effects.pdp import pdp
from paribus.methods.effects.regions import regions
from paribus.results.associations import Associations
from paribus.results.effects.ale import AccumulatedEffect
from paribus.results.effects.binned_means import BinnedMeans
from paribus.results.effects.collection import Effects
from paribus.results.effects.effect import Effect
from paribus.results.effects.extrapolation import Extrapolation
from paribus.results.effects.individual_effect import IndividualEffect
from paribus.results.effects.interactions import Interactions
from paribus.results.effects.monotonicity import Monotonicity
from paribus.results.effects.overlay import Overlay
from paribus.results.effects.partial_dependence import PartialDependence
from paribus.results.effects.regions import Regions


class EffectQuestions(Bound):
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
            The number of even points, or the points themselves. Timestamps step by whole weeks,
            days or parts of a day. A categorical feature gets all levels that have rows, unless a
            mapping gives it a number of the commonest.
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
        features, grid, percentiles, scale
            As in `pdp`, but without pairs.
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
        the interaction alone, with both main effects removed. A feature costs two or three
        predictions per row, and a pair up to nine.

        Parameters
        ----------
        features, scale
            As in `pdp`.
        bins : int, list of edges, or mapping from feature to either
            A number gives quantile bins, or whole steps of time. Rows outside your own edges are
            left out. In a mapping, a categorical feature takes the levels to keep, or how many of
            the commonest.
        order : list of levels, or mapping from feature to one, optional
            The order in which levels are walked. By default an ordered category keeps its own, and
            any other is ordered so that neighbours have similar rows.
        total : bool
            Add the level of the predictions, and a pair's two main effects, so that values read
            as predictions.

        Returns
        -------
        AccumulatedEffect, or Effects for a list or for all features
            `values` and `std_error` have shape `(*grid_shape, outputs)`, at the edges or levels.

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
        features, scale
            As in `pdp`, but without pairs. The raw scale has no observed mean.
        bins : int, edges, or mapping from feature to either
            Bins between quantiles, as in `ale`. A feature with no more values than bins gets one
            for each value, and a categorical one for each level.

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
        features, bins, scale
            As in `m_plot`. The PDP is taken at the edges of the ALE.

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
        features, grid, percentiles
            As in `pdp`, but without pairs.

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

        The measure is the absolute Pearson correlation for two numeric features, the correlation
        ratio for a numeric and a categorical one, and Cramér's V for two categorical ones. Weights
        count, and the model plays no part.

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
            The cost grows with its square, so pass 200 for a slow model.
        scale : {"response", "raw"}
            A model that is additive before its link still interacts on the response scale.

        Returns
        -------
        Interactions
            `total`, `overall[feature]` and `pairwise[a, b]`, each of shape `(outputs,)`.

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

    def monotonicity(
        self, expected: Mapping[Any, str], *, rows: Rows | None = None, output: Hashable = None
    ) -> Monotonicity:
        """Check that the prediction never moves the wrong way as a feature grows.

        Each row is moved over the feature's whole range in X, with its other features held as they
        are. Tree models are tried at every split, and other models on a grid of about 250 values.

        Parameters
        ----------
        expected : mapping from feature to {"up", "down"}
            The way in which the prediction should move as each feature grows. A feature must hold
            numbers, dates or an ordered category.
        rows : int, positions or mask, optional
            The size of a seeded sample, or the rows to check. By default all rows are checked.
        output : name or position, optional
            The class or target to check. A model with several needs it.

        Returns
        -------
        Monotonicity
            `holds` is the verdict, and `to_frame()` gives the worst move of each feature.

        Examples
        --------
        >>> import pandas as pd
        >>> from paribus import Explainer
        >>> X = pd.DataFrame({"income": [1, 2, 3], "debt": [0, 1, 2]})
        >>> ex = Explainer(lambda rows: rows["income"] * rows["debt"], X)
        >>> ex.monotonicity({"income": "up"}).holds, ex.monotonicity({"debt": "down"}).holds
        (True, False)
        """
        return monotonicity(self._current(), expected, rows=rows, output=output)
