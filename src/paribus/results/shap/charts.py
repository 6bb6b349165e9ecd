"""What the charts of SHAP values show."""

import numpy as np

from paribus.data.arguments.checks import position_of, preview
from paribus.data.table.column import Column
from paribus.data.types import Floats, Name
from paribus.plots.data.colouring import Colouring
from paribus.plots.data.ranking import Ranking
from paribus.plots.data.swarms import Scatter, Swarm, SwarmChart, swarm_offsets
from paribus.plots.data.text import label, labels
from paribus.plots.data.waterfall import Step, Waterfall
from paribus.results.shap.contributions import Contributions
from paribus.results.shap.partner import strongest_partner

DRAWN_ROWS = 2_000
_STACKED_OUTPUTS = 7


def waterfall(result: Contributions, row: int, k: int, top: int) -> Waterfall:
    values, errors = result.values[row, :, k], result.std_error[row, :, k]
    order = np.argsort(-np.abs(values[: result._n_ranked]), kind="stable")
    shown, rest = np.split(order, [top + (len(order) == top + 1)])
    parts: list[tuple[Name, str, float, float]] = [
        (result.features[j], text, values[j], errors[j])
        for j, text in zip(shown, result._cell_labels(row, shown), strict=True)
    ]
    if len(rest):
        parts.append((None, f"{len(rest):,} other features", values[rest].sum(), 0.0))
    if result._has_fold:
        parts.append((result.features[-1], "the model of this row's fold", values[-1], errors[-1]))
    base, is_logarithm = float(result.base_values[k]), result._is_logarithm
    starts = base + np.cumsum([0.0, *(part[2] for part in parts[:-1])])
    steps = [Step(*part, start, is_logarithm) for part, start in zip(parts, starts, strict=True)]

    notes, ends, quantity = [], None, ""
    if result._response is not None:
        ends = float(result._response.base[k]), float(result._response.predictions[row, k])
        quantity = result._quantity(k, result._response.units)
        factors = ", and the factor of each step" * is_logarithm
        notes.append(f"In brackets: the {quantity} at both ends{factors}.")
    notes += [] if result.exact else ["Estimated by sampling. Lines: 95% intervals."]
    title = f"Why this prediction: {result._rows.name(row)}"
    scale = result._quantity(k) + ", by conditional SHAP values" * result.conditional
    prediction = float(result.predictions[row, k])
    return Waterfall(steps, base, prediction, title, scale, [*notes, *result.notes], ends, quantity)


def swarms(result: Contributions, k: int, top: int, n_rows: int) -> SwarmChart:
    sample, count = result._rows.sample(n_rows), result._n_ranked
    shown = np.argsort(-result._sizes()[:count, k], kind="stable")[:top]
    rows, values = result._rows.take(sample), result.values[sample[:, None], shown, k].T
    found = []
    for j, own, offsets in zip(shown, values, swarm_offsets(values), strict=True):
        cells = rows.cells(j)
        colouring = None if cells is None else Colouring.of(*cells, few=0)
        found.append(Swarm(result.features[j], result._feature_labels[j], own, offsets, colouring))
    cut = [f"The top {len(shown)} of {count:,} features."] * (len(shown) < count)
    notes = [*cut, *_notes(result, len(sample))]
    return SwarmChart(found, result._title(), _axis_label(result, k), notes)


def stacked(result: Contributions, totals: Ranking) -> dict[str, Floats]:
    """By output, its part of each bar. The outputs with the smallest parts share one colour."""
    sizes = result._sizes()[[result.features.index(name) for name in totals.names]]
    order = np.argsort(-sizes.sum(axis=0), kind="stable")
    shown, rest = np.split(order, [_STACKED_OUTPUTS - (len(order) > _STACKED_OUTPUTS)])
    names = labels(result.outputs, 20)
    parts = {names[k]: sizes[:, k] for k in np.sort(shown)}
    return parts | ({f"{len(rest):,} others": sizes[:, rest].sum(axis=1)} if len(rest) else {})


def scatter(result: Contributions, feature: Name, k: int, color_by: Name) -> Scatter:
    sample, j = result._rows.sample(DRAWN_ROWS), position_of(feature, result.features)
    (column, numbers), notes = _cells(result, j), _notes(result, len(sample))
    if color_by == "auto":
        partner = strongest_partner(result._rows, result.values[:, :, k], j)
        notes += ["Coloured by the feature that interacts most."] * (partner is not None)
    else:
        partner = None if color_by is None else position_of(color_by, result.features)
    colouring = None
    if partner is not None:
        other, other_numbers = _cells(result, partner)
        colouring = Colouring.of(other, other_numbers[sample])
    words = f"{result._title()} of {label(column.name, 120)}", _axis_label(result, k), notes
    return Scatter(column, numbers[sample], result.values[sample, j, k], colouring, *words)


def _cells(result: Contributions, player: int) -> tuple[Column, Floats]:
    cells, name = result._rows.cells(player), result.features[player]
    if cells is not None:
        return cells
    if members := [result._rows.columns[j].name for j in result._rows.groups[player]]:
        raise ValueError(
            f"{name!r} is the group {preview(members)}, which has no single value to draw. "
            "Choose a feature that stands alone, or call shap() without groups."
        )
    raise ValueError(f"{name!r} is no feature, so it has no value to draw. Choose a feature.")


def _notes(result: Contributions, drawn: int) -> list[str]:
    sample = [f"{drawn:,} of {len(result):,} rows."] * (drawn < len(result))
    return [*sample, *["Values are estimated by sampling."] * (not result.exact), *result.notes]


def _axis_label(result: Contributions, k: int) -> str:
    return f"{result._value_name} ({result._quantity(k)})"
