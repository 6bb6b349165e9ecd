"""SHAP values: each feature's part in each prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Literal

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import flag, is_whole, one_of, position_of, whole_number
from paribus.data.moments import Moments
from paribus.data.types import Name
from paribus.plots.data.swarms import SwarmChart
from paribus.plots.data.waterfall import Waterfall
from paribus.results.base import Axes, Colour, ColourMap, OptionalAxes, Output
from paribus.results.importance import Importance
from paribus.results.shap import charts
from paribus.results.shap.base import wide_names
from paribus.results.shap.contributions import Contributions
from paribus.results.shap.reasons import reasons

_ONE_CLUSTER = (
    "There are no intervals, since these rows are of one cluster or their clusters are not known. "
    "Name a column in the Explainer's clusters=, and keep that column in the explained table."
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ShapValues(Contributions):
    """Each feature's part in each prediction.

    `base_values + values.sum(axis=1)` is `predictions`. `result[:100]` keeps some rows, and
    `result[..., "yes"]` keeps one output.

    Attributes
    ----------
    features : tuple
        The features and groups, in column order. Then comes "offset" if the model has one, and
        for cross-validated models "fold", which rankings and reasons leave out.
    values : ndarray of shape (rows, features, outputs)
        The SHAP values.
    base_values : ndarray of shape (outputs,)
        The mean prediction over the background.
    predictions : ndarray of shape (rows, outputs)
        The model's predictions for the explained rows.
    exact : bool
        False where the values are estimated by sampling.
    std_error : ndarray of shape (rows, features, outputs)
        The standard errors of that sampling; zeros when exact.
    method : str
        How the values were computed, in words.
    conditional : bool
        Whether absent features were drawn given the present ones.
    realism : float or None
        For conditional values, how alike the drawn rows and held-out rows of the background are:
        from 1, where a classifier cannot tell them apart, to 0, where it always can. NaN where the
        background is too small to tell.
    notes : tuple of str
        What to know before trusting the values. Plots and the printed form show them.
    """

    def to_frame(self, *, wide: bool = False) -> pd.DataFrame:
        """The values as a table, with one line per row, feature and output.

        Parameters
        ----------
        wide : bool
            True gives only the values, with the index of X and one column per feature. With several
            outputs, the columns are named "feature|output".

        Returns
        -------
        DataFrame
            The long form has `value` and `std_error`. `feature_value` is the row's own value of a
            numeric feature, and `feature_label` that of a category or time, as text. Conditional
            values add `conditional`, and `row_label` comes last if X had an index of its own.
        """
        if flag("wide", wide):
            index = self._rows.positions if self.row_labels is None else self.row_labels
            cells = self.values.reshape(len(self), -1)
            return pd.DataFrame(cells, index, wide_names(self.features, self.outputs), copy=True)
        own = {name: cells.repeat(len(self.outputs)) for name, cells in self._rows.typed().items()}
        estimates = {"value": self.values.ravel(), "std_error": self.std_error.ravel()}
        last = {"conditional": True} if self.conditional else {}
        return pd.DataFrame(
            self._key_columns("feature") | own | estimates | last | self._label_column()
        )

    def reasons(
        self,
        n: int = 4,
        *,
        direction: Literal["both", "up", "down"] = "both",
        names: Mapping[Any, str] | None = None,
        output: Output = None,
        text: bool = True,
    ) -> pd.DataFrame:
        """Each row's largest contributions, with a sentence for each.

        Parameters
        ----------
        n : int
            The most reasons for a row.
        direction : {"both", "up", "down"}
            "up" keeps only those that raise the prediction, and "down" those that lower it, so
            fewer may come.
        names : mapping from feature to str, optional
            Your wording of features and groups, for the sentences.
        output : name or position, optional
            The class or target. By default each row's predicted class, or else the first output.
        text : bool
            False leaves out the sentences, which is far quicker for millions of rows.

        Returns
        -------
        DataFrame
            `row`, `rank` (from 1), `feature`, `value` (the row's own number), `contribution` and
            `text`. Where they apply, it also has `value_label` (a category or time, as text),
            `std_error` (of sampled values), `output` (the predicted class), `conditional` and
            `row_label`.
        """
        n, direction = whole_number("n", n), one_of("direction", direction, ("both", "up", "down"))
        return reasons(self, n, direction, names, output, flag("text", text))

    def importance(self, output: Output = None) -> Importance:
        """The mean absolute SHAP value of each feature, with the weights of the rows.

        Parameters
        ----------
        output : name or position, optional
            One class or target. By default the means of all outputs are added.

        Returns
        -------
        Importance
            Its standard errors cover the sampling of the explained rows, or of their clusters.
        """
        outputs = range(len(self.outputs)) if output is None else [self._output(output)]
        rows, step = self._rows, max(1, 2**20 // self.values[0].size)

        def moments(part: slice) -> Moments:
            clusters = None if rows.clusters is None else rows.clusters[part]
            return Moments.of(
                np.abs(self.values[part, :, outputs]).sum(axis=2), shares[part], clusters
            )

        shares = rows.shares
        sizes = reduce(add, (moments(slice(at, at + step)) for at in range(0, len(self), step)))
        of = f"{self.units}, summed over outputs" if outputs[1:] else self._quantity(outputs[0])
        columns, ranked = self._rows.columns, slice(self._n_ranked)
        values = sizes.mean[ranked]
        is_one_cluster = rows.clusters is not None and not np.ptp(rows.clusters)
        return Importance(
            features=self.features[ranked],
            values=values,
            std_error=sizes.std_error[ranked],
            repeats=values[:, None],
            baseline=0.0,
            measure=f"mean |{self._value_name}| on the {of}",
            members=tuple(
                tuple(columns[j].name for j in group) for group in self._rows.groups[ranked]
            ),
            notes=(*self.notes, *[_ONE_CLUSTER] * is_one_cluster),
            _errors_cover=f"the sampling of {'rows' if rows.clusters is None else 'clusters'}",
            _name="Conditional " * self.conditional + "SHAP importance",
            **self._provenance(tuple(self.outputs[k] for k in outputs)),
        )

    def to_shap(self) -> Any:
        """The same values as a `shap.Explanation`, for the plots of the shap package.

        As is usual there, a single output has no axis of its own.
        """
        import shap

        last, data = 0 if len(self.outputs) == 1 else slice(None), self._rows.values()
        for player, j in self._rows.single:
            if self._rows.columns[j].is_time:  # its waterfall cannot write times
                data[:, player] = [str(time) for time in data[:, player]]
        return shap.Explanation(
            self.values[..., last].copy(),
            base_values=np.tile(self.base_values, (len(self), 1))[..., last],
            data=data,
            feature_names=[str(name) for name in self.features],
            output_names=None if last == 0 else [str(name) for name in self.outputs],
            error_std=None if self.exact else self.std_error[..., last].copy(),
        )

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        top: int = 12,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw the beeswarm, or the waterfall if there is only one row."""
        if len(self) == 1:
            return self.waterfall(0, ax, output=output, top=top, color=color)
        return self.beeswarm(ax, output=output, top=top, color=color, cmap=cmap)

    def waterfall(
        self,
        row: int = 0,
        ax: OptionalAxes = None,
        *,
        label: Name = None,
        output: Output = None,
        top: int = 10,
        color: Colour = None,
    ) -> Axes:
        """Draw the steps from the mean prediction to one row's prediction.

        On a raw scale both ends also give the probability or amount, and under a log link each
        step gives its factor.

        Parameters
        ----------
        row : int
            A position among the rows of this result.
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        label : optional
            In place of `row`, one of `row_labels`.
        output : name or position, optional
            The class or target. By default the predicted class, or else the first output.
        top : int
            How many features get a bar of their own. The others share one.
        color : colour or pair of colours, optional
            Of the steps up and the steps down.
        """
        from paribus.plots.shap.waterfall import draw_waterfall

        if not is_whole(row):
            raise TypeError(f"row must be a position such as 0, not {row!r:.60}. Or pass label=.")
        if label is not None and row != 0:
            raise ValueError("Pass row or label, not both.")
        row = (
            position_of(row, range(len(self)), "row")
            if label is None
            else self._rows.labels.find(label)
        )
        k = None if output is None else self._output(output)
        return draw_waterfall(ax, self._waterfall(row, k, whole_number("top", top)), color)

    def beeswarm(
        self,
        ax: OptionalAxes = None,
        *,
        output: Output = None,
        top: int = 12,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw one dot per row and feature, coloured by the feature's own value.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        output : name or position, optional
            The class or target; the first by default.
        top : int
            How many of the most important features to show.
        color : colour, optional
            One for all dots.
        cmap : colour map or its name, optional
            From a feature's low values to its high ones.
        """
        from paribus.plots.shap.dots import draw_beeswarm

        chart = self._swarms(self._output(output), whole_number("top", top))
        return draw_beeswarm(ax, chart, color, cmap)

    def bar(
        self, ax: OptionalAxes = None, *, output: Output = None, top: int = 20, color: Colour = None
    ) -> Axes:
        """Draw the mean absolute values, largest first.

        With several classes or targets, each bar is stacked by them, unless `output` picks one.
        """
        from paribus.plots.shap.bars import draw_stacked

        if output is not None or len(self.outputs) == 1:
            return self.importance(output).plot(ax, top=top, color=color)
        ranking = self.importance()._ranking(whole_number("top", top))
        return draw_stacked(ax, ranking, charts.stacked(self, ranking), color)

    def dependence(
        self,
        feature: Name,
        ax: OptionalAxes = None,
        *,
        color_by: Name = "auto",
        output: Output = None,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Axes:
        """Draw a feature's SHAP values against its own values.

        Parameters
        ----------
        feature : name or position
            A single feature: a group has no value to draw against.
        color_by : feature, "auto" or None
            The feature that colours the dots. "auto" takes the one that best explains their
            vertical scatter, which is the strongest interaction, or none if there is no scatter.
        ax, output, color, cmap
            As in `beeswarm`. `color` may also list a colour for each level of `color_by`.
        """
        from paribus.plots.shap.dots import draw_dependence

        if color is not None and color_by == "auto":
            color_by = None
        chart = charts.scatter(self, feature, self._output(output), color_by)
        return draw_dependence(ax, chart, color, cmap)

    def _waterfall(self, row: int, output: int | None, top: int) -> Waterfall:
        if output is None:
            output = int(self.predictions[row].argmax()) if self._are_classes else 0
        return charts.waterfall(self, row, output, top)

    def _swarms(self, output: int, top: int, rows: int = charts.DRAWN_ROWS) -> SwarmChart:
        return charts.swarms(self, output, top, rows)

    def _preview(self) -> pd.DataFrame:
        if len(self) == 1:
            frame = self.to_frame().drop(
                columns=["feature_label", "conditional", "row_label"], errors="ignore"
            )
            own = self._rows.values().repeat(len(self.outputs))
            frame["feature_value"] = pd.Series(own, dtype=own.dtype)
            frame = frame.sort_values("value", key=abs, ascending=False, kind="stable")
            return frame.drop(columns=["row", *["std_error"] * self.exact])
        frame = self.importance().to_frame()[["feature", "importance"]]
        return frame.rename(columns={"importance": "mean absolute value"})
