"""The result of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import one_of, position_of
from paribus.data.types import Array, Floats, Ints, Name
from paribus.plots.data.axis import title_of
from paribus.plots.data.curves import CurveChart
from paribus.plots.data.text import Z95, number
from paribus.results.base import Colour, Output, Result
from paribus.results.effects.effect import Effect, draw
from paribus.results.shap.values import ShapValues
from paribus.results.tables import name_column, objects, one_type

BLEND_WEIGHTS = np.arange(21) / 20

_NOT_PARTS = (
    "{}() compares the parts of one split, as in compare(ex.split(by)), but these are different "
    "models. Use to_frame() for the difference in their losses, and difference() for its reasons."
)


def with_errors(values: Floats, errors: Floats) -> list[str]:
    """A column of a printed table."""
    pairs = zip(values, errors, strict=True)
    return [
        "" if np.isnan(v) else number(v) + f" ± {number(e, 2)}" * bool(e >= 0) for v, e in pairs
    ]


class Blend(NamedTuple):
    weight: float
    """Of the first model, chosen on all rows."""
    loss: float
    gain: float
    gain_error: float
    curve: Floats
    """The loss on all rows at each of `BLEND_WEIGHTS`."""

    @property
    def is_clear(self) -> bool:
        """Whether the gain is more than chance and rounding."""
        return bool(self.gain > np.fmax(2 * self.gain_error, 1e-9 * abs(self.loss)))


class Pair(NamedTuple):
    a: Name
    b: Name
    shap_similarity: float
    error_similarity: float = np.nan
    blend: Blend | None = None
    difference_error: float = np.nan
    """The paired standard error of a's loss less b's."""

    @property
    def higher_loss(self) -> float:
        return np.nan if self.blend is None else float(self.blend.curve[[0, -1]].max())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """Several models of the same rows, side by side.

    Attributes
    ----------
    models : tuple
        Their names.
    features : tuple
        The columns that any of them sees.
    shap : mapping from model to ShapValues
        On the same rows, scale and background, and over all `features`.
    effects : mapping from (feature, model) to Effect
        The partial dependence on those rows, for each model that sees the feature.
    measure : str or None
        The name of the loss; None without y.
    """

    models: tuple[Name, ...]
    features: tuple[Name, ...]
    shap: Mapping[Name, ShapValues]
    effects: Mapping[tuple[Name, Name], Effect]
    measure: str | None
    _pairs: tuple[Pair, ...]

    @property
    def blend(self) -> dict[Name, float] | None:
        """The two models of the most complementary blend, with their weights; None without y."""
        a, b, _, _, blend, _ = self._pairs[0]
        return None if blend is None else {a: blend.weight, b: round(1 - blend.weight, 6)}

    def to_frame(self) -> pd.DataFrame:
        """One line per pair: the largest gain from blending first, or without y the least alike.

        The columns are `model_a`, `model_b` and `shap_similarity` (a correlation). With y there
        are also `error_similarity`, `loss_a`, `loss_b`, `loss_difference` (a less b), `weight_a`,
        `blend_loss` (held out) and `gain` (the lower of the two losses less the blend's). The
        errors `loss_difference_std_error` and `gain_std_error` allow for the shared rows.
        """
        lines, names = [], dict(zip(self.models, one_type(objects(self.models)), strict=True))
        for a, b, shap_similarity, error_similarity, blend, error in self._pairs:
            lines.append(
                {"model_a": names[a], "model_b": names[b], "shap_similarity": shap_similarity}
            )
            if blend is not None:
                lines[-1] |= {
                    "error_similarity": error_similarity,
                    "loss_a": blend.curve[-1],
                    "loss_b": blend.curve[0],
                    "loss_difference": blend.curve[-1] - blend.curve[0],
                    "loss_difference_std_error": error,
                    "weight_a": blend.weight,
                    "blend_loss": blend.loss,
                    "gain": blend.gain,
                    "gain_std_error": blend.gain_error,
                }
        return pd.DataFrame(lines)

    def importance(self, output: Any = None) -> pd.DataFrame:
        """The mean absolute SHAP values: a line per feature, largest first, and a column per model.

        `output` picks one class or target. By default the means of all are added.
        """
        sizes = np.column_stack([each.importance(output).values for each in self.shap.values()])
        features = pd.Index(name_column(self.features[: len(sizes)]), name="feature")
        frame = pd.DataFrame(sizes, features, pd.Index(self.models, tupleize_cols=False))
        return frame.iloc[np.argsort(-sizes.max(axis=1), kind="stable")]

    def difference(self, a: Any = None, b: Any = None) -> ShapValues:
        """The SHAP values of model `a`'s prediction less model `b`'s.

        By default they are the first pair of `to_frame()`.
        """
        if a is None and b is None:
            a, b = self._pairs[0][:2]
        a, b = (self.models[position_of(name, self.models, "model")] for name in (a, b))
        first, second = self.shap[a], self.shap[b]
        return replace(
            first,
            values=first.values - second.values,
            base_values=first.base_values - second.base_values,
            predictions=first.predictions - second.predictions,
            std_error=np.hypot(first.std_error, second.std_error),
            exact=first.exact and second.exact,
            method=second.method if first.exact else first.method,
            units=f"{a} − {b} in {self.units}",
            engine=self.engine,
            _response=None,
        )

    def shifts(self) -> pd.DataFrame:
        """Only for the parts of a split. See `SubgroupComparison.shifts`."""
        raise ValueError(_NOT_PARTS.format("shifts"))

    def gaps(self, reference: Any = None) -> pd.DataFrame:
        """Only for the parts of a split. See `SubgroupComparison.gaps`."""
        raise ValueError(_NOT_PARTS.format("gaps"))

    def plot(
        self,
        ax: Any = None,
        *,
        view: str = "importance",
        output: Output = None,
        color: Colour = None,
    ) -> Any:
        """Draw one view of the comparison.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw. For "effects" it may be an array of axes, and one is returned.
        view : {"importance", "effects", "difference", "blend"}
            "difference" and "blend" show the first pair of `to_frame()`.
        output : name or position, optional
            The class or target.
        color : list of colours, optional
            One for each model.
        """
        from paribus.plots.improving import plot_blend

        a, b, _, _, blend, _ = self._pairs[0]
        k = self._output(output)
        if one_of("view", view, ("importance", "effects", "difference", "blend")) == "effects":
            return self._plot_effects(ax, k, color)
        if view == "difference":
            return self.difference().beeswarm(ax, output=output)
        if view == "importance":
            return self._plot_importance(ax, output, color)
        if blend is None or self.measure is None:
            raise ValueError("A blend needs the true targets. Pass y: Explainer(model, X, y).")
        return plot_blend(ax, (a, b), BLEND_WEIGHTS, blend.curve, blend.loss, self.measure, color)

    @property
    def _shown(self) -> Ints:
        """The positions of the models that are drawn."""
        return np.arange(len(self.models))

    @property
    def _kind(self) -> Name:
        return "model"

    def _plot_importance(self, ax: Any, output: Output, color: Colour) -> Any:
        frame, quantity = self.importance(output), f"mean |SHAP value| ({self.units})"
        options = {"title": f"Importance by {self._kind}", "quantity": quantity, "color": color}
        return self._bars(ax, list(frame.index), frame.to_numpy(), None, **options)

    def _bars(
        self, ax: Any, names: Sequence[Name], values: Floats, errors: Floats | None, **options: Any
    ) -> Any:
        """`values` and `errors` are `(names, models)`."""
        from paribus.plots.core.ranking import draw_grouped

        shown, notes = self._shown, ["Whiskers: 95% interval."] * (errors is not None)
        if len(shown) < len(self.models):
            notes.append(f"The {len(shown)} largest of {len(self.models):,} parts.")
        series = [self.models[i] for i in shown]
        errors = None if errors is None else errors[:, shown]
        return draw_grouped(ax, names, series, values[:, shown], errors, notes=notes, **options)

    def _plot_effects(self, ax: Any, output: int, color: Colour) -> Array:
        from paribus.plots.core.panels import panel_axes

        features = list(dict.fromkeys(feature for feature, _ in self.effects))
        if not features:
            raise ValueError("There are no effects to draw. Name some in compare(features=...).")
        panels = panel_axes(ax, len(features), 3)
        for feature, panel in zip(features, panels, strict=True):
            draw(panel, self._chart(feature, output), color)
        return panels

    def _chart(self, feature: Name, output: int) -> CurveChart:
        """One feature's effect in each model that sees it. A model keeps its colour throughout."""
        models = [self.models[i] for i in self._shown]
        own = {
            name: self.effects[feature, name] for name in models if (feature, name) in self.effects
        }
        axis = next(iter(own.values()))._axis()
        series = [
            replace(effect._series(output, name=name, axis=axis), colour=models.index(name))
            for name, effect in own.items()
        ]
        if self._pairs:  # models share their rows, so bands would overstate the doubt between them
            series = [replace(each, errors=None, missing_error=np.nan) for each in series]
        title, quantity = title_of("Partial dependence", axis), f"mean {self._quantity(output)}"
        return CurveChart(axis, series, title, quantity)

    def _title(self) -> str:
        return f"Comparison of {len(self.models)} models"

    def _heading(self) -> str:
        how = "exact" if all(each.exact for each in self.shap.values()) else "estimated"
        explained = f"SHAP values ({how}) and effects use {self._n_explained:,} rows."
        return "\n".join([super()._heading(), explained, *self._findings()])

    @property
    def _n_explained(self) -> int:
        return len(self.shap[self.models[0]])

    def _findings(self) -> list[str]:
        a, b, _, _, blend, _ = self._pairs[0]
        if blend is None:
            return []
        ranking = self._lowest_loss()
        if not blend.is_clear:
            return [
                *ranking,
                f"No blend clearly beats the better of its two models ({self.measure}).",
            ]
        return [
            *ranking,
            f"Best blend: {blend.weight:.0%} {a} + {1 - blend.weight:.0%} {b}, with a held-out "
            f"{self.measure} of {blend.loss:.4g} against {blend.loss + blend.gain:.4g} alone.",
        ]

    def _lowest_loss(self) -> list[str]:
        """A sentence on the two models of lowest loss."""
        a, b, _, _, blend, error = min(self._pairs, key=attrgetter("higher_loss"))
        if blend is None or np.isnan(error):
            return []
        (lower, best), (higher, second) = sorted(
            [(blend.curve[-1], a), (blend.curve[0], b)], key=itemgetter(0)
        )
        is_clear = higher - lower > max(Z95 * error, 1e-9 * abs(lower))
        return [
            f"The lowest {self.measure} is that of {best}: {lower:.4g}, against {higher:.4g} for "
            f"{second}. The difference {'is beyond' if is_clear else 'could be'} chance."
        ]
