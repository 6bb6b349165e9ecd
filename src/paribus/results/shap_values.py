"""SHAP values: each feature's part in each prediction."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from paribus.data.arguments import is_whole, position_of, preview, whole_number
from paribus.data.column import Column
from paribus.data.types import Floats, Ints, Name
from paribus.results.base import Output, also_named
from paribus.results.importance import Importance
from paribus.results.shap_base import Attribution
from paribus.results.shap_partner import strongest_partner

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_ROWS = 2_000


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ShapValues(Attribution):
    """Each feature's part in each prediction.

    `base_values + values.sum(axis=1)` is `predictions`. `result[:100]` keeps some rows, and
    `result[..., "yes"]` keeps one output.

    Attributes
    ----------
    features : tuple
        The features and groups, in column order.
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
    """

    std_error: Floats

    def to_frame(self) -> pd.DataFrame:
        """One line per row, feature and output, with `value` and `std_error`.

        `feature_value` is the row's own value of a numeric feature. If there are categories or
        times, `feature_label` holds theirs, as text.
        """
        own = {name: cells.repeat(len(self.outputs)) for name, cells in self._rows.typed().items()}
        estimates = {"value": self.values.ravel(), "std_error": self.std_error.ravel()}
        return pd.DataFrame(self._key_columns("feature") | own | estimates)

    def importance(self, output: Output = None) -> Importance:
        """The mean absolute SHAP value of each feature, with the weights of the rows.

        Parameters
        ----------
        output : name or position, optional
            One class or target. By default the means of all outputs are added.

        Returns
        -------
        Importance
            Its standard errors cover the sampling of the explained rows.
        """
        outputs = range(len(self.outputs)) if output is None else [self._output(output)]
        shares, count = self._rows.shares, int(np.count_nonzero(self._rows.shares))
        values = self._sizes()[:, outputs].sum(axis=1)
        scatter, step = np.zeros(len(values)), max(1, 2**20 // self.values[0].size)
        for start in range(0, len(self), step):
            sizes = np.abs(self.values[start : start + step, :, outputs]).sum(axis=2)
            scatter += shares[start : start + step] ** 2 @ (sizes - values) ** 2
        of = f"{self.units}, summed over outputs" if outputs[1:] else self._quantity(outputs[0])
        columns = self._rows.columns
        return Importance(
            features=self.features,
            values=values,
            std_error=np.sqrt(scatter * (count / (count - 1) if count > 1 else np.nan)),
            repeats=values[:, None],
            baseline=0.0,
            measure=f"mean |SHAP value| on the {of}",
            members=tuple(tuple(columns[j].name for j in group) for group in self._rows.groups),
            _name="SHAP importance",
            **self._provenance(tuple(self.outputs[k] for k in outputs)),
        )

    def to_shap(self) -> Any:
        """The same values as a `shap.Explanation`, for the plots of the shap package.

        As is usual there, a single output has no axis of its own.
        """
        import shap

        last, data = 0 if len(self.outputs) == 1 else slice(None), self._rows.values()
        for player, (j, *others) in enumerate(self._rows.groups):
            if self._rows.columns[j].is_time and not others:  # its waterfall cannot write times
                data[:, player] = [str(time) for time in data[:, player]]
        return shap.Explanation(
            self.values[..., last].copy(),
            base_values=np.tile(self.base_values, (len(self), 1))[..., last],
            data=data,
            feature_names=[str(name) for name in self.features],
            output_names=None if last == 0 else [str(name) for name in self.outputs],
            error_std=None if self.exact else self.std_error[..., last].copy(),
        )

    @also_named(max_features="top")
    def plot(self, ax: "Axes | None" = None, *, output: Output = None, top: int = 12) -> "Axes":
        """Draw the beeswarm, or the waterfall if there is only one row."""
        draw = self.waterfall if len(self) == 1 else self.beeswarm
        return draw(ax=ax, output=output, top=top)

    @also_named(max_features="top")
    def waterfall(
        self, row: int = 0, ax: "Axes | None" = None, *, output: Output = None, top: int = 10
    ) -> "Axes":
        """Draw the steps from the mean prediction to one row's prediction.

        Parameters
        ----------
        row : int
            A position among the rows of this result.
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        output : name or position, optional
            The class or target; the first by default.
        top : int
            How many features get a bar of their own. The others share one.
        """
        from paribus.plots.shap.waterfall import Step, draw_waterfall

        if not is_whole(row):
            raise TypeError(f"row must be a position such as 0, not {row!r:.60}.")
        row, k = position_of(row, range(len(self)), "row"), self._output(output)
        values, errors = self.values[row, :, k], self.std_error[row, :, k]
        order = np.argsort(-np.abs(values), kind="stable")
        count = whole_number("top", top)
        shown, rest = np.split(order, [count + (len(order) == count + 1)])
        steps = [
            Step(self.features[j], self._rows.members(row, j), values[j], errors[j]) for j in shown
        ]
        if len(rest):
            steps.append(Step(f"{len(rest):,} other features", [], values[rest].sum(), 0.0))
        title = f"Why this prediction: row {self._rows.positions[row]:,}"
        base, prediction = self.base_values[k], self.predictions[row, k]
        return draw_waterfall(ax, steps, base, prediction, title, self._quantity(k), self.exact)

    @also_named(max_features="top")
    def beeswarm(self, ax: "Axes | None" = None, *, output: Output = None, top: int = 12) -> "Axes":
        """Draw one dot per row and feature, coloured by the feature's own value.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        output : name or position, optional
            The class or target; the first by default.
        top : int
            How many of the most important features to show.
        """
        from paribus.plots.shap.beeswarm import Swarm, draw_beeswarm

        k, sample = self._output(output), self._rows.sample(_DRAWN_ROWS)
        order = np.argsort(-self._sizes()[:, k], kind="stable")
        shown, rows = order[: whole_number("top", top)], self._rows.take(sample)
        swarms = [Swarm(self.features[j], self.values[sample, j, k], rows.cells(j)) for j in shown]
        notes = self._notes(len(sample))
        if len(shown) < len(order):
            notes.insert(0, f"The top {len(shown)} of {len(order):,} features.")
        return draw_beeswarm(ax, swarms, self._axis_label(k), " ".join(notes))

    @also_named(max_features="top")
    def bar(self, ax: "Axes | None" = None, *, output: Output = None, top: int = 20) -> "Axes":
        """Draw `importance(output)`: the mean absolute values, largest first."""
        return self.importance(output).plot(ax, max_features=top)

    @also_named(color="color_by")
    def dependence(
        self,
        feature: Name,
        ax: "Axes | None" = None,
        *,
        color_by: Name = "auto",
        output: Output = None,
    ) -> "Axes":
        """Draw a feature's SHAP values against its own values.

        Parameters
        ----------
        feature : name or position
            A single feature: a group has no value to draw against.
        ax : matplotlib axes, optional
            Where to draw; new axes by default.
        color_by : feature, "auto" or None
            The feature that colours the dots. "auto" takes the one that best explains their
            vertical scatter, which is the strongest interaction, or none if there is no scatter.
        output : name or position, optional
            The class or target; the first by default.
        """
        from paribus.plots.shap.dependence import draw_dependence

        k, sample = self._output(output), self._rows.sample(_DRAWN_ROWS)
        j, notes = position_of(feature, self.features), self._notes(len(sample))
        column, numbers = self._cells(j)
        if color_by == "auto":
            partner = strongest_partner(self._rows, self.values[:, :, k], j)
            notes += ["Coloured by the feature that interacts most."] * (partner is not None)
        else:
            partner = None if color_by is None else position_of(color_by, self.features)
        colours = None
        if partner is not None:
            other, other_numbers = self._cells(partner)
            colours = other, other_numbers[sample]
        own, values = (column, numbers[sample]), self.values[sample, j, k]
        return draw_dependence(ax, own, values, colours, self._axis_label(k), " ".join(notes))

    def _cells(self, player: int) -> tuple[Column, Floats]:
        cells = self._rows.cells(player)
        if cells is None:
            members = [self._rows.columns[j].name for j in self._rows.groups[player]]
            raise ValueError(
                f"{self.features[player]!r} is the group {preview(members)}, which has no single "
                "value to draw. Choose a feature that stands alone, or call shap() without groups."
            )
        return cells

    def _notes(self, drawn: int) -> list[str]:
        notes = [f"{drawn:,} of {len(self):,} rows."] if drawn < len(self) else []
        return notes if self.exact else [*notes, "Values are estimated by sampling."]

    def _axis_label(self, output: int) -> str:
        return f"SHAP value ({self._quantity(output)})"

    def _selected(self, rows: Ints, outputs: Ints) -> dict[str, Any]:
        return super()._selected(rows, outputs) | {"std_error": self.std_error[rows][..., outputs]}

    def _title(self) -> str:
        return "SHAP values"

    def _preview(self) -> pd.DataFrame:
        if len(self) == 1:
            frame = self.to_frame().drop(columns="feature_label", errors="ignore")
            own = self._rows.values().repeat(len(self.outputs))
            frame["feature_value"] = pd.Series(own, dtype=own.dtype)
            frame = frame.sort_values("value", key=abs, ascending=False, kind="stable")
            return frame.drop(columns=["row", *["std_error"] * self.exact])
        frame = self.importance().to_frame()[["feature", "importance"]]
        return frame.rename(columns={"importance": "mean absolute value"})
