import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from xgboost import XGBRegressor

from paribus import Explainer
from paribus.methods.axes.conditions import Slots


def table(n=1_000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-1, 1, (n, 4)), columns=["x", "a", "b", "noise"])
    return X.assign(
        kind=random.choice(list("pqrst"), n),
        holed=np.where(random.random(n) < 0.2, np.nan, random.integers(0, 10, n)),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 60, n), "D"),
    )


PLANTED = {
    "a threshold": lambda t: t["a"] > 0.3,
    "a small group": lambda t: t["a"] > 0.86,
    "a set of levels": lambda t: t["kind"].isin(["q", "t"]),
    "missing values": lambda t: t["holed"].isna(),
    "low or missing": lambda t: ~(t["holed"] > 2),
    "a date": lambda t: t["day"] > "2020-02-01",
    "a band": lambda t: np.digitize(t["a"], [-0.4, 0.5]) ** 2,
    "nested": lambda t: (t["kind"] == "p") * (3 + 2 * (t["b"] > 0)),
    "a faint second effect": lambda t: (t["a"] > 0) * (30 + (t["b"] > 0)),
    "opposite corners": lambda t: (1 + 1e-3 * (t["a"] > 0)) * np.sign(t["a"] * t["b"]),
}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", PLANTED)
def test_planted_subgroups_are_recovered_exactly(name, seed):
    X, slope = table(seed=seed), PLANTED[name]

    found = Explainer(lambda t: t["x"] * slope(t) + np.sin(5 * t["noise"]), X).regions("x")

    slopes = np.asarray(slope(X), float)
    assert sorted(map(bytes, found.masks)) == sorted(bytes(slopes == s) for s in set(slopes))
    assert found.explained > 0.85
    for mask, effect in zip(found.masks, found.effects, strict=True):
        assert_allclose(
            np.diff(effect.values[:, 0]), slopes[mask][0] * np.diff(effect.grid[0]), atol=1e-9
        )


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("a set of levels", {"kind in {q, t}", "kind in {p, r, s}"}),
        ("missing values", {"holed is missing", "holed is not missing"}),
        ("low or missing", {"holed ≤ 2 or missing", "holed > 2"}),
        ("a date", {"day ≤ 2020-02-01", "day > 2020-02-01"}),
        ("a band", {"a ≤ -0.4", "-0.4 < a ≤ 0.5", "a > 0.5"}),
        ("nested", {"kind in {q, r, s, t}", "kind = p and b ≤ 0", "kind = p and b > 0"}),
    ],
)
def test_rules_say_what_was_planted(name, rules):
    assert set(Explainer(lambda t: t["x"] * PLANTED[name](t), table()).regions("x").rules) == rules


@pytest.mark.parametrize("engine", ["tree", "generic"])
def test_no_interaction_on_that_scale_gives_one_region(engine):
    X = table(400).iloc[:, :4]
    y = X["x"] + 3 * X["a"] + X["b"] ** 2
    stumps = XGBRegressor(n_estimators=40, max_depth=1, n_jobs=1).fit(X, 1000 + y)
    logits = HistGradientBoostingClassifier(max_iter=25, max_depth=1, learning_rate=1).fit(X, y > 0)

    for model in (stumps, logits):
        found = Explainer(model, X, engine=engine).regions("x")
        assert (found.rules, found.split_features, found.explained) == (("all rows",), (), 0)
        assert found.masks.all()
    assert "a" in Explainer(logits, X, engine=engine).regions("x", scale="response").split_features


def test_disagreement_that_no_rule_explains_gives_one_region():
    found = Explainer(lambda t: t["x"] * np.sin(1e6 * t["a"]), table(300)).regions("x")
    assert (len(found), found.explained) == (1, 0)
    assert found.disagreement > 0.9


def test_explained_is_the_share_that_a_halved_uniform_loses():
    ex = Explainer(lambda t: t["x"] * t["a"], table(3_000))
    assert ex.regions("x", max_depth=1).explained == pytest.approx(3 / 4, abs=0.03)
    assert ex.regions("x").explained == pytest.approx(15 / 16, abs=0.01)


def test_shares_and_curves_follow_the_weights():
    X = table(600)
    weights = np.where(X["a"] > 0.5, 0.1, 1) * (np.arange(600) % 9 > 0)
    ex = Explainer(lambda t: t["holed"].fillna(20) * t["a"] ** 3, X, sample_weight=weights)

    found = ex.regions("holed", min_share=0.2)

    assert len(found) > 1
    assert found.shares.min() >= 0.2
    assert_allclose(found.shares, found.masks @ weights / weights.sum())
    assert_array_equal(found.masks.sum(axis=0), 1)
    for mask, effect in zip(found.masks, found.effects, strict=True):
        slope = np.average(X["a"][mask] ** 3, weights=weights[mask])
        assert_allclose(effect.values[:, 0], slope * effect.grid[0])
        assert_allclose(effect.missing, 20 * slope)


def test_an_output_and_some_rows_can_be_chosen():
    X = table(300)
    ex = Explainer(lambda t: np.c_[t["x"] * (t["a"] > 0), t["x"] * (t["b"] > 0)], X)

    found = ex.regions("x", output=1, rows=np.arange(100, 300))

    assert (found.split_features, found.effects[0].values.shape) == (("b",), (20, 1))
    assert_array_equal(found.rows[found.masks[1]], 100 + np.flatnonzero(X["b"][100:] > 0))
    assert set(ex.regions("x").split_features) == {"a", "b"}


@pytest.mark.parametrize("n_rows", [1, 2, 3, 5])
def test_a_handful_of_rows_is_no_error(n_rows):
    found = Explainer(lambda t: t["x"] * t["a"], table(n_rows)).regions("x", grid=[0, 1])
    assert_array_equal(found.masks.sum(axis=0), 1)


def test_the_table_and_the_plot_have_a_curve_for_each_rule():
    found = Explainer(lambda t: (t["kind"] == "q") * (t["a"] > 0), table(300)).regions("kind")
    frame, legend = found.to_frame(), found.plot().get_legend().get_texts()

    assert frame.columns[:5].tolist() == ["region", "rule", "kind", "output", "value"]
    assert frame.groupby("rule")["value"].max().to_dict() == dict(
        zip(found.rules, [0, 1], strict=True)
    )
    assert [text.get_text().split(" (")[0] for text in legend] == list(found.rules)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feature": ["x", "a"]}, "one feature"),
        ({"feature": ("x", "a")}, "one feature"),
        ({"max_depth": 0}, "max_depth"),
        ({"max_depth": 30}, "max_depth"),
        ({"min_share": 5}, "min_share"),
        ({"output": "price"}, "output"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Explainer(lambda t: t["x"], table(20)).regions(**{"feature": "x"} | arguments)


def test_the_hour_acts_differently_on_working_days(shared):
    hours = pd.read_csv(shared / "data" / "hour.csv")
    X = hours.loc[:, "season":"windspeed"]
    model = HistGradientBoostingRegressor(max_iter=30, random_state=0).fit(X, hours["cnt"])

    found = Explainer(model, X).regions("hr", max_depth=1)

    assert found.rules == ("workingday = 0", "workingday = 1")


@pytest.mark.parametrize("seed", range(4))
def test_opposite_corners_are_exact_also_in_few_rows(seed):
    X, slope = table(200, seed), PLANTED["opposite corners"]
    found = Explainer(lambda t: t["x"] * slope(t), X).regions("x")
    assert [slope(X)[mask].nunique() for mask in found.masks] == [1] * 4


@pytest.mark.parametrize(
    "values",
    [
        (np.arange(10) / 10).astype(np.float32),
        (123_456_000 + 8 * np.arange(10)).astype(np.float32),
        (np.arange(10) / 7).astype(np.float16),
        0.3 + np.arange(10) * 2.0**-54,
        10**15 + np.arange(10),
        np.arange(200, dtype=np.float32) / 100,
    ],
    ids=["tenths", "nine digits", "half", "neighbours", "huge", "many"],
)
def test_rules_select_the_rows_of_their_masks_in_either_precision(values):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.random(600), "z": random.choice(values, 600)})
    is_high = X["z"] > values[len(values) // 5]
    ex = Explainer(lambda t: t["x"] * (t["z"] > values[len(values) // 5]), X, 9.0 * is_high)

    found, slots = ex.regions("x"), Slots.of(ex._context.data, 1)

    assert len(found.rules) == 2
    codes, cases = (
        slots.locate(X["z"].to_numpy(float)),
        dict(zip(found.rules, found.masks, strict=True)),
    )
    cases |= {slots.describe(np.arange(stop)): codes < stop for stop in range(2, 9)}
    for rule, mask in cases.items():
        for z in X["z"], X["z"].astype(float):
            assert_array_equal(eval(rule.replace("≤", "<="), {"z": z}), mask, rule)


def test_rules_quote_levels_that_would_mislead_and_negate_only_with_the_missing():
    X = table().assign(kind=np.resize(["a, b", "missing", "c", "d", "e", "f", None], 1_000))

    def rules(inside):
        return set(Explainer(lambda t: t["x"] * inside(t["kind"]), X).regions("x").rules)

    assert rules(lambda kind: kind == "a, b") == {"kind = 'a, b'", "kind ≠ 'a, b' or missing"}
    rest = "kind in {'a, b', d, e, f, 'missing'}"
    assert rules(lambda kind: kind.fillna("c") == "c") == {"kind = c or missing", rest}
