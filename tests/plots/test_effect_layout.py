"""Labels stay whole and apart, also on narrow panels."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from paribus import Explainer

LONG = "years of hormonal contraception"
DAYS = pd.date_range("2020-01-01", periods=90, unit="us")
TABLE = pd.DataFrame(
    {
        LONG: np.linspace(0.04, 1, 90),
        "days": DAYS,
        "weeks": pd.date_range("2020-03-01", periods=90, freq="W"),
        "hours": pd.date_range("2020-03-28", periods=90, freq="h", tz="Europe/Berlin"),
        "open end": DAYS.where(np.arange(90) > 20, pd.Timestamp("9999-12-31")),
        "large": 1.7e9 + np.arange(90),
        "skewed": np.exp(np.arange(90) / 5),
    }
)


def drawn(feature, inches):
    ax = Figure((inches, 3), layout="constrained").add_subplot()
    Explainer(lambda rows: rows[LONG], TABLE).ale(feature).plot(ax)
    ax.figure.draw_without_rendering()
    return ax


@pytest.mark.parametrize("feature", TABLE.columns)
def test_tick_labels_do_not_touch_on_a_narrow_panel(feature):
    boxes = [label.get_window_extent() for label in drawn(feature, 3).get_xticklabels()]
    assert boxes
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize(("inches", "title"), [(6, f"ALE: {LONG}"), (3.6, f"ALE:\n{LONG}")])
def test_a_long_title_is_broken_and_not_cut(inches, title):
    assert drawn(LONG, inches).get_title() == title


def test_no_tick_of_the_values_is_beside_the_histogram():
    ax = drawn(LONG, 5)
    (histogram,) = (each for each in ax.collections if each.get_gid() == "histogram")
    heights = (ax.get_yticks() - ax.get_ylim()[0]) / np.ptp(ax.get_ylim())
    assert heights.min() > histogram.get_paths()[0].vertices[:, 1].max()


def test_panels_of_extrapolation_take_any_output_of_the_model():
    effects = Explainer(lambda rows: rows[LONG], TABLE).extrapolation([LONG], grid=3)
    (ax,) = effects.plot(Figure().add_subplot(), output="prediction")
    assert list(ax.lines[0].get_ydata()) == list(effects[LONG].values[:, 0])
