"""Values along a feature: lines over the data's density, or dots where it has levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats
from paribus.plots.data.text import Z95
from paribus.report.charts import bands
from paribus.report.charts.common import SERIES, by_series, layer, paint, rounded, spots, whole
from paribus.report.charts.points import END, ChartPoints
from paribus.report.parts import Columns, Drawing, Key, Spec, TextTable
from paribus.report.words import Unit, counted, digits_for

_HEIGHT, _DENSITY_HEIGHT = 190, 18
_LABELS = 44
"""The room for the numbers at the left, so that the axes of a feature's charts line up."""
_SLOT = 30
"""How far right of the axis the missing value is drawn, in pixels."""


class Curve(NamedTuple):
    """A value for each of the chart's `ChartPoints`; NaN where there is none."""

    name: str
    values: Floats
    errors: Floats | None = None


@dataclass(frozen=True)
class Curves:
    points: ChartPoints
    curves: Sequence[Curve]
    quantity: str
    unit: Unit
    is_change: bool = False
    """Whether the values are differences."""
    faint: Floats | None = None
    """`(rows, points)`: single rows' own curves."""
    doubts: Floats | None = None
    """At each point, the share of the rows behind it that are unlike the data."""
    blank: str = "too few rows"
    """What the table says where a curve has no value."""

    def drawing(self) -> Drawing:
        return self._dots() if self.points.places is None else self._lines()

    @property
    def _title(self) -> str:
        return self.unit.title("change in " * self.is_change + self.quantity, self.is_change)

    def _table(self) -> TextTable:
        columns = {}
        for curve in self.curves:
            errors = np.zeros(len(curve.values)) if curve.errors is None else curve.errors
            digits = digits_for(curve.values)
            cells = zip(curve.values, errors, strict=True)
            columns[curve.name] = [self._cell(value, error, digits) for value, error in cells]
        lines = [self.points.texts, *columns.values()]
        header = [self.points.name, *columns]
        if self.points.counts is not None:
            counts = [f"{n:,}" if n else "" for n in self.points.counts]
            lines, header = [*lines, counts], [*header, "Rows"]
        return TextTable(header, list(zip(*lines, strict=True)))

    def _cell(self, value: float, error: float, digits: int) -> str:
        if not np.isfinite(value):
            return self.blank
        text = self.unit.change(value) if self.is_change else self.unit.amount(value, digits)
        return f"{text} ± {Unit().amount(Z95 * self.unit.factor * error, 2)}" if error > 0 else text

    def _values(self) -> dict[str, list[Any]]:
        """The curves end to end, and the faint ones."""
        values = np.concatenate([curve.values for curve in self.curves])
        errors = [
            np.nan * each.values if each.errors is None else each.errors for each in self.curves
        ]
        margins = Z95 * np.concatenate(errors)
        arrays = {"value": values, "low": values - margins, "high": values + margins}
        if self.unit.is_share and not self.is_change:
            arrays |= {"low": arrays["low"].clip(min=0), "high": arrays["high"].clip(max=1)}
        arrays["faint"] = np.empty((0, 0)) if self.faint is None else self.faint
        return rounded(**{name: self.unit.factor * each for name, each in arrays.items()})

    def _series(self) -> list[int]:
        return [place for place, curve in enumerate(self.curves) for _ in curve.values]

    def _keys(self, shape: str) -> list[Key]:
        keys = [Key(shape, SERIES[place], curve.name) for place, curve in enumerate(self.curves)]
        return keys if len(keys) > 1 else []

    def _dots(self) -> Drawing:
        points, values = self.points, self._values()
        del values["faint"]
        layers, step = bands.dot_layers(len(self.curves))
        band = list(range(len(points.texts))) * len(self.curves)
        counts = [0] * len(points.texts) if points.counts is None else points.counts
        return bands.banded(
            bands.wrapped(points.texts),
            [counted(int(count), "row") if count else "" for count in counts],
            layers,
            {"points": {"band": band, "series": self._series(), **values}},
            self._table(),
            step,
            across=self._title,
            up=points.title,
            legend=self._keys("dot"),
        )

    def _lines(self) -> Drawing:
        points, values, legend = self.points, self._values(), self._keys("line")
        assert points.places is not None
        faint, places = values.pop("faint"), np.round(points.places).astype(int).tolist()
        middles = [round((a + b) / 2) for a, b in pairwise(places)]
        edges = [0, *middles, END][: len(places) + 1]
        doubts = np.zeros(len(places)) if self.doubts is None else self.doubts[: len(places)]
        x = [*places, *[None] * points.has_missing] * len(self.curves)
        data: dict[str, Columns] = {
            "points": {"x": x, "series": self._series(), **values},
            "spots": {"x": edges[:-1], "to": edges[1:], "doubt": np.round(doubts, 1).tolist()},
            "faint": {"value": [line[: len(places)] for line in faint]},
            "ticks": {"x": list(points.ticks), "text": list(points.ticks.values())},
            "density": _density(points),
            "slot": {"text": ["missing"] * points.has_missing},
        }
        legend += [Key("faint", SERIES[0], "single rows")] * bool(faint)
        legend += [Key("box", "data", "where the data is")] * bool(data["density"]["x"])
        legend += [Key("tint", "alarm", "unrealistic rows")] * bool(doubts.any())
        up = self._title
        return Drawing(_LINES, data, self._table(), _HEIGHT, points.title, up, legend)


def _density(points: ChartPoints) -> Columns:
    left, right, shares = points.density
    heights = np.ceil(_DENSITY_HEIGHT * shares / shares.max(initial=1e-300))
    columns = {"x": left, "to": right, "top": _HEIGHT - heights}
    return {name: np.round(each[shares > 0]).astype(int).tolist() for name, each in columns.items()}


def _lines_spec() -> Spec:
    ticks = "pluck(data('ticks'), 'x')"
    axis = {
        "values": {"expr": ticks},
        "labelExpr": f"pluck(data('ticks'), 'text')[indexof({ticks}, datum.value)]",
        "labelOverlap": "greedy",
        "labelSeparation": 6,
        "labelFlush": True,
        "labelPadding": 7,
        "grid": False,
        "ticks": False,
    }
    x = {"field": "x", "type": "quantitative", "scale": {"domain": [0, END]}, "axis": axis}

    def up(field: str) -> Spec:
        scale = {"zero": False, "nice": False, "range": [_HEIGHT - _DENSITY_HEIGHT - 6, 6]}
        axis = {"tickCount": 5, "domain": False, "ticks": False, "labelPadding": 5}
        axis["minExtent"] = _LABELS
        return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}

    def only(test: str, marks: Spec) -> Spec:
        return {"transform": [{"filter": test}], **marks}

    to, high, colour = {"field": "to"}, {"field": "high"}, by_series()
    tall, slot = {"y": 0, "y2": "height"}, {"x": {"expr": f"width + {_SLOT} + 5 * datum.series"}}
    doubt = {
        "type": "rect",
        "color": paint("alarm"),
        "opacity": {"expr": "datum.doubt / 4"},
        **tall,
    }
    density = {"type": "rect", "color": paint("data"), "y": {"expr": "datum.top"}, "y2": "height"}
    faint = {"type": "line", "color": paint(SERIES[0]), "strokeWidth": 1, "opacity": 0.22}
    spread_out = [
        {"flatten": ["value"]},
        {"window": [{"op": "row_number", "as": "n"}], "groupby": ["index"]},
        {"calculate": "data('points')[datum.n - 1].x", "as": "x"},
    ]
    on_axis = [
        layer("points", {"type": "area", "opacity": 0.18}, x=x, y=up("low"), y2=high, color=colour),
        layer("points", {"type": "line", "strokeWidth": 2.2}, x=x, y=up("value"), color=colour),
        layer(
            "points", {"type": "circle", "size": 14, "opacity": 1}, x=x, y=up("value"), color=colour
        ),
    ]
    in_slot = [
        layer(
            "points",
            {"type": "rule", "opacity": 0.5, "strokeWidth": 2, **slot},
            y=up("low"),
            y2=high,
            color=colour,
        ),
        layer(
            "points",
            {"type": "circle", "size": 50, "opacity": 1, **slot},
            y=up("value"),
            color=colour,
        ),
    ]
    label = {"type": "text", "x": {"expr": f"width + {_SLOT}"}, "y": _HEIGHT + 7, "baseline": "top"}
    reach = {"x": {"expr": "width + 8"}, "x2": {"expr": f"width + {2 * _SLOT - 8}"}, **tall}
    layers = [
        layer("spots", doubt, x=x, x2=to),
        layer("density", density, x=x, x2=to),
        {
            "transform": spread_out,
            **layer("faint", faint, x=x, y=up("value"), detail={"field": "index"}),
        },
        *(only("isValid(datum.x)", marks) for marks in on_axis),
        *(only("!isValid(datum.x)", marks) for marks in in_slot),
        layer(
            "ticks", {"type": "rule", "color": paint("data"), "y": "height", "y2": _HEIGHT + 5}, x=x
        ),
        layer("slot", label, text={"field": "text"}),
        spots("points", "spots", tall, x=x, x2=to),
        spots("slot", "slot", reach),
    ]
    return whole(layers)


_LINES = _lines_spec()
