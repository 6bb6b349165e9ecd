"""ALE and H against the values of the R packages ALEPlot and hstats."""

import numpy as np
import pytest

from paribus import Explainer
from paribus.methods.effects.ale import donors
from paribus.methods.effects.ale.level_order import level_distances
from tests.reference import load_case

CASES = [
    "ale1d_bike_hum_k100",
    "ale1d_bike_temp_k20",
    "ale1d_cervical_hormonal_years_k40",
    "ale1d_cervical_pregnancies_k20",
    "alecat_bike_mnth",
    "alecat_cervical_stds_number",
    "ale2d_bike_temp_atemp_k12",
    "ale2d_bike_temp_hum_k5",
    "ale2d_cervical_age_hormonal_years_k30",
    "ale2d_cervical_pregnancies_age_k20",
    "alecatnum_bike_mnth_days_k10",
    "alecatnum_bike_season_temp_k10",
    "alecatnum_bike_workingday_hum_k8",
]


def use_recorded_donors(monkeypatch, case):
    """ALEPlot breaks ties by chance: take its choice, once ours is known to be a candidate."""
    ours = donors.nearest_filled

    def recorded(axes, filled):
        found = ours(axes, filled)
        if (~filled).sum() == len(case["details"]["empty_cells"]):
            for entry in case["details"]["empty_cells"]:
                cell = np.ravel_multi_index(entry["cell"], filled.shape)
                assert list(np.unravel_index(found[cell], filled.shape)) in entry["candidates"]
                found[cell] = np.ravel_multi_index(entry["donor"], filled.shape)
        return found

    monkeypatch.setattr(donors, "nearest_filled", recorded)


@pytest.mark.parametrize("name", CASES)
def test_ale_equals_aleplot(shared, name, monkeypatch):
    case, table, model = load_case(shared, name)
    if case["depends_on"]["donor_ties"]:
        use_recorded_donors(monkeypatch, case)
    effect = Explainer(model, table).ale(tuple(case["features"]), bins=case["K"] or 20)

    values, counts = effect.values[..., 0], effect.counts
    for dimension, (grid, wanted) in enumerate(
        zip(effect.grid, case["expected"]["axes"], strict=True)
    ):
        if not isinstance(wanted[0], str):
            np.testing.assert_allclose(grid, wanted, rtol=1e-12)
        elif list(grid) != wanted:
            assert list(grid) == wanted[::-1]
            values, counts = np.flip(values, dimension), np.flip(counts, dimension)
    expected = np.array(case["expected"]["values"])
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-10 * np.ptp(expected))
    np.testing.assert_array_equal(counts, case["details"]["counts"])
    assert (effect.local_counts == 0).sum() == len(case["details"].get("empty_cells") or [])
    assert np.isfinite(effect.std_error).all()


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("alecat_")])
def test_level_distances_equal_aleplot(shared, name):
    case, table, model = load_case(shared, name)
    context = Explainer(model, table)._context
    feature = context.schema.position(case["features"][0])

    _, distances = level_distances(context, feature, context.data.distribution(feature).values)

    np.testing.assert_allclose(distances, case["details"]["level_distance"], atol=1e-12)


def test_months_are_in_the_order_of_the_book(shared):
    _, table, model = load_case(shared, "alecat_bike_mnth")

    months = Explainer(model, table).ale("mnth").grid[0]

    assert " ".join(months) == "FEB JAN MAR DEC NOV APR OCT MAY SEP JUN JUL AUG"


def test_h_equals_hstats(shared):
    case, table, model = load_case(shared, "hstat_bike")
    expected = case["expected"]

    found = Explainer(model, table).interactions()

    triples = [(found.total, found.total_size, expected["total"])]
    for name, wanted in expected["overall"].items():
        triples.append((found.overall[name], found.overall_size[name], wanted))
    for key, wanted in expected["pairwise"].items():
        pair = tuple(key.split(":"))
        triples.append((found.pairwise[pair], found.pairwise_size[pair], wanted))
    for share, size, wanted in triples:
        np.testing.assert_allclose(share, [wanted["h2"]], rtol=1e-10)
        np.testing.assert_allclose(size**2, [wanted["numerator"]], rtol=1e-10)
