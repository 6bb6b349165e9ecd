"""What the charts of ALE and of interactions draw."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection, QuadMesh
from numpy.testing import assert_allclose, assert_array_equal

from paribus import Explainer
from tests.methods.effects.ale.tables import additive, mixed_table, odd_table, tangled


def meshes(ax):
    return [each for each in ax.collections if isinstance(each, QuadMesh)]


def test_curve_passes_through_the_values_of_the_chosen_output():
    effect = Explainer(lambda t: np.c_[additive(t), tangled(t)], mixed_table()).ale("a")

    curve = max(effect.plot(output=1).lines, key=lambda line: len(line.get_xdata()))

    assert_allclose(curve.get_xydata(), np.c_[effect.grid[0], effect.values[:, 1]])


def test_spread_is_a_wedge_in_each_bin():
    effect = Explainer(tangled, mixed_table()).ale("a", bins=5)

    drawn = [each for each in effect.plot(spread=True).collections if type(each) is PolyCollection]

    wedges = max(drawn, key=lambda each: len(each.get_paths())).get_paths()
    heights = [path.vertices[2, 1] - path.vertices[1, 1] for path in wedges]
    assert_allclose(heights, 2 * effect.local_spread[:, 0])


def test_map_has_true_edges_a_centred_scale_and_grey_empty_cells():
    effect = Explainer(tangled, mixed_table()).ale(("a", "b"), bins=6)

    colours, grey = meshes(effect.plot())

    assert_allclose(colours.get_coordinates()[0, :, 0], effect.grid[0])
    assert_allclose(colours.get_coordinates()[:, 0, 1], effect.grid[1])
    assert colours.norm(0) == 0.5
    assert_array_equal(~grey.get_array().mask.T, effect.counts == 0)


def test_map_of_an_additive_model_is_blank_and_not_a_picture_of_rounding():
    effect = Explainer(additive, mixed_table()).ale(("a", "b"), bins=6)

    assert not meshes(effect.plot())[0].get_array().any()


def test_reliability_views_show_counts_and_local_errors():
    effect = Explainer(tangled, mixed_table()).ale(("a", "b"), bins=3)

    def colours(**options):
        return meshes(effect.plot(**options))[0].get_array().T.filled(np.nan)

    assert_allclose(colours(view="counts"), effect.counts)
    assert_allclose(colours(view="std_error"), effect.local_std_error[..., 0])
    assert_allclose(colours(spread=True), effect.local_spread[..., 0])
    with pytest.raises(ValueError, match="view must be"):
        effect.plot(view="errors")


def test_interaction_with_a_two_valued_number_does_not_vanish_from_the_map():
    effect = Explainer(lambda t: t.x * t.two, odd_table()).ale(("x", "two"))

    assert np.ptp(meshes(effect.plot())[0].get_array()) > 1


@pytest.mark.filterwarnings("ignore:No row")
@pytest.mark.parametrize("options", [{"spread": True}, {}])
def test_odd_columns_can_be_drawn(options):
    terms = ["nothing", "constant", "id", ("id", "day"), ("constant", "x"), ("x", "no label")]
    effects = Explainer(lambda t: t.x * t.two, odd_table()).ale(terms, bins=4)

    panels = effects.plot(**options)

    panels[0].figure.draw_without_rendering()
    assert [ax.get_title()[:3] for ax in panels] == ["ALE"] * len(terms)


def test_interaction_bars_are_ranked_and_names_stay_text():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["c", "$a$", "<b>"])
    found = Explainer(lambda t: t["$a$"] * t["<b>"] + t.c, X).interactions()

    ax = found.plot(top=2, measure="size")

    labels = ax.get_yticklabels()
    assert labels[2].get_text() == "$a$ × <b>"
    assert not labels[2].get_parse_math()
    assert len(ax.patches) == 4
    assert ax.patches[2].get_width() == found.pairwise_size["$a$", "<b>"][0]
