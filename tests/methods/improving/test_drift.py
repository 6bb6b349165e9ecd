"""`drift`: planted faults are found, and nothing else is blamed on a feature."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, mean_poisson_deviance

import paribus
from paribus import Explainer

SLOPES = np.array([2.0, 1.0, 0.5, 0.0])


def linear(rows):
    return np.nan_to_num(np.asarray(rows, float)) @ SLOPES


def table(n, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=list("abcd"))
    return X, linear(X) + random.normal(size=n)


LINEAR = LinearRegression().fit(*table(1_000, 99))


@pytest.fixture(scope="module")
def ex():
    return Explainer(LINEAR, *table(1_000, 0), n_jobs=1)


def drift_of(ex, cases):
    """`cases` has a table and its y for each period."""
    new = pd.concat([X.assign(period=name, y=np.asarray(y)) for name, (X, y) in cases.items()])
    return ex.drift(new.drop(columns="y"), new["y"].to_numpy(), by="period")


def test_faults_in_a_real_table_are_blamed_and_other_changes_are_not(shared):
    hours = pd.read_csv(shared / "data" / "hour.csv").sample(7_000, random_state=1)
    X = hours[["season", "yr", "hr", "workingday", "weathersit", "temp", "atemp", "hum"]] * 1.0
    y = np.log(hours["cnt"])
    model = lightgbm.LGBMRegressor(n_estimators=40, verbose=-1, n_jobs=1).fit(X[:3000], y[:3000])
    ex, (X, y) = Explainer(model, X[3000:5000], y[3000:5000], n_jobs=1), (X[5000:], y[5000:])
    faults = {
        "hum": X["hum"] * 100,
        "atemp": np.nan,
        "hr": 12.0,
        "workingday": 1 - X["workingday"],
        "yr": 1 - X["yr"],
        "season": 5 - X["season"],
        "weathersit": X["weathersit"] + 2,
    }
    cases = {name: (X.assign(**{name: values}), y) for name, values in faults.items()}
    cases |= {"same": (X, y), "lower y": (X, y / 2), "higher y": (X, y + 0.5)}
    masks = {"night": X["hr"] < 6, "rain": X["weathersit"] > 2, "cold": X["temp"] < 0.3}
    cases |= {name: (X[mask], y[mask]) for name, mask in masks.items()}

    result = drift_of(ex, cases)

    assert result.culprits == {name: name for name in faults}
    first = result.to_frame().groupby("period")["feature"].first()
    assert first[list(faults)].tolist() == list(faults)


def test_noisier_labels_and_harder_rows_are_not_blamed_on_the_strongest_feature():
    (X, y), (new, new_y) = table(3_000, 0), table(6_000, 1)
    ex = Explainer(LogisticRegression().fit(X, y > 0), X, y > 0)
    is_flipped, is_hard = np.arange(6_000) % 4 == 0, new["a"].abs() < 0.4
    cases = {
        "noisy": (new, (new_y > 0) ^ is_flipped),
        "inverted": (new, new_y < 0),
        "hard": (new[is_hard], new_y[is_hard] > 0),
        "stuck": (new.assign(a=0.0), new_y > 0),
    }

    result = drift_of(ex, cases)

    assert result.culprits == {"stuck": "a"}
    assert repr(result).count("y or the mix of rows has changed") == 3


def test_figures_are_those_of_each_period_with_its_weights_and_known_targets(ex):
    (X, y), weights = table(900, 1), np.arange(900) % 4
    months = pd.Categorical(np.repeat(["may", "june", None], 300), ["april", "may", "june"])
    X.loc[300:599, "b"] += 1
    known = np.where(np.arange(900) < 500, y, np.nan)

    result = ex.drift(X, known, by=months, sample_weight=weights)

    periods, lines = result.periods().set_index("period"), result.to_frame()
    assert periods["rows"].to_dict() == {"reference": 1000, "may": 225, "june": 225, "missing": 225}
    june, scored = slice(300, 600), slice(300, 500)
    loss = np.average((LINEAR.predict(X) - y)[scored] ** 2, weights=weights[scored])
    expected = (
        np.average(LINEAR.predict(X)[june], weights=weights[june]),
        loss,
        loss - periods["loss"].iloc[0],
    )
    assert_allclose(periods.loc["june", ["mean_prediction", "loss", "loss_change"]], expected)
    shifts = lines[lines["period"] == "june"].set_index("feature")["shift"][list("abcd")]
    moves = np.average(X[june], 0, weights[june]) - table(1_000, 0)[0].mean()
    assert_allclose(shifts, LINEAR.coef_ * moves, atol=1e-9)
    assert lines.groupby("period")["loss_change"].count().to_dict() == {
        "may": 4,
        "june": 4,
        "missing": 0,
    }
    assert result.culprits == {"june": "b"}


def test_without_y_the_largest_shift_comes_first():
    ex, (X, _) = Explainer(linear, table(200, 0)[0]), table(200, 1)

    result = ex.drift(X.assign(c=X["c"] + 3, d=np.nan))

    lines = result.to_frame()
    assert list(lines) == ["period", "feature", "psi", "shift", "shift_std_error"]
    assert lines.iloc[0, :2].tolist() == ["new", "c"]
    assert lines.sort_values("psi")["feature"].tolist()[-2:] == ["c", "d"]
    assert "The largest shift is that of c" in repr(result)


def test_psi_has_bins_for_missing_values_and_unseen_levels():
    old, new = ["x"] * 60 + ["y"] * 30 + [None] * 10, ["x"] * 3 + ["y"] * 3 + [None] * 2 + ["z"] * 2
    ex = Explainer(lambda rows: 1.0 * (rows["kind"] == "x"), pd.DataFrame({"kind": old}))

    a, b = np.array([0.3, 0.3, 0.2, 0.2]), np.array([0.6, 0.3, 0.1, 0.5 / 100])
    assert ex.drift(pd.DataFrame({"kind": new})).to_frame()["psi"][0] == pytest.approx(
        (a - b) @ np.log(a / b) - (3 - 1) * (1 / 10 + 1 / 100)  # less what chance adds
    )


def test_where_nothing_changed_the_errors_cover_and_there_is_no_alarm():
    found, alarms = [], 0
    for seed in range(12):
        ex = Explainer(LINEAR, *table(300, seed), n_jobs=1)
        result = ex.drift(*table(600, 100 + seed), by=np.arange(600) % 3)
        lines, periods = result.to_frame().query("feature != 'd'"), result.periods()[1:]
        found += [
            *lines.eval("shift / shift_std_error"),
            *periods.eval("loss_change / loss_change_std_error"),
        ]
        alarms += "has not risen" not in repr(result)

    assert 0.9 <= np.mean(np.abs(found) < 1.96) <= 0.99
    assert alarms <= 1


@pytest.mark.parametrize(
    ("days", "first", "count"),
    [(10, "2024-03-27", 10), (90, "2024-03-25", 14), (365, "2024-03", 13), (2_000, "2024Q1", 23)],
)
def test_dates_are_cut_on_their_own_clock(ex, days, first, count):
    times = pd.date_range("2024-03-27 00:30", periods=days, freq="D", tz="Europe/Oslo")
    X = table(days, 1)[0]

    for by in (times, list(times.date)):
        periods = ex.drift(X, by=by).periods()["period"]
        assert (periods[1], len(periods) - 1) == (first, count)


def test_any_container_and_dask_give_the_same_periods(ex, make_frame):
    X, y = table(400, 1)
    X = X.assign(b=X["b"] * 5, day=pd.date_range("2024-01-01", periods=400, freq="6h"), y=y)
    expected = ex.drift(X[list("abcd")].to_numpy(), y, by=X["day"]).periods()
    frames = [make_frame(X)]
    if isinstance(frames[0], pd.DataFrame):
        frames.append(pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=3))

    for frame in frames:
        pd.testing.assert_frame_equal(ex.drift(frame, frame["y"], by="day").periods(), expected)


def test_a_large_dask_frame_is_sampled_in_each_period(ex, monkeypatch):
    X = table(4_000, 1)[0].assign(month=np.where(np.arange(4_000) < 50, "small", "large"))
    spread = pytest.importorskip("dask.dataframe").from_pandas(X, npartitions=3)
    monkeypatch.setattr("paribus.distributed.periods._SAMPLED_CELLS", 4_000)

    sampled, whole = (ex.drift(each, by=each["month"]).periods() for each in (spread, X))

    assert sampled["rows"].tolist() == whole["rows"].tolist() == [1_000, 3_950, 50]
    ratios = sampled["mean_prediction_std_error"] / whole["mean_prediction_std_error"]
    assert_allclose(ratios, [1, np.sqrt(3_950 / 400), 1], rtol=0.15)


def test_rows_with_two_dummies_set_are_a_level_of_their_own():
    random = np.random.default_rng(0)
    X = pd.get_dummies(pd.DataFrame({"city": random.choice(list("abc"), 600)}), dtype=float)
    X["size"] = random.normal(size=600)
    y = linear(X) + random.normal(size=600) / 3
    broken = X[300:].assign(city_a=1.0)

    result = Explainer(linear, X[:300], y[:300]).drift(broken, y[300:])

    assert result.culprits == {"new": "city"}
    assert result.periods()["mean_prediction"][1] == pytest.approx(linear(broken).mean())


def test_an_exposure_gives_rates_and_the_loss_of_the_counts():
    random, X = np.random.default_rng(0), table(2_000, 0)[0]
    X["years"] = random.uniform(0.5, 3, 2_000)

    def rate(rows):
        return np.exp(linear(rows[list("abcd")]) / 4)

    y = random.poisson(rate(X) * X["years"])
    options = {"exposure": "years", "link": "log"}
    new = X[1000:].assign(b=X["b"] + 3)

    result = Explainer(rate, X[:1000], y[:1000], **options).drift(new, y[1000:])

    line = result.periods().iloc[1]
    assert line["observed_mean"] == pytest.approx(y[1000:].sum() / new["years"].sum())
    assert line["loss"] == pytest.approx(mean_poisson_deviance(y[1000:], rate(new) * new["years"]))
    assert result.culprits == {"new": "b"}


def test_clusters_keep_repeated_rows_from_shrinking_the_errors():
    (X, y), (new, new_y), ids = table(300, 0), table(300, 1), np.arange(300).repeat(5)
    once = Explainer(LINEAR, X, y).drift(new, new_y)
    ex = Explainer(LINEAR, X.iloc[ids].assign(id=ids), y[ids], clusters="id")
    new, new_y = new.iloc[ids], new_y[ids]

    named, given = ex.drift(new.assign(id=ids), new_y), ex.drift(new, new_y, clusters=ids)
    unknown = ex.drift(new, new_y)

    for result in (named, given, unknown):
        for errors in (
            lambda r: r.periods().filter(like="error"),
            lambda r: r.to_frame()["shift_std_error"],
        ):
            assert_allclose(errors(result), errors(once), rtol=0.2)
    assert (len(named.notes), len(unknown.notes)) == (0, 1)


def test_reweighted_classes_are_shifted_for_the_ranking_but_not_for_the_loss():
    X, y = table(9_000, 0)
    y = (y > 4.5).astype(int)
    model = LogisticRegression(class_weight="balanced").fit(X[:3000], y[:3000])
    ex, new = Explainer(model, X[3000:6000], y[3000:6000]), X[6000:].assign(a=-1.0)

    result, importance = ex.drift(new, y[6000:]), ex.importance()

    assert result.periods()["loss"][1] == pytest.approx(
        log_loss(y[6000:], model.predict_proba(new))
    )
    assert result.culprits == {"new": "a"}
    assert importance["a"] > importance["b"] > importance["c"] > 0
    selection = ex.select_features()
    assert selection.selected[:2] == ("a", "b")
    assert "d" not in selection.selected
    assert "shifted" in importance.measure
    assert "shifted" in selection.measure
    assert "shifted" not in result.measure + ex.importance(loss="log_loss").measure


@pytest.mark.parametrize("loss", [None, "balanced_accuracy"])
def test_several_classes_with_any_loss(loss):
    X, y = table(800, 0)
    y = np.array(["low", "middle", "high"])[np.digitize(y, [-1, 1])]
    ex = Explainer(LogisticRegression().fit(X, y), X[:400], y[:400])

    result = ex.drift(X[400:].assign(a=9.0), y[400:], loss=loss, groups={"rest": ["c", "d"]})

    assert result.culprits == {"new": "a"}
    assert result.to_frame()["feature"].nunique() == 3
    assert result.to_frame()["output"][0] in ("low", "high")


def test_the_result_is_drawn_and_saved(ex, tmp_path):
    X, y = table(400, 1)
    result = drift_of(ex, {"1": (X, y), "2": (X.assign(b=X["b"] * 9), y), "3": (X, y * np.nan)})
    result.save(tmp_path / "drift.paribus")

    loaded = paribus.load(tmp_path / "drift.paribus")
    timeline, cells = loaded.plot(top=2)

    assert repr(loaded) == repr(result)
    assert_allclose(timeline.lines[1].get_ydata().astype(float), result.periods()["loss"][1:])
    assert cells.get_yticklabels()[0].get_text() == "b"
    assert cells.lines[0].get_xydata().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "month"}, "no column 'month'"),
        ({"by": [1, 2]}, "by has 2 rows"),
        ({"by": np.arange(500) / 7}, "500 periods"),
        ({"loss": "mae"}, "Pass y"),
        ({"y": np.zeros(3)}, "y has 3 rows"),
        ({"sample_weight": np.zeros(500)}, "zero for every row"),
    ],
)
def test_bad_input_is_named(ex, options, message):
    with pytest.raises(ValueError, match=message):
        ex.drift(table(500, 1)[0], **options)
