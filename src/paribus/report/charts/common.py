"""What all Vega-Lite charts have in common."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.report.parts import Spec

FONT_SIZE = 12
SERIES = tuple(f"series-{place}" for place in range(6))


def paint(colour: str) -> str:
    """Colours are the style sheet's, so one drawing serves light, dark and print."""
    return f"var(--{colour})"


def by_series(colours: Iterable[str] = SERIES) -> Spec:
    """The colour channel of marks whose field `series` is a position among `colours`."""
    paints = [paint(colour) for colour in colours]
    scale = {"domain": list(range(len(paints))), "range": paints}
    return {"field": "series", "type": "nominal", "scale": scale, "legend": None}


def layer(data: str, mark: Spec, **encoding: Any) -> Spec:
    return {"data": {"name": data}, "mark": mark, "encoding": encoding}


def spots(name: str, data: str, mark: Spec, **encoding: Any) -> Spec:
    """Clear rectangles to point at, which the script finds by the start of their name."""
    clear = {"type": "rect", "fill": "transparent", **mark}
    return {"name": f"spots_{name}", **layer(data, clear, **encoding)}


def whole(layers: list[Spec]) -> Spec:
    """A chart that is given its size when it is drawn. The width includes its labels."""
    axis = {
        "title": None,
        "labelFontSize": FONT_SIZE,
        "labelColor": paint("muted"),
        "domainColor": paint("data"),
        "tickColor": paint("data"),
        "gridColor": paint("grid"),
    }
    return {
        "width": 300,
        "height": 200,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "padding": {"left": 3, "top": 3, "bottom": 3, "right": 10},  # a reader's font may be wider
        "background": None,
        "config": {
            "aria": False,
            "font": "Helvetica, Arial, sans-serif",  # as wide as the font that vl-convert measures
            "view": {"stroke": None},
            "axis": axis,
            "text": {"fontSize": FONT_SIZE, "color": paint("muted")},
        },
        "layer": layers,
    }


def rounded(**arrays: Floats) -> dict[str, list[Any]]:
    """Numbers on one axis, with no more digits than a chart can show. Others become null."""
    together = np.concatenate([np.ravel(each) for each in arrays.values()])
    finite = together[np.isfinite(together)]
    span = max(np.ptp(finite), 1e-10 * np.abs(finite).max()) if finite.size else 0.0
    decimals = 3 - int(np.floor(np.log10(span))) if span else 0
    return {
        name: np.where(np.isfinite(each), np.round(each, decimals), np.array(None)).tolist()
        for name, each in arrays.items()
    }
