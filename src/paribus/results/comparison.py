"""The result of `compare`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paribus.data.arguments import one_of, position_of
from paribus.data.types import Array, Floats, Name
from paribus.results.base import Result
from paribus.results.effect import Effect
from paribus.results.shap_values import ShapValues
from paribus.results.tables import objects, one_type

BLEND_WEIGHTS = np.arange(21) / 20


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
        a, b, *_, blend = self._pairs[0]
        return None if blend is None else {a: blend.weight, b: round(1 - blend.weight, 6)}

    def to_frame(self) -> pd.DataFrame:
        """One line per pair: the largest gain from blending first, or without y the least alike.

        The columns are `model_a`, `model_b` and `shap_similarity` (a correlation). With y there
        are also `error_similarity`, `loss_a`, `loss_b`, `weight_a`, `blend_loss` (held out), `gain`
        (the lower of the two models' losses less the blend's) and `gain_std_error`.
        """
        lines, names = [], dict(zip(self.models, one_type(objects(self.models)), strict=True))
        for a, b, shap_similarity, error_similarity, blend in self._pairs:
            lines.append(
                {"model_a": names[a], "model_b": names[b], "shap_similarity": shap_similarity}
            )
            if blend is not None:
                lines[-1] |= {
                    "error_similarity": error_similarity,
                    "loss_a": blend.curve[-1],
                    "loss_b": blend.curve[0],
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
        features = pd.Index(self.features, name="feature", tupleize_cols=False)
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
        )

    def plot(self, ax: Any = None, *, view: str = "importance", output: Any = None) -> Any:
        """Draw one view of the comparison.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw; for "effects" also an array of axes.
        view : {"importance", "effects", "difference", "blend"}
            "difference" and "blend" show the first pair of `to_frame()`.
        output : name or position, optional
            The class or target.

        Returns
        -------
        axes, or for "effects" an array of them.
        """
        from paribus.plots.improving import plot_blend, plot_side_by_side

        a, b, *_, blend = self._pairs[0]
        k = self._output(output)
        if one_of("view", view, ("importance", "effects", "difference", "blend")) == "effects":
            return self._plot_effects(ax, k)
        if view == "difference":
            return self.difference().beeswarm(ax, output=output)
        if view == "importance":
            frame = self.importance(output)
            xlabel = f"mean |SHAP value| ({self.units})"
            return plot_side_by_side(ax, frame.index, self.models, frame.to_numpy(), xlabel)
        if blend is None or self.measure is None:
            raise ValueError("A blend needs the true targets. Pass y: Explainer(model, X, y).")
        return plot_blend(ax, (a, b), BLEND_WEIGHTS, blend.curve, blend.loss, self.measure)

    def _plot_effects(self, ax: Any, k: int) -> Array:
        from paribus.plots.core.panels import panel_axes
        from paribus.plots.effects.means import title_of
        from paribus.plots.improving import plot_models

        features = list(dict.fromkeys(feature for feature, _ in self.effects))
        if not features:
            raise ValueError("There are no effects to draw. Name some in compare(features=...).")
        panels = panel_axes(ax, len(features), 3)
        for feature, panel in zip(features, panels, strict=True):
            own = {m: self.effects[feature, m] for m in self.models if (feature, m) in self.effects}
            first, curves = next(iter(own.values())), {}
            for model, effect in own.items():
                # Two tables may list the same levels in different orders.
                values = pd.Series(effect.values[:, k], effect.grid[0]).reindex(first.grid[0])
                series = replace(effect._series(k, name=model), values=values.to_numpy())
                curves[self.models.index(model)] = replace(series, errors=None)
            title, quantity = title_of("Partial dependence", first._axis()), self._quantity(k)
            plot_models(panel, first._axis(), curves, title, f"mean {quantity}")
        return panels

    def _title(self) -> str:
        return f"Comparison of {len(self.models)} models"

    def _heading(self) -> str:
        shap = self.shap[self.models[0]]
        how = "exact" if all(each.exact for each in self.shap.values()) else "estimated"
        lines = [super()._heading(), f"SHAP values ({how}) and effects use {len(shap):,} rows."]
        a, b, *_, blend = self._pairs[0]
        if blend is not None and blend.is_clear:
            lines.append(
                f"Best blend: {blend.weight:.0%} {a} + {1 - blend.weight:.0%} {b}, with a held-out "
                f"{self.measure} of {blend.loss:.4g} against {blend.loss + blend.gain:.4g} alone."
            )
        elif blend is not None:
            lines.append(f"No blend clearly beats the better of its two models ({self.measure}).")
        return "\n".join(lines)
