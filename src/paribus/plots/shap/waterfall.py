"""Drawing the steps from the mean prediction, at the top, down to one row's prediction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from paribus.plots.core import style
from paribus.plots.core.look import Look
from paribus.plots.data.text import Z95
from paribus.plots.data.waterfall import Waterfall


def draw_waterfall(ax: Axes | None, chart: Waterfall, color: Any) -> Axes:
    labels = ["mean prediction", *(step.label for step in chart.steps), "this prediction"]
    height = 1.3 + 0.3 * len(labels) + 0.16 * len(chart.notes)
    ax = style.axes_for(ax, 5.4 + style.inches_for(labels), height)
    look = Look.of(ax, color)
    rise, fall = (look.chosen * 2)[:2] or (look.accent, look.main)
    starts, values, errors = np.array([(s.start, s.value, s.error) for s in chart.steps]).T
    ends, reach, joints = starts + values, Z95 * errors, np.arange(len(values) + 1)
    ax.barh(joints[1:], values, 0.62, left=starts, color=[rise if v > 0 else fall for v in values])
    ax.vlines(np.r_[chart.base, ends], joints, joints + 1, color=look.muted, lw=0.7, zorder=0.9)
    if reach.any():
        ax.errorbar(ends, joints[1:], xerr=reach, fmt="none", ecolor=look.ink, elinewidth=1.1)
    ax.plot([chart.base, chart.prediction], [0, len(labels) - 1], "o", color=look.ink, markersize=5)
    texts = [chart.base_text, *(step.text for step in chart.steps), chart.prediction_text]
    rights = np.r_[chart.base, np.maximum(starts, ends + reach), chart.prediction]
    low = min(chart.base, (ends - reach).min())
    span = rights.max() - low or abs(chart.base) or 1.0
    # Each text needs its share of the width to the right of its bar.
    shares = np.minimum(0.03 + 0.017 * np.array([len(text) for text in texts]), 0.6)
    ax.set_xlim(low - 0.04 * span, low + max(span, ((rights - low) / (1 - shares)).max()))
    style.named_rows(ax, range(len(labels)), labels, 5 if np.abs(rights).max() < 1e6 else 3)
    for place, (name, text) in enumerate(zip(ax.get_yticklabels(), texts, strict=True)):
        name.set_fontweight("bold" if place in (0, len(labels) - 1) else "normal")
        style.write(ax, text, rights[place], place, weight=name.get_fontweight())
    return style.finish(ax, chart.title, chart.quantity, notes=chart.notes)
