"""The result of `drift`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from paribus.data.arguments.checks import one_of, preview, whole_number
from paribus.data.types import Array, Bools, Floats, Ints, Name
from paribus.plots.data.text import Z95, number, signed
from paribus.results.base import Colour, ColourMap, Output, Result
from paribus.results.comparing.comparison import with_errors
from paribus.results.tables import name_column, objects, one_type

REFERENCE = "reference"
_SENTENCES = 6


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Drift(Result):
    """New rows, period by period, against the explainer's own.

    Attributes
    ----------
    by : name or None
        The name of the labels that made the periods.
    features : tuple
        The features and groups, in column order.
    measure : str or None
        The name of the loss; None without y.
    notes : tuple of str
        What to know before trusting the errors.
    """

    by: Name
    features: tuple[Name, ...]
    measure: str | None
    notes: tuple[str, ...]
    _periods: tuple[str, ...]
    _counts: Ints
    """`(1 + periods,)`; the reference is first."""
    _figures: Mapping[str, Floats]
    """By column of `periods()`, `(2, 1 + periods)`: the values and their standard errors."""
    _psi: Floats
    """`(periods, features)`."""
    _shifts: Floats
    """`(2, periods, features, k)`."""
    _rises: Floats
    """`(2, periods)`: the change in `_parts_measure`, which allows for reweighted classes."""
    _parts: Floats
    """`(2, periods, features)`. Both are NaN where y is not known."""
    _parts_measure: str | None

    @property
    def culprits(self) -> dict[str, Name]:
        """For each period in which one feature is to blame for a rise in the loss, that feature."""
        leads = {i: self._lead(i) for i in np.flatnonzero(self._has_risen).tolist()}
        return {self._periods[i]: self.features[j] for i, j in leads.items() if j is not None}

    def periods(self) -> pd.DataFrame:
        """One line per period, after one for the explainer's own rows, `"reference"`.

        The columns are `period`, `rows` and `mean_prediction`, and with y `observed_mean`, `loss`
        and `loss_change`. Each one's standard error follows, as in `loss_std_error`. Of several
        outputs, each has its own means, as in `mean_prediction (a)`.
        """
        values = {name: both[0] for name, both in self._figures.items()}
        errors = {f"{name}_std_error": both[1] for name, both in self._figures.items()}
        keys = {"period": [REFERENCE, *self._periods], "rows": self._counts}
        return pd.DataFrame(keys | values | errors)

    def to_frame(self) -> pd.DataFrame:
        """One line per period and feature, with each period's likeliest cause first.

        `psi` says how far the feature's distribution moved, and `shift` how far its mean SHAP value
        did. With y, `loss_change` is the part of the period's change in loss that comes through
        the feature; the parts need not add up. The last two have a `_std_error`. Of several
        outputs, `output` names the one whose shift is largest.
        """
        order = np.array([self._order(i) for i in range(len(self._periods))])
        cells = np.arange(len(order)).repeat(order.shape[1]), order.ravel()
        table = {
            "period": objects(self._periods)[cells[0]],
            "feature": name_column(self.features)[cells[1]],
        }
        table["psi"], outputs = self._psi[cells], np.abs(self._shifts[0][cells]).argmax(axis=-1)
        if len(self.outputs) > 1:
            table["output"] = one_type(objects(self.outputs)).take(outputs)
        table["shift"], table["shift_std_error"] = self._shifts[:, *cells, outputs]
        if self.measure is not None:
            table["loss_change"], table["loss_change_std_error"] = self._parts[:, *cells]
        return pd.DataFrame(table)

    def plot(
        self,
        ax: Any = None,
        *,
        view: str | None = None,
        top: int = 12,
        output: Output = None,
        color: Colour = None,
        cmap: ColourMap = None,
    ) -> Array:
        """Draw a timeline of the loss or the mean prediction, over a map of features by period.

        It returns both axes.

        Parameters
        ----------
        ax : matplotlib axes, or two of them, optional
            Where to draw; a new figure by default.
        view : {"loss_change", "shift", "psi"}, optional
            What the map shows; by default the first, or without y the second.
        top : int
            How many features to show, of those that changed most.
        output : name or position, optional
            The class or target of the mean prediction and the shifts.
        color, cmap : optional
            The colour of the timeline, and the colour map.
        """
        from paribus.plots.drift import Cells, Timeline, plot_drift

        k, judged = self._output(output), self._judged
        views = ("loss_change", "shift", "psi") if judged.any() else ("shift", "psi")
        key = "mean_prediction" + f" ({self.outputs[k]})" * (len(self.outputs) > 1)
        timeline = Timeline(self._periods, self._figures[key], "mean prediction")
        cells = Cells(self.features, self._psi, "stability index (PSI)")
        if (view := one_of("view", view or views[0], views)) == "shift":
            quantity = f"change in mean SHAP value ({self._quantity(k)})"
            cells = Cells(self.features, self._shifts[0, ..., k], quantity)
        elif view == "loss_change":
            # A part that points against its period's change only says that the feature is innocent.
            parts = np.where(self._parts[0] * self._rises[0, :, None] < 0, 0, self._parts[0])
            timeline = Timeline(self._periods, self._figures["loss"], str(self.measure))
            cells = Cells(self.features, parts, "part of the change in loss", self.culprits)
        return plot_drift(ax, self._title(), timeline, cells, whole_number("top", top), color, cmap)

    def _beyond_chance(self, n_tests: int) -> Floats:
        """By period, in standard errors: Student's t, with Bonferroni's correction."""
        return np.asarray(stdtrit(self._counts[1:] - 1, 1 - 0.025 / n_tests))

    @property
    def _judged(self) -> Bools:
        return np.asarray(~np.isnan(self._rises[1]))

    @property
    def _has_risen(self) -> Bools:
        if self.measure is None:
            return self._judged
        is_shifted = self._parts_measure != self.measure
        changes = np.array([self._figures["loss_change"][:, 1:], *[self._rises] * is_shifted])
        least = self._beyond_chance(len(self._periods)) * changes[:, 1]
        rounding = 1e-9 * abs(self._figures["loss"][0, 0])
        return np.asarray((changes[:, 0] > least + rounding).any(axis=0))

    def _order(self, period: int) -> Ints:
        sizes = np.abs(self._shifts[0, period]).max(axis=-1)
        if self._has_risen[period]:
            sizes = self._parts[0, period]
        return np.argsort(-sizes, kind="stable")

    def _lead(self, period: int) -> int | None:
        """The feature whose part is largest, if that is beyond chance and over half of the rise."""
        first, rise = int(self._order(period)[0]), self._rises[0, period]
        part, error = self._parts[:, period, first]
        return first if part > Z95 * error and part > rise / 2 > 0 else None

    def _verdict(self, period: int) -> str:
        before, after = self._figures["loss"][0, [0, period + 1]]
        rise = f"{self.measure} rose from {number(before)} to {number(after)}"
        if after <= before:
            rise = f"{self._parts_measure} rose"
        cause = "No single feature is to blame: y or the mix of rows has changed."
        if (j := self._lead(period)) is not None:
            cause = f"The feature {self.features[j]} is to blame for most of that."
        return f"{self._periods[period]}: the {rise}. {cause}"

    def _largest_shift(self, periods: Ints) -> str:
        values, errors = self._shifts[:, periods]
        least = self._beyond_chance(values.size)[periods, None, None] * errors
        sizes = np.abs(values) * (np.abs(values) > least)
        if np.isnan(errors).all():
            return "There are too few rows or clusters to tell a shift from chance."
        if not sizes.any():
            where = " there" * (len(periods) < len(self._periods))
            return f"No feature has shifted the predictions beyond chance{where}."
        i, j, k = map(int, np.unravel_index(sizes.argmax(), sizes.shape))
        return (
            f"The largest shift is that of {self.features[j]} in {self._periods[periods[i]]}: "
            f"{signed(values[i, j, k])} in the {self._quantity(k)}."
        )

    def _findings(self) -> list[str]:
        is_judged, risen, culprits = self._judged, np.flatnonzero(self._has_risen), self.culprits
        is_blamed = [self._periods[i] in culprits for i in risen]
        worst = risen[np.lexsort((self._rises[0, risen], is_blamed))[-_SENTENCES:]]
        lines = [self._verdict(i) for i in np.sort(worst)]
        if (rest := len(risen) - len(lines)) > 0:
            lines.append(f"The loss also rose in {rest} more period{'s' * (rest > 1)}.")
        if is_judged.any() and not lines:
            lines.append(f"The {self.measure} has not risen beyond chance.")
        if not is_judged.all():
            unjudged = np.flatnonzero(~is_judged)
            if self.measure is not None:
                names = preview([self._periods[i] for i in unjudged], 3)
                lines.append(f"The loss or its standard error is not known for {names}.")
            lines.append(self._largest_shift(unjudged))
        if self._parts_measure != self.measure:
            lines.append(f"The features' parts are those of the {self._parts_measure}.")
        return lines

    def _title(self) -> str:
        return "Drift" + f" by {self.by}" * (self.by is not None)

    def _heading(self) -> str:
        facts = f"{self.n_rows:,} new row{'s' * (self.n_rows != 1)}; {self.engine} engine"
        return "\n".join([f"{self._title()} ({facts})", *self._findings(), *self.notes])

    def _preview(self) -> pd.DataFrame:
        shown = {name: with_errors(*both) for name, both in self._figures.items()}
        return self.periods()[["period", "rows"]].assign(**shown)

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._preview().to_string(index=False, max_rows=32)}"
