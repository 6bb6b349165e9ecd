"""Charts with a horizontal band for each named thing: bars, dots, waterfalls and swarms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats, Ints, Name
from paribus.plots.data.swarms import swarm_offsets
from paribus.plots.data.text import Z95, labels, width
from paribus.report.charts.common import (
    FONT_SIZE,
    SERIES,
    by_series,
    layer,
    paint,
    rounded,
    spots,
    whole,
)
from paribus.report.parts import Columns, Drawing, Key, Spec, TextTable
from paribus.report.words import Unit, full

LABEL_WIDTH = 22
"""Of a line, in letters. A name that is cut in a chart is whole in its table."""
RAISES, LOWERS = SERIES[1], SERIES[0]
_SHADES = (LOWERS, "data", RAISES, SERIES[2])
_LINE, _TWO_LINES = 22, 34


def _across(field: str, zero: bool = False) -> Spec:
    axis = {"tickCount": 4, "labelOverlap": True, "labelSeparation": 6, "labelFlush": True}
    scale = {"zero": zero, "nice": False, "padding": 0 if zero else 6}
    return {"field": field, "type": "quantitative", "scale": scale, "axis": axis}


_BAND = {"field": "band", "type": "ordinal"}
_TO = {"field": "to"}


def wrapped(names: Sequence[Any]) -> list[list[str]]:
    """Distinct labels, of which a long one takes two lines."""
    return [_halves(text) for text in labels(names, 2 * LABEL_WIDTH - 2)]


def _halves(text: str) -> list[str]:
    if width(text) <= LABEL_WIDTH:
        return [text]
    splits = [[text[:cut], text[cut:]] for cut in range(1, len(text))]
    fitting = [each for each in splits if max(map(width, each)) <= LABEL_WIDTH + 2]
    between_words = [each for each in fitting if each[0][-1] in " _"]
    lines = min(between_words or splits, key=lambda each: max(map(width, each)))
    return [line.strip() for line in lines]


def banded(
    names: Sequence[Sequence[str]],
    notes: Sequence[str | Sequence[str]],
    layers: list[Spec],
    data: dict[str, Columns],
    table: TextTable,
    step: int = _LINE,
    **titles: Any,
) -> Drawing:
    """The frame of these charts: lines of a label left of each band, and a note right of it."""
    step = max(step, _TWO_LINES if any(len(lines) > 1 for lines in names) else _LINE)
    # The writer's machine may lack the font with which to measure Japanese, so room is kept.
    letters = max((width(line) for lines in names for line in lines), default=0)
    own = "data('bands')[datum.value].label"
    axis = {
        "labelExpr": own,
        "labelOffset": {"expr": f"{-FONT_SIZE * 0.6} * (length({own}) - 1)"},
        "labelColor": paint("ink"),
        "labelLimit": 0,
        "labelPadding": 6,
        "minExtent": 25 * -(-letters // 4),
        "ticks": False,
        "domain": False,
    }
    band = {"field": "index", "type": "ordinal", "axis": axis, "scale": {"padding": 0}}
    rise = {"expr": f"isArray(datum.note) ? {-FONT_SIZE * 0.6} * (length(datum.note) - 1) : 0"}
    note = {"type": "text", "align": "left", "x": {"expr": "width + 8"}, "dy": rise}
    frame = [
        layer("bands", note, y=band, text={"field": "note"}),
        spots("bands", "bands", {"x": 0, "x2": "width"}, y=band),
    ]
    spec = whole([*layers, *frame])
    bands = {"bands": {"label": names, "note": notes}}
    return Drawing(spec, data | bands, table, step * len(names), **titles)


def bars(
    names: Sequence[Sequence[Any]],
    values: Floats,
    errors: Floats | None,
    header: tuple[str, str],
    unit: Unit,
) -> Drawing:
    """A bar from zero for each name or pair of names, with its 95% interval."""
    margins = Z95 * (np.full(len(values), np.nan) if errors is None else errors)
    texts = [unit.amount(value) for value in values]
    lines = [[" and ".join(map(full, pair)), text] for pair, text in zip(names, texts, strict=True)]
    if has_margins := bool((margins > 0).any()):
        for line, margin in zip(lines, margins, strict=True):
            line.append(f"± {unit.size(margin)}" if np.isfinite(margin) else "")
    scaled, margins = unit.factor * values, unit.factor * margins
    ends = rounded(x=scaled, low=scaled - margins, to=scaled + margins)
    bar = {"type": "bar", "color": paint(SERIES[0]), "height": 14}
    layers = [
        layer("bars", bar, x=_across("x", zero=True), y=_BAND),
        layer(
            "bars", {"type": "rule", "color": paint("ink")}, x=_across("low", True), x2=_TO, y=_BAND
        ),
    ]
    return banded(
        _pair_labels(names) if len(names[0]) == 2 else wrapped([name for (name,) in names]),
        texts,
        layers,
        {"bars": {"band": list(range(len(names))), **ends}},
        TextTable([*header, "Margin of error"][: 2 + has_margins], lines),
        across=unit.title(header[1]),
        legend=[Key("faint", "ink", "margin of error")] * has_margins,
    )


def _pair_labels(pairs: Sequence[Sequence[Any]]) -> list[list[str]]:
    short = labels([name for pair in pairs for name in pair], LABEL_WIDTH)
    return [[first, f"& {second}"] for first, second in zip(short[::2], short[1::2], strict=True)]


def dot_layers(count: int) -> tuple[list[Spec], int]:
    """Dots with intervals for `count` series, and the height of a band that holds them."""
    offset = {"expr": f"(datum.series - {(count - 1) / 2}) * 7"}
    common = {"y": _BAND, "color": by_series()}
    rule = {"type": "rule", "strokeWidth": 2, "opacity": 0.5, "yOffset": offset}
    dot = {"type": "circle", "size": 55, "opacity": 1, "yOffset": offset}
    layers = [
        layer("points", rule, x=_across("low"), x2={"field": "high"}, **common),
        layer("points", dot, x=_across("value"), **common),
    ]
    return layers, 17 + 7 * count


def waterfall(
    names: Sequence[Sequence[str]],
    notes: Sequence[Sequence[str]],
    path: Floats,
    table: TextTable,
    across: str,
) -> Drawing:
    """A dot at each end of `path`, and between them a bar for each of its steps."""
    places, count = rounded(path=path)["path"], len(path) - 1
    steps = {
        "band": list(range(1, count + 1)),
        "x": places[:-1],
        "to": places[1:],
        "series": (np.diff(path) > 0).astype(int).tolist(),
    }
    bar = {"type": "bar", "height": 16, "strokeWidth": 1}
    guide = {"type": "rule", "color": paint("muted"), "strokeDash": [2, 3]}
    dot = {"type": "circle", "size": 90, "opacity": 1, "color": paint("ink")}
    colour = by_series([LOWERS, RAISES])
    layers = [
        layer("ends", guide, x=_across("x")),
        layer("steps", bar, x=_across("x"), x2=_TO, y=_BAND, fill=colour, stroke=colour),
        layer("ends", dot, x=_across("x"), y=_BAND),
    ]
    ends = {"band": [0, count + 1], "x": [places[0], places[-1]]}
    legend = [Key("box", RAISES, "raises it"), Key("box", LOWERS, "lowers it")]
    data: dict[str, Columns] = {"steps": steps, "ends": ends}
    return banded(names, notes, layers, data, table, across=across, legend=legend)


class Dots(NamedTuple):
    """One feature's contributions to some rows."""

    name: Name
    values: Floats
    size: float
    shades: Ints
    """Places in `_SHADES`."""
    ends: tuple[str, ...]
    """The labels that have the first and the third shade."""


def swarms(each: Sequence[Dots], across: str, unit: Unit) -> Drawing:
    """A dot for each row and feature. Sorting each feature's dots cuts the ties between them."""
    values = np.array([dots.values for dots in each])
    order, offsets = values.argsort(axis=1, kind="stable"), swarm_offsets(values)

    def ordered(per_dot: Any) -> Any:
        return np.take_along_axis(np.asarray(per_dot), order, 1).ravel()

    data: Columns = {
        "band": np.arange(len(each)).repeat(values.shape[1]).tolist(),
        **rounded(x=unit.factor * ordered(values)),
        "offset": np.round(11 * ordered(offsets)).astype(int).tolist(),
        "series": ordered([dots.shades for dots in each]).tolist(),
    }
    named = [(band, dots.ends) for band, dots in enumerate(each) if dots.ends]
    ends: Columns = {
        "band": [band for band, _ in named for _ in range(2)],
        "series": [0, 2] * len(named),
        "text": [text for _, both in named for text in labels(both, 14)],
    }
    dot = {"type": "circle", "size": 14, "opacity": 0.75, "yOffset": {"expr": "datum.offset"}}
    side = {"x": {"expr": "datum.series ? width : 0"}, "dy": -10}
    word = {"type": "text", "align": {"expr": "datum.series ? 'right' : 'left'"}, **side}
    layers = [
        layer("dots", dot, x=_across("x"), y=_BAND, color=by_series(_SHADES)),
        layer("ends", word, y=_BAND, text={"field": "text"}, color=by_series(_SHADES)),
    ]
    lines = [
        [
            full(dots.name),
            unit.size(dots.size),
            *map(unit.change, (dots.values.min(), dots.values.max())),
            " → ".join(dots.ends) or _way(dots),
        ]
        for dots in each
    ]
    meanings = ("low value", "middling", "high value", "another label, or missing")
    return banded(
        wrapped([dots.name for dots in each]),
        [""] * len(each),
        layers,
        {"dots": data, "ends": ends},
        TextTable(
            ("Feature", "Average size", "Lowest", "Highest", "From lowering to raising"), lines
        ),
        step=36 if named else 30,
        across=unit.title(across, is_change=True),
        legend=[Key("dot", _SHADES[i], meanings[i]) for i in sorted(set(data["series"]))],
    )


def _way(dots: Dots) -> str:
    """What the colours show, for a reader who cannot see them."""
    low, high = (dots.values[dots.shades == shade] for shade in (0, 2))
    if not len(low) or not len(high) or low.mean() == high.mean():
        return ""
    return "low → high" if low.mean() < high.mean() else "high → low"
