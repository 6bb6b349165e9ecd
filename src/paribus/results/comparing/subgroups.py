"""The result of `compare` for the parts of one `split`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import one_of, preview
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.curves import MAX_SERIES
from paribus.plots.data.text import Z95
from paribus.results.base import Colour, Output
from paribus.results.comparing.comparison import Comparison, with_errors
from paribus.results.comparing.gaps import Limited, difference, ratio
from paribus.results.tables import Piece, objects, one_type, stack

_RATES = ("decision_rate", "false_positive_rate", "false_negative_rate")
_GAPS = (
    *("value", "difference", "ratio"),
    *("difference_low", "difference_high", "ratio_low", "ratio_high"),
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SubgroupComparison(Comparison):
    """One model on several parts of its rows, side by side.

    `models` holds the parts' labels. SHAP values are against the background of all rows, and
    effects are on the grid of all rows, each averaged over a sample of its own part.

    Attributes
    ----------
    by : name or None
        The feature, or the name of the labels, that the rows were split by.
    """

    by: Name
    _counts: Ints
    _estimates: Mapping[str, Floats]
    """By column of `to_frame()`, `(2, parts)`: the values and their standard errors."""
    _shifts: Floats
    """`(2, parts, features, k)`, likewise."""
    _limits: Mapping[str, Floats] = field(default_factory=dict)
    """By column, `(2, parts)`: the 95% limits. Without them, they follow from the errors."""
    _correlations: Mapping[str, Floats] = field(default_factory=dict)
    """By column, `(parts, parts)`: between the errors, where parts can share clusters."""

    @property
    def blend(self) -> None:
        """None: the parts have different rows."""
        return None

    def difference(self, a: Any = None, b: Any = None) -> NoReturn:
        """Not for parts, which have different rows. See `shifts`."""
        raise ValueError(
            "difference() compares two models row by row, but the parts of a split have different "
            "rows. Use shifts() for the features that set the parts apart."
        )

    def to_frame(self) -> pd.DataFrame:
        """One line per part: `part`, `rows` and `mean_prediction`, on the response scale.

        With y there are also `observed_mean` and `loss`. For two classes there is the
        `decision_rate` of the explained class, and with y `false_positive_rate` and
        `false_negative_rate`. Each one's standard error follows, as in `loss_std_error`. Of several
        outputs, each has its own means, as in `mean_prediction (a)`.
        """
        values = {name: both[0] for name, both in self._estimates.items()}
        errors = {f"{name}_std_error": both[1] for name, both in self._estimates.items()}
        keys = {"part": one_type(objects(self.models)), "rows": self._counts}
        return pd.DataFrame(keys | values | errors)

    def gaps(self, reference: Any = None) -> pd.DataFrame:
        """How far each figure of `to_frame()` lies from that of a reference part.

        There is a line per part and figure, with the columns `part`, `measure`, `value`,
        `difference` and `ratio`, and the 95% limits `difference_low`, `difference_high`,
        `ratio_low` and `ratio_high`. The limits hold for small parts and for rates of zero too.

        Parameters
        ----------
        reference : label, optional
            The part that the others are held against; by default the one with the most rows.
        """
        place, lines = self._reference(reference), []
        is_reference = np.arange(len(self.models)) == place
        for name, (values, errors) in self._estimates.items():
            own = Limited(values, *self._limits.get(name, values + np.outer([-Z95, Z95], errors)))
            base = Limited(*(each[[place]] for each in own))
            shared = self._correlations[name][place] if self._correlations else np.zeros(1)
            apart, times = difference(own, base, shared), ratio(own, base, shared)
            found = np.array([values, apart.value, times.value, *apart[1:], *times[1:]])
            found[3:, is_reference] = found[[1, 1, 2, 2]][:, is_reference]
            lines.append(found)
        axes = {"part": objects(self.models), "measure": objects(self._estimates)}
        return stack([Piece(axes, dict(zip(_GAPS, np.stack(lines, axis=-1), strict=True)))])

    def shifts(self) -> pd.DataFrame:
        """Each part's signed mean SHAP value by feature: why it scores higher or lower.

        The columns are `part`, `feature`, `output`, `value` and `std_error`. The features that
        differ most between the parts come first. A part's values add up to the mean prediction of
        its explained rows less that of all rows, on the comparison's scale.
        """
        order = self._by_difference()
        values, errors = self._shifts[:, :, order].swapaxes(1, 2)
        axes = {
            "feature": objects(self.features)[order],
            "part": objects(self.models),
            "output": objects(self.outputs),
        }
        table = stack([Piece(axes, {"value": values, "std_error": errors})])
        return table[["part", "feature", "output", "value", "std_error"]]

    def plot(
        self,
        ax: Any = None,
        *,
        view: str = "importance",
        output: Output = None,
        color: Colour = None,
        reference: Any = None,
    ) -> Any:
        """Draw one view of the comparison, for the largest eight parts.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw. For "effects" and "gaps" it may be an array of axes, and one is returned.
        view : {"importance", "effects", "shifts", "rates", "gaps"}
            "rates" shows the decision and error rates, or else the mean prediction and outcome.
        output : name or position, optional
            The class or target.
        color : list of colours, optional
            One for each part.
        reference : label, optional
            For "gaps", as in `gaps`.
        """
        k = self._output(output)
        if one_of("view", view, ("importance", "effects", "shifts", "rates", "gaps")) == "gaps":
            return self._plot_gaps(ax, k, reference, color)
        if view == "effects":
            return self._plot_effects(ax, k, color)
        if view == "importance":
            return self._plot_importance(ax, output, color)
        bounds = (-np.inf, np.inf)
        if view == "shifts":
            order = self._by_difference(slice(k, k + 1))
            values, errors = self._shifts[:, :, order, k].swapaxes(1, 2)
            names, title = [self.features[j] for j in order], f"Shifts by {self._kind}"
            quantity = f"mean SHAP value ({self._quantity(k)})"
        else:
            keys, quantity = self._rate_columns(k), "mean, on the response scale"
            values, errors = np.stack([self._estimates[key] for key in keys], axis=1)
            names, title = [key.replace("_", " ") for key in keys], f"Outcomes by {self._kind}"
            if keys[0] in _RATES:
                quantity, bounds = f"share of rows (positive class: {self.outputs[0]})", (0, 1)
        options = {"title": title, "quantity": quantity, "color": color, "bounds": bounds}
        return self._bars(ax, names, values, errors, **options)

    def _reference(self, label: Any) -> int:
        if label is None:
            return int(self._counts.argmax())
        if label in self.models:  # a label may look like a position
            return self.models.index(label)
        raise ValueError(
            f"reference must be one of the parts {preview(self.models)}, not {label!r}."
        )

    def _plot_gaps(self, ax: Any, output: int, reference: Any, color: Colour) -> Any:
        from paribus.plots.gaps import plot_gaps

        place, measures = self._reference(reference), list(self._estimates)
        shown = [i for i in self._shown if i != place]
        others = {f" ({name})" for name in self.outputs} - {f" ({self.outputs[output]})"}
        kept = [j for j, name in enumerate(measures) if not name.endswith(tuple(others))]
        gaps = self.gaps(reference).iloc[
            np.add.outer(np.multiply(shown, len(measures)), kept).ravel()
        ]
        note = f"Gaps by {self._kind}. Lines are 95% intervals; numbers are ratios."
        if len(shown) + 1 < len(self.models):
            note += f" The {len(shown) + 1} largest of {len(self.models):,} parts."
        return plot_gaps(ax, gaps, [self.models[i] for i in shown], self.models[place], note, color)

    def _by_difference(self, outputs: slice = slice(None)) -> Ints:
        """The features, by how far their shifts differ between parts, which count by their rows."""
        values, shares = self._shifts[0, :, :, outputs], self._counts / self._counts.sum()
        spreads = np.tensordot(shares, abs(values - np.tensordot(shares, values, 1)), 1).sum(axis=1)
        ranked = self.shap[self.models[0]]._n_ranked
        return np.append(
            np.argsort(-spreads[:ranked], kind="stable"), np.arange(ranked, len(spreads))
        )

    def _rate_columns(self, output: int) -> list[str]:
        ending = f" ({self.outputs[output]})" if len(self.outputs) > 1 else ""
        means = [name + ending for name in ("mean_prediction", "observed_mean")]
        wanted = _RATES if _RATES[0] in self._estimates else means
        return [key for key in wanted if key in self._estimates]

    @property
    def _shown(self) -> Ints:
        return heaviest(self._counts, MAX_SERIES)

    def _title(self) -> str:
        return f"Comparison of {len(self.models)} parts" + f" by {self.by}" * (self.by is not None)

    @property
    def _kind(self) -> Name:
        return "part" if self.by is None else self.by

    @property
    def _n_explained(self) -> int:
        return sum(map(len, self.shap.values()))

    def _findings(self) -> list[str]:
        loss = f" The loss is the {self.measure}." * (self.measure is not None)
        return [f"Each figure is on the response scale, ± its standard error.{loss}"]

    def _preview(self) -> pd.DataFrame:
        shown = {name: with_errors(*both) for name, both in self._estimates.items()}
        return self.to_frame()[["part", "rows"]].assign(**shown)
