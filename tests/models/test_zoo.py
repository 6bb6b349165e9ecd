"""Every model of the zoo against plain loops over its own predictions."""

import pickle
from itertools import product
from math import factorial

import numpy as np
import pytest

from paribus import Explainer
from paribus.context.reading import read_table
from paribus.data.table.schema import Schema
from paribus.engines.contract import Sweep
from tests.models.zoo import FALLBACKS, TREES, case

pytestmark = pytest.mark.filterwarnings("ignore")


def swept(rows, feature, points):
    """`(rows, points, features)`."""
    copies = np.repeat(rows[:, None], len(points), axis=1)
    copies[:, :, feature] = points
    return copies


class BruteForce:
    """The model's own answers, for rows given as numbers."""

    def __init__(self, name):
        self.case = case(name)
        self.schema = Schema.of(self.case.X, self.case.options.get("categorical"))
        self.rows = read_table(self.case.X, None, None, self.schema).rows()
        self.tolerance = 1e-5 if "float32" in str(self.case.respond(self.case.X).dtype) else 1e-9

    def __call__(self, rows):
        flat = rows.reshape(-1, rows.shape[-1])
        return np.reshape(self.case.respond(self.schema.write(flat)), (*rows.shape[:-1], -1))

    def close(self, found, expected):
        np.testing.assert_allclose(found, expected, rtol=self.tolerance, atol=self.tolerance)

    def shapley(self, rows, background):
        count = rows.shape[1]
        masks = np.array(list(product([False, True], repeat=count)))
        mixed = np.where(masks[:, None, None], rows[:, None], background)
        worth = dict(zip(map(tuple, masks), self(mixed).mean(axis=2), strict=True))
        values = np.zeros((len(rows), count, worth[(True,) * count].shape[1]))
        for mask, j in product(worth, range(count)):
            if not mask[j]:
                weight = factorial(sum(mask)) * factorial(count - sum(mask) - 1) / factorial(count)
                values[:, j] += weight * (worth[(*mask[:j], True, *mask[j + 1 :])] - worth[mask])
        return values


@pytest.fixture(scope="module", params=[*TREES, *FALLBACKS])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def brute(name):
    return BruteForce(name)


@pytest.fixture(scope="module")
def explainer(name):
    return Explainer(case(name).model, case(name).X, n_jobs=1, **case(name).options)


def test_engine_gives_the_models_own_predictions_after_pickling(name, brute, explainer):
    engine, reason = explainer._context.engine, explainer.engine_reason
    assert engine.name == ("tree" if name in TREES else "generic"), reason
    assert name in TREES or FALLBACKS[name][0] in reason
    if name != "pipeline-categories":  # its lambda does not pickle
        engine = pickle.loads(pickle.dumps(engine))
    rows, donors = brute.rows[:20], brute.rows[20:40]
    features = range(rows.shape[1])

    brute.close(engine.predict(brute.rows, "response"), brute(brute.rows))
    raw = engine.predictor.predict(brute.schema.write(brute.rows), "raw")
    brute.close(engine.predict(brute.rows, "raw"), raw)

    sweeps = [Sweep((j,), donors[:, [j]]) for j in features]
    expected = brute(np.stack([swept(rows, j, donors[:, j]) for j in features]))
    brute.close(list(engine.curves(rows, sweeps, "response")), expected)

    groups = [(0, 3), (1,), (2,)]
    found = [each[0] for each in engine.swapped(rows, [donors], groups, "response")]
    mixed = [np.where(np.isin(features, group), donors, rows) for group in groups]
    brute.close(found, brute(np.stack(mixed)))


def test_pdp_and_exact_shap_equal_brute_force(brute, explainer):
    for j, effect in enumerate(explainer.pdp(grid=5).values()):
        points = brute.schema.columns[j].to_numbers(effect.grid[0])
        # A column that is all missing has no grid, only the slot for a missing value.
        found, points = (effect.values, points) if len(points) else ([effect.missing], [np.nan])
        brute.close(found, brute(swept(brute.rows, j, points)).mean(axis=0))

    rows, background = brute.rows[:4], brute.rows[4:12]
    write = brute.schema.write
    shap = explainer.shap(
        write(rows), background=write(background), method="exact", scale="response"
    )
    brute.close(shap.values, brute.shapley(rows, background))


@pytest.mark.parametrize("fallback", FALLBACKS)
def test_asking_for_the_tree_engine_names_the_obstacle(fallback):
    reason = FALLBACKS[fallback][0].replace("encoded once", "no tree reader")
    with pytest.raises(ValueError, match=reason):
        Explainer(case(fallback).model, case(fallback).X, engine="tree")
