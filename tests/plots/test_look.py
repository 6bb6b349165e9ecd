"""Plots follow the user's style and colours."""

import numpy as np
import pandas as pd
import pytest
from cycler import cycler
from matplotlib import colormaps, dates, pyplot, rc_context, rcParams, style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from paribus import Explainer
from paribus.plots.core.look import brightness
from tests.results.samples import cost, results, table

MAPS = ["AccumulatedEffect", "Associations", "ShapInteractions"]


def titles(ax):
    return [title for side in ("left", "center", "right") if (title := ax.get_title(side))]


@pytest.mark.parametrize("name", ["ShapValues", "Importance", "Overlay", "Interactions", *MAPS])
def test_all_text_can_be_read_in_a_dark_style_which_stays_as_it_was(name):
    with style.context("dark_background"):
        settings = dict(rcParams)
        ax = results()[name].plot()
        assert dict(rcParams) == settings
    on_cells = [each for each in ax.texts if name in MAPS and each.get_gid() != "notes"]
    texts = [each for each in ax.figure.findobj(Text) if each.get_text() and each not in on_cells]
    assert min(brightness(each.get_color()) for each in texts) > 0.35


def test_every_result_has_one_title_which_set_title_replaces():
    for result in results().values():
        ax = np.ravel(result.plot())[0]
        pyplot.close()
        assert len(titles(ax)) == 1
        ax.set_title("Mine")
        assert titles(ax) == ["Mine"]
        assert ax.title.get_parse_math()


@pytest.mark.parametrize(("setting", "side"), [("left", None), ("center", "left")])
def test_a_title_on_any_side_takes_the_place_of_ours(setting, side):
    with rc_context({"axes.titlelocation": setting}):
        ax = results()["Importance"].plot()
        ax.set_title("Mine", loc=side)
    assert titles(ax) == [ax.get_title("left")] == ["Mine"]


@pytest.mark.parametrize("layout", [None, "tight", "constrained"])
def test_notes_stay_on_the_page_of_the_users_figure(layout):
    ax = results()["IndividualEffect"].plot(Figure((4, 3), layout=layout).add_subplot())
    ax.figure.draw_without_rendering()
    note = ax.texts[-1].get_window_extent()
    assert ax.get_tightbbox().x1 <= ax.figure.bbox.x1
    assert 0 <= note.y0 < note.y1 <= ax.xaxis.label.get_window_extent().y0


def test_the_users_palette_fonts_and_line_width_are_used():
    own = {"axes.prop_cycle": cycler(color=["#111111", "#222222"]), "lines.linewidth": 4}
    with rc_context(own | {"font.size": 20, "axes.titlesize": 7}):
        ax = results()["PartialDependence"].plot()
    keys = ax.get_legend().get_lines()
    assert [to_hex(each.get_color()) for each in keys] == ["#111111", "#222222", "#009e73"]
    assert (ax.lines[0].get_linewidth(), ax.title.get_size()) == (4, 7)
    assert ax.get_xticklabels()[0].get_size() > 16


def test_color_reaches_curves_bars_steps_and_dots():
    found, values = results(), results()["UnusualRows"].shap
    colours = [
        found["BinnedMeans"].plot(color="teal").lines[0].get_color(),
        found["Effects"].plot(color="teal", top=1)[0].lines[0].get_color(),
        found["IndividualEffect"].plot(color=["red", "teal"]).lines[0].get_color(),
        found["Errors"].plot(color="teal").patches[0].get_facecolor(),
        values.bar(color="teal").patches[0].get_facecolor(),
        *(bar.get_facecolor() for bar in values.waterfall(color="teal").patches),
        *values.beeswarm(color="teal").collections[0].get_facecolors(),
        *values.dependence("age", color="teal").collections[0].get_facecolors(),
    ]
    assert {to_hex(colour) for colour in colours} == {to_hex("teal")}


def test_a_feature_that_is_named_like_a_colour_still_colours_the_dots():
    X = pd.DataFrame({"x": np.arange(6.0), "red": list("ab") * 3})
    ax = Explainer(lambda rows: rows.x, X).shap().dependence("x", color_by="red")
    assert ax.get_legend().get_title().get_text() == "red"


@pytest.mark.parametrize("name", MAPS)
def test_maps_take_cmap(name):
    ax = results()[name].plot(cmap=colormaps["magma"])
    assert [*ax.images, *ax.collections][0].get_cmap().name == "magma"


def test_the_users_own_colour_map_is_used_where_it_can_be_read():
    with rc_context({"image.cmap": "Greys"}):
        assert results()["Associations"].plot().images[0].get_cmap().name == "Greys"
        assert results()["AccumulatedEffect"].plot().collections[0].get_cmap().name == "RdBu_r"
        dots = results()["ShapValues"].beeswarm().collections[0].get_facecolors()
    assert np.ptp(dots[:, :3], axis=1).max() == 0
    assert dots[:, :3].max() < 0.9


def test_lines_over_dates_are_all_in_view():
    effect = Explainer(cost, table()).ice("day")
    low, high = effect.plot().get_ylim()
    assert low < effect.individual.min() < effect.individual.max() < high


@pytest.mark.parametrize("option", [{"color": "tael"}, {"color": 3}, {"cmap": "magam"}])
def test_a_bad_colour_names_its_argument(option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} must be"):
        results()["IndividualEffect"].plot(**option)


def test_dates_are_right_whatever_the_users_epoch(monkeypatch):
    def ticks():
        ax = results()["BinnedMeans"].plot(Figure().add_subplot())
        return [label.get_text() for label in ax.get_xticklabels()]

    usual = ticks()
    monkeypatch.setattr(dates, "_epoch", "2000-01-01T00:00:00")
    assert ticks() == usual


def test_rows_of_another_table_are_marked_at_their_own_predictions():
    X = table()
    new = X[:3].assign(income=[25e3, 9e4, np.nan])
    ax = Explainer(cost, X).ice("income", X=new).plot()
    _, on_axis, in_slot, _ = ax.collections
    marks = np.ma.compress_rows(on_axis.get_offsets())

    assert sorted(marks.tolist()) == np.c_[new.income, cost(new)][:2].tolist()
    assert ax.get_xlim()[1] > 9e4
    assert np.ma.compress_rows(in_slot.get_offsets())[:, 1].tolist() == [cost(new).iloc[2]]
    assert ax.get_legend().get_texts()[1].get_text() == "id A-1 (row 1)"
