import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from paribus import Explainer
from tests.dask_frames.frames import in_parts

DAY, WEEK = pd.Timedelta(days=1), pd.Timedelta(weeks=1)


def cycles(X):
    """No trend, and a swing of 160."""
    t = X["t"].dt
    return 50 * np.sin(2 * np.pi * t.hour / 24) + 60 * (t.day_of_week >= 5) + X["x"]


def hourly(days, zone=None, start="2023-02-20 02:00"):
    times = pd.date_range(start, periods=24 * days, freq="h", tz=zone)
    return pd.DataFrame({"t": times, "x": np.arange(len(times)) % 2})


def local(points):
    return pd.DatetimeIndex(list(points)).tz_localize(None)


def is_allowed(step):
    return not step % WEEK or step == DAY or (step <= DAY / 4 and not DAY % step)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Australia/Lord_Howe"])
@pytest.mark.parametrize("days", [730, 180, 50])
def test_cycles_are_held_still_or_shown_and_never_look_like_a_trend(days, zone):
    ex = Explainer(cycles, hourly(days, zone))

    effects = [
        ex.pdp("t"),
        ex.ice("t", rows=3),
        ex.ale("t"),
        ex.pdp(("t", "x"), grid={"t": 20}),
        ex.ale(("t", "x"), total=True),
        ex.regions("t", rows=50).effects[0],
        ex.overlay("t"),
    ]

    for effect in effects:
        points = local(effect.grid[0])
        curve = effect.values.reshape(len(points), -1)[:, 0]
        steps = set(points[1:] - points[:-1])
        assert steps == {DAY} or not any(step % WEEK for step in steps)
        assert np.ptp(curve - 60 * (points.day_of_week >= 5)) < 1e-9
        weekday = "one day apart" if steps == {DAY} else points[0].day_name()
        assert weekday in effect.notes[0]
        assert f"{points[0]:%H:%M}" in effect.notes[0]
    means = effects[-1].m_plot.values
    assert np.ptp(means[:-1]) < 1
    assert np.ptp(means) < 8  # the last bin ends with part of a week


@pytest.mark.parametrize("seed", range(24))
def test_steps_follow_the_rule_for_any_span_and_edges_hold_every_row(seed):
    random = np.random.default_rng(seed)
    span, count = 10 ** random.uniform(3, 8.5), int(random.choice([2, 5, 20, 50]))
    times = pd.to_datetime(1.6e9 + 1e7 * seed + span * random.random(1_000), unit="s")
    X = pd.DataFrame({"t": times.tz_localize("UTC").tz_convert("America/New_York"), "x": 0})
    ex = Explainer(cycles, X)

    points, bins = local(ex.pdp("t", grid=count).grid[0]), ex.ale("t", bins=count)

    for each in points, local(bins.grid[0]):
        assert all(map(is_allowed, each[1:] - each[:-1]))
        assert max(2, count / 4) <= len(each) <= 2 * count + 6
    assert bins.counts.sum() == len(X)


def test_a_point_avoids_the_hour_that_summer_time_skips():
    X = hourly(60, "Europe/Berlin").query("t.dt.hour < 3")  # 02:00 is nearest to noon
    ex = Explainer(cycles, X)

    for effect in ex.ale("t", bins=70), ex.pdp("t", grid=70, percentiles=(0, 1)):
        assert len(set(local(effect.grid[0]).hour)) == 1
        assert len(effect.grid[0]) >= 59


@pytest.mark.parametrize(("hours", "hour"), [(range(24), 12), ([6], 6), ([20, 21, 22], 20)])
def test_pdp_and_ale_look_at_one_ordinary_time_that_rows_have(hours, hour):
    X = hourly(400)
    ex = Explainer(cycles, X[X["t"].dt.hour.isin(hours)])

    for effect in ex.pdp("t"), ex.ale("t"):
        assert f"Wednesdays at {hour:02}:00" in effect.notes[0]


@pytest.mark.parametrize("days", [4, 18])
def test_empty_nights_and_weekends_add_up_to_no_trend(days):
    X = hourly(days).query("9 <= t.dt.hour <= 17 and t.dt.day_of_week < 5")

    found = Explainer(cycles, X).ale("t", total=True)

    at_edges = cycles(pd.DataFrame({"t": found.grid[0], "x": X["x"].mean()}))
    assert_allclose(found.values[:, 0], at_edges, atol=1e-9)


def test_a_real_trend_shows_and_dask_takes_the_same_steps():
    X = hourly(120)

    def model(rows):
        return cycles(rows) + (rows["t"] - X["t"][0]) / DAY

    for table in X, in_parts(X, [1_000]):
        for effect in Explainer(model, table).pdp("t"), Explainer(model, table).ale("t"):
            assert_allclose(np.diff(effect.values[:, 0]), np.diff(effect.grid[0]) / DAY)


@pytest.mark.parametrize(("unit", "never"), [("ns", "2262-04-11"), ("s", "9999-12-31")])
def test_a_date_that_stands_for_never_takes_only_the_last_bin(unit, never):
    days = np.arange("2022-01-03", "2024-01-01", dtype="M8[D]")
    X = pd.DataFrame({"t": np.r_[days, np.datetime64(never)].astype(f"M8[{unit}]"), "x": 0})

    found = Explainer(cycles, X).ale("t")

    assert len(found.counts) == 20
    assert found.counts.sum() == len(X)
    assert not np.ptp(found.values[:-1])
