import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot, rcParams
from matplotlib.collections import LineCollection, PathCollection, QuadMesh
from matplotlib.contour import ContourSet
from numpy.testing import assert_allclose

from paribus import Explainer
from paribus.plots.data.uneven import UnevenScale
from tests.methods.effects.cases import boosted, mixed_score, mixed_table, odd_model, odd_table


@pytest.fixture(scope="module")
def ex():
    X = mixed_table(200)
    return Explainer(mixed_score, X, mixed_score(X))


def _drawn(ax, kind):
    return [each for each in ax.collections if isinstance(each, kind)]


def _legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def _notes(ax):
    return " ".join(text.get_text() for text in ax.texts)


def test_a_curve_is_drawn_over_the_histogram_with_a_slot_for_missing_values(ex):
    effect, (_, given), settings = ex.pdp("x"), pyplot.subplots(), dict(rcParams)
    assert effect.plot(given) is given
    assert_allclose(given.lines[0].get_xydata(), np.c_[effect.grid[0], effect.values])
    assert [each for each in given.collections if each.get_gid() == "histogram"]
    assert given.lines[2].get_ydata() == [effect.missing[0]]
    assert f"missing\nn={200 - effect.counts.sum()}" in _notes(given)
    assert dict(rcParams) == settings


def test_levels_are_dots_with_intervals_and_their_rows(ex):
    effect = ex.pdp("kind")
    ax = effect.plot()
    (dots,), (whiskers,) = ax.lines, _drawn(ax, LineCollection)
    assert not ax.patches
    assert dots.get_linestyle() == "None"
    assert_allclose(dots.get_ydata(), effect.values[:, 0])
    lengths = [np.ptp(each[:, 1]) for each in whiskers.get_segments()]
    assert_allclose(lengths, 3.92 * effect.std_error[:, 0], 1e-4)
    assert ax.get_xticklabels()[0].get_text() == f"a\nn={effect.counts[0]}"


def test_of_a_thousand_levels_the_commonest_are_drawn():
    X = pd.DataFrame({"s": [f"level {i}" for i in range(1_000)] + ["level 999"]})
    ax = Explainer(lambda rows: rows["s"].str.len(), X).m_plot("s").plot()
    assert ax.get_xlabel() == "s (24 of 1,000 levels)"
    assert ax.get_xticklabels()[-1].get_text() == "level 999 (2)"


def test_each_kind_of_pair_gets_its_chart_in_a_grid_of_panels(ex):
    terms = [("x", "near"), ("kind", "near"), "count"]
    effects = ex.pdp(terms, grid=6)
    contours, lines, _ = effects.plot()
    assert _drawn(contours, ContourSet)
    assert (_legend(lines), lines.get_xlabel()) == (list("abcd"), "near")
    assert lines.get_title() == "Partial dependence: kind × near"
    mesh = _drawn(effects["kind", "near"].plot(view="heatmap"), QuadMesh)[0]
    assert_allclose(mesh.get_array(), effects["kind", "near"].values[..., 0].T)
    with pytest.raises(ValueError, match="two numeric features"):
        effects["kind", "near"].plot(view="contours")


def test_combinations_of_levels_without_rows_are_grey():
    X = pd.DataFrame({"a": list("xxy"), "b": list("pqq")})
    ax = Explainer(lambda rows: 1.0 * (rows["a"] == "x"), X).pdp(("a", "b")).plot()
    assert (~_drawn(ax, QuadMesh)[1].get_array().mask).tolist() == [[False, True], [False, False]]


def test_classes_and_groups_are_named():
    ex = Explainer(boosted("multiclass")[0], mixed_table(200))
    effect = ex.pdp("near", grid=3)
    assert _legend(effect.plot()) == ["low", "mid", "top"]
    ax = effect.plot(output="top")
    assert ax.get_ylabel() == "mean probability of top"
    assert_allclose(ax.lines[0].get_ydata(), effect.values[:, 2])
    assert _legend(ex.pdp("near", grid=3, by="kind").plot()) == list("abcd")


def test_ice_draws_a_sample_of_its_curves_with_own_values_and_colours():
    X = pd.DataFrame({"a": np.linspace(0, 1, 200), "b": np.arange(200) % 2})
    effect = Explainer(lambda t: t["a"] + 10 * t["b"], X).ice("a", percentiles=(0, 1))
    ax = effect.plot(lines=30, color_by="b", mean=False)
    (lines,), (dots,) = _drawn(ax, LineCollection), _drawn(ax, PathCollection)
    starts = np.array([segment[0, 1] for segment in lines.get_segments()])
    assert len(starts) == 30
    assert not ax.lines
    assert len({(s, *colour) for s, colour in zip(starts, lines.get_colors(), strict=True)}) == 2
    assert_allclose(dots.get_offsets()[:, 1] - dots.get_offsets()[:, 0], starts, atol=1e-12)


@pytest.mark.parametrize("method", ["pdp", "ice"])
def test_extrapolation_shades_in_proportion(ex, method):
    shares, effect = ex.extrapolation(["x", "near"]), getattr(ex, method)("near")
    tints = [patch.get_facecolor()[3] for patch in effect.plot(extrapolation=shares).patches]
    assert_allclose(tints, shares["near"].values[:, 0] / 2)
    with pytest.raises(ValueError, match="Compute it for that feature"):
        effect.plot(extrapolation=shares["x"])


def test_the_overlay_has_four_curves(ex):
    assert _legend(ex.overlay("x").plot()) == ["observed", "M-plot", "PDP", "ALE + mean"]


def test_dates_get_a_date_axis():
    effect = Explainer(odd_model, odd_table()).pdp("day", grid=4)
    ax = effect.plot()
    assert isinstance(ax.xaxis.get_major_formatter(), dates.ConciseDateFormatter)
    assert_allclose(ax.lines[0].get_xdata(), dates.date2num(effect.grid[0]))


def test_an_outlier_leaves_the_bulk_most_of_the_axis():
    points = np.r_[np.linspace(0, 1, 20), 1e12]
    scale = UnevenScale.if_needed(points)
    assert scale.forward(1.0) > 0.75
    assert_allclose(scale.inverse(scale.forward(points)), points)
    assert UnevenScale.if_needed(points[:-1]) is None


def test_many_effects_draw_the_widest_on_one_range():
    X = np.random.default_rng(0).normal(size=(50, 4))
    first, second = Explainer(lambda t: t @ [0, 1, 9, 3], X).pdp(grid=3).plot(top=2, sharey=True)
    assert (first.get_xlabel(), second.get_xlabel()) == ("x2", "x3")
    assert first.get_ylim() == second.get_ylim()


@pytest.mark.parametrize("method", ["ice", "overlay"])
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_every_odd_column_can_be_drawn_with_its_name_as_typed(method):
    X = odd_table(60)
    _, panels = pyplot.subplots(4, 4, figsize=(20, 14), dpi=30)
    getattr(Explainer(odd_model, X, odd_model(X)), method)().plot(panels)
    panels[0, 0].figure.draw_without_rendering()
    assert all(ax.get_xlabel().startswith(name) for ax, name in zip(panels.flat, X, strict=True))
