"""Every test here runs on one real cluster of two worker processes."""

import gc
import os
from multiprocessing import forkserver
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, wait
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.ensemble import HistGradientBoostingClassifier

from paribus import Explainer
from tests.dask_frames.frames import in_parts

N = 600
FEATURES = ["x", "patchy", "count", "word"]
CUTS = [0, 150, 150, 151, 420]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # its health page
    # The libraries load once, for all workers and for those that replace them.
    forkserver.set_forkserver_preload(["dask.dataframe", "paribus.distributed", "sklearn.ensemble"])
    forkserver.ensure_running()
    settings = {"multiprocessing-method": "forkserver", "profile.enabled": False}
    with (
        dask.config.set({f"distributed.worker.{name}": value for name, value in settings.items()}),
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "x": random.normal(size=N),
            "patchy": np.where(random.random(N) < 0.15, np.nan, random.random(N)),
            "count": random.integers(0, 9, N),
            "word": pd.Categorical([*random.choice(["b", "c"], N - 30), *["a"] * 30]),
            "w": random.integers(0, 4, N).astype(float),
        },
        index=np.arange(N) * 2,
    )
    table["y"] = formula()(table) + random.normal(size=N)
    table["label"] = np.array(["low", "mid", "top"])[np.digitize(table["y"], [0, 3])]
    return table


def formula():
    """Made inside a function, so that it travels whole: workers cannot import this module."""

    def model(rows):
        return rows["x"] * rows["count"] + rows["patchy"].fillna(2) + 3 * (rows["word"] == "a")

    return model


@pytest.fixture(scope="module", params=["generic", "tree"])
def explain(request, table):
    """Binds one model to any form of the table."""
    model, target = formula(), "y"
    if request.param == "tree":
        model, target = HistGradientBoostingClassifier(max_iter=4, max_depth=3), "label"
        model.fit(table[FEATURES], table[target])

    def bind(frame, **options):
        return Explainer(
            model,
            frame[FEATURES],
            frame[target],
            sample_weight=frame["w"],
            engine=request.param,
            **options,
        )

    return bind


def assert_same(found, expected):
    assert found.n_rows == expected.n_rows
    assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=1e-8, atol=1e-10)


def test_results_equal_those_in_memory_however_rows_are_split_and_sorted(client, table, explain):
    local = explain(table)
    for lazy in (in_parts(table, CUTS), in_parts(table.sort_values("x"), [300])):
        spread = explain(lazy)
        assert_same(
            spread.pdp([*FEATURES, ("x", "word")], grid=6),
            local.pdp([*FEATURES, ("x", "word")], grid=6),
        )
        assert_same(
            spread.ale([*FEATURES, ("x", "count")], bins=5),
            local.ale([*FEATURES, ("x", "count")], bins=5),
        )
        assert_same(spread.m_plot(bins=5), local.m_plot(bins=5))
        assert_same(spread.interactions(rows=20), local.interactions(rows=20))


def test_importance_takes_values_from_the_whole_table(client, table, explain):
    expected = explain(table).importance(n_repeats=20)
    # Sorted by x, a partition's own values of x would hardly change a prediction.
    found = explain(in_parts(table.sort_values("x"), range(50, N, 50))).importance(n_repeats=20)
    assert found.baseline == pytest.approx(expected.baseline)
    assert found["x"] == pytest.approx(expected["x"], rel=0.06)
    assert_same(explain(in_parts(table, CUTS)).importance(n_repeats=20), found)


def test_sorting_cannot_change_importance_where_equal_rows_differ_in_y(client, table):
    def importance(frame):
        X, y, weights = frame[["count"]], frame["y"], frame["w"]
        return Explainer(lambda rows: rows["count"], X, y, sample_weight=weights).importance()

    assert_same(
        importance(in_parts(table.sort_values("y"), [200])), importance(in_parts(table, CUTS))
    )


def test_parquet_with_levels_in_one_file_works_and_approximate_edges_say_so(client, tmp_path):
    random = np.random.default_rng(1)
    for name, word in enumerate("ba"):
        part = pd.DataFrame({"x": random.normal(size=20_000), "word": word, "spare": 0})
        part.to_parquet(tmp_path / f"{name}.parquet")
    lazy = dd.read_parquet(tmp_path)[["x", "word"]]

    def model(rows):
        return rows["x"] ** 2 + (rows["word"] == "b").astype(float)

    spread, local = Explainer(model, lazy), Explainer(model, lazy.compute())
    ale = spread.ale("x", bins=4)
    assert not ale.exact_grid
    assert "approximate" in repr(ale)
    assert_allclose(ale.grid[0], local.ale("x", bins=4).grid[0], atol=1e-3)
    assert_same(ale, local.ale("x", bins=ale.grid[0]))
    assert not spread.pdp("x", grid=3).exact_grid
    assert_same(spread.pdp("word"), local.pdp("word"))


def test_shap_is_a_lazy_frame_that_goes_to_parquet(client, table, explain, tmp_path):
    options = {"background": table[FEATURES].head(5)}
    expected = explain(table).shap(**options)
    lazy = explain(in_parts(table, CUTS)).shap(**options)
    gc.collect()  # the frame must outlive its explainer
    assert isinstance(lazy, dd.DataFrame)
    assert_allclose(lazy.base_values, expected.base_values)
    written = lazy.to_parquet(tmp_path, compute=False).to_delayed()
    _, importance = dask.compute(written, lazy.importance(compute=False))
    stored = dd.read_parquet(tmp_path).compute()
    assert stored.index.equals(table.index)
    assert_allclose(stored.to_numpy().reshape(expected.values.shape), expected.values, atol=1e-10)
    assert_same(importance, expected.importance())
    assert_same(lazy.importance(output=-1), expected.importance(output=-1))
    drawn = lazy.sample_values(7).to_frame()
    assert_allclose(drawn["value"], expected.values[drawn["row"].unique()].ravel(), atol=1e-10)


def test_shap_against_the_whole_frame_equals_that_in_memory(client, table, explain):
    part = table.head(40)
    found, expected = explain(in_parts(part, [7, 7])).shap(), explain(part).shap()
    assert_allclose(found.compute().to_numpy().ravel(), expected.values.ravel(), atol=1e-10)


def test_sampled_shap_of_another_frame_adds_up_and_gives_its_errors(client, table):
    rows = table.tail(12).assign(word=["new"] * 6 + ["a"] * 6)[FEATURES[::-1]]
    explainer = Explainer(formula(), table[FEATURES])
    options = {"method": "sampling", "max_evals": 200}
    found = explainer.shap(in_parts(rows, [5]), **options).to_frame().compute()
    expected = explainer.shap(rows, **options)
    assert_allclose(found[FEATURES].sum(axis=1) + found["base_value"], formula()(rows))
    assert_allclose(found["prediction"], formula()(rows))
    assert_allclose(found[FEATURES], expected.values[..., 0], atol=1e-10)
    assert_allclose(found["std_error:x"], expected.std_error[:, 0, 0], atol=1e-10)


def recording_model(folder):
    """A model that notes each process that unpickles it, and the rows that each predicts."""

    def note(name, count):
        with Path(folder, f"{name}-{os.getpid()}").open("a") as file:
            print(count, file=file)

    class Model:
        def __init__(self):
            self.slope = 2

        def __setstate__(self, state):
            note("opened", 1)
            vars(self).update(state)

        def predict(self, rows):
            note("predicted", len(rows))
            return self.slope * rows["x"]

    return Model()


def notes(folder, name):
    """By process."""
    paths = folder.glob(f"{name}-*")
    return {int(p.name.split("-")[1]): sum(map(int, p.read_text().split())) for p in paths}


def test_each_worker_opens_the_model_once_and_the_client_sees_few_rows(client, tmp_path):
    lazy = in_parts(pd.DataFrame({"x": np.arange(20_000.0)}), range(2000, 20_000, 2000))
    explainer = Explainer(recording_model(tmp_path), lazy, lazy["x"])
    explainer.pdp(grid=3), explainer.ale(), explainer.importance()
    assert notes(tmp_path, "opened") == dict.fromkeys(client.run(os.getpid).values(), 1)
    assert notes(tmp_path, "predicted")[os.getpid()] < 1000


def test_a_table_in_memory_spreads_its_blocks_over_the_workers(client, tmp_path):
    rows = pd.DataFrame({"x": np.arange(8000.0)})
    found = Explainer(recording_model(tmp_path), rows, client=client).ice("x")
    assert_allclose(found.individual[..., 0], np.tile(2 * found.grid[0], (8000, 1)))
    predicted = notes(tmp_path, "predicted")
    assert predicted.pop(os.getpid()) < 1000
    assert predicted.keys() == set(client.run(os.getpid).values())


def test_a_models_error_on_a_worker_reaches_the_caller(client, table):
    def model(rows):
        if (rows["x"] > 50).any():
            raise ZeroDivisionError("too far out")
        return rows["x"]

    with pytest.raises(ZeroDivisionError, match="too far out"):
        Explainer(model, in_parts(table, CUTS)[["x"]]).pdp("x", grid=[99])


def test_progress_is_shown_when_asked_for(client, table, capsys):
    Explainer(formula(), in_parts(table, CUTS)[FEATURES], progress=True).ale("x")
    assert f"/{N}" in capsys.readouterr().err


def test_a_read_error_that_passes_leaves_the_explainer_whole(client, table, tmp_path):
    def load(start):
        if (tmp_path / "down").exists():
            raise OSError("the storage is down")
        return table[FEATURES][start : start + 300]

    explainer = Explainer(formula(), dd.from_map(load, [0, 300], meta=table[FEATURES][:0]))
    (tmp_path / "down").touch()
    with pytest.raises(OSError, match="is down"):
        explainer.ice("x", rows=5)
    wait(explainer._context.data._earlier)
    (tmp_path / "down").unlink()
    expected = Explainer(formula(), table[FEATURES])
    assert_same(explainer.ice("x", rows=5), expected.ice("x", rows=5))


def test_shap_runs_on_a_client_that_is_not_the_default(client, tmp_path):
    lazy = in_parts(pd.DataFrame({"x": np.arange(4.0)}), [2])
    with Client(client.scheduler.address, set_as_default=False) as given:
        values = Explainer(recording_model(tmp_path), lazy, client=given).shap()
        with dask.config.set(scheduler=None):
            assert_allclose(values.to_frame().compute()["x"], [-3, -1, 1, 3])
        assert os.getpid() not in notes(tmp_path, "opened")
        assert values["x"].max().compute(scheduler="sync") == 3


@pytest.mark.parametrize("partitioned", [True, False])
def test_a_worker_killed_in_the_middle_of_a_job_changes_nothing(
    client, table, tmp_path, partitioned
):
    home, honest, fuse, calls = os.getpid(), formula(), tmp_path / "fuse", []

    def model(rows):
        calls.append(len(rows))
        if os.getpid() != home and len(calls) == 2:  # its first result is lost with it
            try:
                fuse.unlink()
            except FileNotFoundError:
                return honest(rows)
            os._exit(1)
        return honest(rows)

    big = pd.concat([table] * (1 if partitioned else 100), ignore_index=True)
    X = in_parts(big, range(60, N, 60))[FEATURES] if partitioned else big[FEATURES]
    client.wait_for_workers(2)
    explainer = Explainer(model, X, client=client)
    calls.clear()
    fuse.touch()
    found = explainer.ale(["x", "count"])
    assert not fuse.exists()
    assert_same(found, Explainer(honest, big[FEATURES]).ale(["x", "count"]))
