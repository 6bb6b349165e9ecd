"""A wrong reading never serves, and a right one is not turned away."""

from dataclasses import replace

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from paribus import Explainer
from paribus.context.reading import read_table
from paribus.data.table.schema import Schema
from paribus.engines import choosing
from paribus.engines.tree.checking.probes import node_probes
from paribus.engines.tree.row_lists.routing import route
from paribus.engines.tree.splits import by_column
from paribus.models import links
from paribus.models.adapting import adapt
from paribus.models.libraries.xgboost import ubjson
from paribus.models.trees.candidate import read_trees
from tests.models.zoo import FOREST, HIST, LGB, PLAIN, WITH_NAN, XGB, Y, case

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def corrupt(monkeypatch):
    """Makes every later reading pass through a function of its `TreeModel`."""

    def install(change):
        def misread(*arguments):
            candidate = read_trees(*arguments)
            return replace(candidate, trees=change(candidate.trees))

        monkeypatch.setattr(choosing, "read_trees", misread)

    return install


def at_one_node(field, change, among):
    """Changes a field of the forest at the last of some nodes."""

    def changed(trees):
        values, node = getattr(trees.forest, field).copy(), np.flatnonzero(among(trees.forest))[-1]
        values[node] = change(values[node])
        return replace(trees, forest=trees.forest._replace(**{field: values}))

    return changed


def on_first_column(forest):
    return (forest.column == 0) & (np.abs(forest.threshold) < 10)


def met_by_a_missing_value(forest):
    """Below a split that sent missing values the other way, their direction changes nothing."""
    is_met = np.ones(len(forest.parent), bool)
    for node, parent in enumerate(forest.parent):
        if parent >= 0:
            goes_here = forest.missing_left[parent] == (node == parent + 1)
            is_met[node] = is_met[parent] and (forest.column[parent] != 0 or goes_here)
    return is_met & on_first_column(forest)


def assert_caught(model, X):
    explainer = Explainer(model, X)
    assert explainer.engine == "generic"
    assert "not reproduce its predictions" in explainer.engine_reason
    with pytest.raises(ValueError, match="not reproduce its predictions"):
        Explainer(model, X, engine="tree")


LEAF = at_one_node("value", lambda value: value * 1.01, lambda forest: forest.right < 0)
MISSING = at_one_node("missing_left", np.logical_not, met_by_a_missing_value)
THRESHOLD = at_one_node("threshold", lambda t: t + 3e-7 * abs(t), on_first_column)


@pytest.mark.parametrize("change", [LEAF, MISSING, THRESHOLD], ids=["leaf", "missing", "threshold"])
@pytest.mark.parametrize("name", ["tree", "xgboost-binary", "lightgbm", "pipeline-union"])
def test_one_corrupted_node_is_caught_with_only_three_real_rows(corrupt, name, change):
    corrupt(change)
    assert_caught(case(name).model, case(name).X.dropna().head(3))


def test_threshold_off_by_one_double_is_caught(corrupt):
    corrupt(at_one_node("threshold", lambda t: np.nextafter(t, -np.inf), on_first_column))
    assert_caught(case("hist-poisson").model, WITH_NAN)


def test_levels_sent_the_wrong_way_are_caught(corrupt):
    corrupt(at_one_node("tables", np.logical_not, lambda forest: forest.tables))
    assert_caught(case("lightgbm-categories").model, case("lightgbm-categories").X)


def test_wrong_link_is_caught(corrupt):
    corrupt(lambda trees: replace(trees, link=links.logit(1.01)))
    assert_caught(case("xgboost-binary").model, WITH_NAN)


def test_new_layout_falls_back_with_its_cause(monkeypatch):
    monkeypatch.setattr(ubjson, "loads", lambda data: {"learner": {}})
    explainer = Explainer(case("xgboost").model, WITH_NAN)

    assert explainer.engine == "generic"
    assert "KeyError('gradient_booster')" in explainer.engine_reason


def test_step_that_looks_at_other_rows_is_not_read():
    explainer = Explainer(case("centred").model, PLAIN)

    assert explainer.engine == "generic"
    assert explainer.engine_reason.endswith("on other rows")


@pytest.mark.parametrize("seed", range(6))
def test_step_that_fills_rare_missing_from_other_rows_gets_a_warning_on_any_engine(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(2000, 3)), columns=list("abc"))
    y = 2 * X["a"] + X["b"]
    X.loc[rng.random(2000) < 0.01, "a"] = np.nan
    fill = FunctionTransformer(lambda table: table.ffill().bfill())
    step = make_column_transformer((fill, ["a"]), remainder="passthrough")
    model = make_pipeline(step, RandomForestRegressor(3, max_depth=6, random_state=0)).fit(X, y)
    with pytest.warns(UserWarning, match="depends on the other rows"):
        Explainer(model, X)


@pytest.mark.parametrize("size", [1e-12, 1e12])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(**FOREST),
        HistGradientBoostingRegressor(**HIST),
        lgb.LGBMRegressor(**LGB),
        xgb.XGBRegressor(**XGB),
    ],
    ids=lambda model: type(model).__name__,
)
def test_extreme_targets_are_neither_rejected_nor_waved_through(corrupt, model, size):
    model.fit(WITH_NAN, Y * size)
    assert Explainer(model, WITH_NAN).engine == "tree"

    def shifted(trees):
        return replace(trees, forest=trees.forest._replace(base=trees.forest.base + size / 1e4))

    corrupt(shifted)
    assert_caught(model, WITH_NAN)


def test_small_effects_on_a_huge_constant_are_still_checked(corrupt):
    model = HistGradientBoostingRegressor(**HIST).fit(WITH_NAN, Y + 1e12)
    assert Explainer(model, WITH_NAN).engine == "tree"

    corrupt(at_one_node("value", lambda value: value + 0.02, lambda forest: forest.right < 0))
    assert_caught(model, WITH_NAN)


def test_model_that_drowns_in_its_own_rounding_is_called_directly():
    explainer = Explainer(xgb.XGBRegressor(**XGB).fit(WITH_NAN, Y + 1e7), WITH_NAN)

    assert explainer.engine == "generic"
    assert "single-precision rounding" in explainer.engine_reason


@pytest.mark.parametrize("name", ["tree", "hist-categories", "xgboost-categories", "hist-codes"])
def test_probes_reach_every_leaf_from_one_real_row(name):
    schema = Schema.of(case(name).X)
    table = read_table(case(name).X, None, None, schema).take(np.array([0]))
    trees = read_trees(adapt(case(name).model, case(name).X, None), table).trees

    rows = np.vstack([each.rows for each in node_probes(trees.forest, trees.encoding, table)])
    reached = route(trees.forest, by_column(trees.encoding(schema, rows)), len(rows)).leaf
    assert len(np.unique(reached)) >= 0.97 * (trees.forest.right < 0).sum()
