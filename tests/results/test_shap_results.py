"""What users do with SHAP results: slice, tabulate, pickle and draw them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import sparse

from paribus import Explainer
from tests.methods.shap.definition import assert_adds_up, mixed_model, mixed_table

X = mixed_table(60)
WEIGHTS = np.arange(60.0) % 4


def two_targets(table):
    return np.column_stack([mixed_model(table), table["age"]])


@pytest.fixture(scope="module")
def explainer():
    y = pd.DataFrame(two_targets(X), columns=["cost", "years"])
    return Explainer(two_targets, X, y, sample_weight=WEIGHTS)


@pytest.fixture(scope="module")
def result(explainer):
    return explainer.shap()


def texts(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.figure.findobj(Text) if text.get_visible()]


def test_slices_keep_every_axis_and_still_add_up(result):
    assert result[3].values.shape == (1, 5, 2)
    assert result[X["member"]].n_rows == X["member"].sum()
    assert result[[7, 2]].to_frame()["row"].unique().tolist() == [7, 2]
    part = result[10:20, :, "years"]
    assert part.outputs == result[..., 1].outputs == ("years",)
    np.testing.assert_array_equal(np.asarray(part), result.values[10:20, :, 1:])
    assert_adds_up(part)


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        ("age", TypeError, "Rows are chosen by"),
        ((slice(None), "age"), TypeError, "Features cannot be left out"),
        ((..., "costs"), ValueError, "no output 'costs'"),
        ([], ValueError, "none of the 60 rows"),
        (slice(70, None), ValueError, "none of the 60 rows"),
    ],
)
def test_a_bad_slice_says_what_is_possible(result, key, error, message):
    with pytest.raises(error, match=message):
        result[key]


def test_importance_is_the_weighted_mean_of_absolute_values(result):
    expected = np.average(np.abs(result.values), axis=0, weights=WEIGHTS)
    np.testing.assert_allclose(result.importance("cost").values, expected[:, 0])
    np.testing.assert_allclose(result.importance().values, expected.sum(axis=1))
    assert result.importance()["noise"] == 0


def test_the_frame_pairs_each_value_with_the_rows_own(result):
    line = result.to_frame().query("row == 4 and feature == 'city' and output == 'cost'")
    assert line[["feature_label", "value"]].values.tolist() == [[X.city[4], result.values[4, 2, 0]]]


def test_results_pickle_and_stay_read_only(explainer, result):
    for each in (result, explainer.shap_interactions(X[:3])):
        copy = pickle.loads(pickle.dumps(each))
        assert repr(copy) == repr(each)
        assert not copy.values.flags.writeable
        pd.testing.assert_frame_equal(copy.to_frame(), each.to_frame())


def test_to_shap_feeds_the_plots_of_the_shap_package(result):
    shap = pytest.importorskip("shap")
    one, both = result[..., "cost"].to_shap(), result.to_shap()

    np.testing.assert_array_equal(one.values, both[:, :, "cost"].values)
    assert one[:, "city"].data.tolist() == X["city"].tolist()
    assert any("city" in text for text in texts(shap.plots.waterfall(one[0], show=False)))


def test_a_waterfall_names_original_values_and_ends_at_the_prediction(result):
    ax = result.waterfall(4, top=2)
    last = ax.patches[-1]

    assert "3 other features" in texts(ax)
    assert last.get_x() + last.get_width() == pytest.approx(result.predictions[4, 0])
    assert {f"age = {X.age[4]}", f"city = {X.city[4]}"} <= set(texts(result[4].plot()))


def test_a_sampled_waterfall_shows_its_intervals(explainer):
    sampled = explainer.shap(X[:1], method="sampling", max_evals=200)
    (bars,) = sampled.waterfall().containers[1].lines[2]
    widths = [np.ptp(segment[:, 0]) for segment in bars.get_segments()]
    np.testing.assert_allclose(sorted(widths), np.sort(3.92 * sampled.std_error[0, :, 0]), 1e-3)


def test_a_beeswarm_names_levels_and_missing_values(result):
    shown = " ".join(texts(result.beeswarm()))
    assert all(word in shown for word in ("Lima", "Oslo", "Pune", "missing", "predicted cost"))


@pytest.mark.parametrize("partner", ["level", "weak"])
def test_dependence_is_coloured_by_the_interacting_feature_not_the_largest(partner):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)), columns=["x", "large", "weak"])
    table["level"] = random.integers(0, 3, 400).astype(str)

    def model(rows):
        return rows.x**3 + 20 * rows.large + rows.x * rows[partner].astype(float)

    result = Explainer(model, table).shap(background=table[:20])
    assert {"large", "weak", "level"} & set(texts(result.dependence("x"))) == {partner}
    assert not {"x", "weak", "level"} & set(texts(result.dependence("large")))


def test_a_group_has_no_dependence_plot(explainer):
    with pytest.raises(ValueError, match="no single value to draw"):
        explainer.shap(groups={"both": ["age", "city"]}).dependence("both")


def test_the_pair_map_leads_with_the_strongest_pair():
    table = np.random.default_rng(0).normal(size=(20, 4))
    pairs = Explainer(lambda rows: 9 * rows[:, 0] + rows[:, 1] * rows[:, 3], table)
    ax = pairs.shap_interactions().plot(top=2)
    assert {label.get_text() for label in ax.get_yticklabels()} == {"x1", "x3"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_odd_columns_are_drawn_with_their_names_as_typed():
    table = pd.DataFrame(
        {
            "$x$": np.r_[np.inf, 1e30, np.arange(28.0)],
            "_empty": np.nan,
            "<b>": [f"level {i}" for i in range(30)],
            7: pd.date_range("2020-01-01", periods=30, tz="Asia/Tokyo"),
        }
    )
    explainer = Explainer(lambda rows: np.tanh(rows["$x$"] / 9) * rows[7].dt.day, table)
    result = explainer.shap(method="sampling", max_evals=100)

    assert {"$x$", "_empty", "<b>", "7"} <= set(texts(result.beeswarm())) & set(texts(result.bar()))
    for feature, colour in zip(table, [*table.columns[1:], "$x$"], strict=True):
        assert f"SHAP values of {feature}" in texts(result.dependence(feature, color_by=colour))
    assert "_empty = missing" in texts(result.waterfall(0))


def test_sparse_rows_stay_sparse_inside_the_result():
    table = sparse.random(20, 4, density=0.4, format="csr", random_state=0)
    result = Explainer(lambda rows: rows @ np.arange(4.0), table).shap()

    assert sparse.issparse(result[:5]._rows.numbers)
    np.testing.assert_array_equal(result.to_frame()["feature_value"], table.toarray().ravel())
    assert "SHAP values of x2" in texts(result.dependence(2))


def shares_of_classes(n_classes, **options):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(40, 3)), 100 - np.arange(40), list("abc"))
    slopes = random.normal(size=(3, n_classes))
    return Explainer(lambda rows: rows.to_numpy() @ slopes, table, **options).shap(table[:9])


def test_a_wide_frame_has_the_index_of_x_and_a_column_per_feature():
    values = shares_of_classes(2)
    wide, one = values[[4, 1]].to_frame(wide=True), values[..., 1].to_frame(wide=True)
    assert (list(wide.index), list(wide)[:3]) == (
        [96, 99],
        [f"a|{values.outputs[0]}", f"a|{values.outputs[1]}", f"b|{values.outputs[0]}"],
    )
    assert list(one) == list("abc")
    np.testing.assert_array_equal(one, values.values[..., 1])
    np.testing.assert_array_equal(wide.iloc[:, 1::2], one.loc[[96, 99]])


def test_an_index_chooses_rows_by_label():
    assert list(shares_of_classes(1)[pd.Index([93, 100])].row_labels) == [93, 100]


@pytest.mark.parametrize(("n_classes", "n_colours"), [(3, 3), (7, 7), (12, 7)])
def test_bars_are_stacked_by_class_and_add_up_to_the_importance(n_classes, n_colours):
    values = shares_of_classes(n_classes)
    ax = values.bar()
    widths = np.array([[bar.get_width() for bar in bars] for bars in ax.containers])
    assert len(widths) == len(ax.get_legend().get_texts()) == n_colours
    np.testing.assert_allclose(widths.sum(axis=0), np.sort(values.importance().values)[::-1])
    assert values.bar(output=1).get_legend() is None
