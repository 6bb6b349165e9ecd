"""The kernels' cache, and compiling beside the rest of the user's process."""

import errno
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numba
import pytest
from numba.core import caching
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

import paribus
from paribus.engines.tree import compiling

SCRIPT = """
from sklearn.tree import DecisionTreeRegressor
import paribus
X = [[0.0], [1.0]]
explainer = paribus.Explainer(DecisionTreeRegressor().fit(X, [3, 5]), X, engine="tree")
print(paribus.__file__, *explainer.m_plot(0).values[:, 0])
"""


def test_kernels_compile_with_one_notice_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "paribus"
    shutil.copytree(Path(paribus.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # A file in the place of each cache folder stops even root, which permissions would not.
    home = tmp_path / "home"
    for blocker in [
        home,
        *(path.with_name("__pycache__") for path in package.rglob("__init__.py")),
    ]:
        blocker.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        env={**os.environ, **places, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"{package / '__init__.py'} 3.0 5.0\n"
    assert done.stderr.count("compiling tree kernels") == 1
    assert not list(tmp_path.rglob("*.nbi"))


def test_the_model_itself_answers_where_numba_is_told_not_to_compile():
    script = SCRIPT.replace(', engine="tree"', "") + "print(explainer.engine_reason)"
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)

    assert b" 3.0 5.0\nDecisionTreeRegressor: NUMBA_DISABLE_JIT is set" in done.stdout, done.stderr


def double(x):
    return 2 * x


def was_cached():
    """Whether a new process would find `double` compiled."""
    compiled = compiling.kernel(double)
    compiling.KERNELS.remove(compiled)
    assert compiled(4) == 8
    return bool(compiled.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert not was_cached()
    return tmp_path


def test_numba_has_the_private_names_that_the_cache_rests_on():
    """Without them every process would compile anew, and nothing would say why."""
    assert isinstance(numba.njit(double)._cache, caching.NullCache)
    assert all(map(callable, [CompileResult._reduce, CompileResult._rebuild]))
    locators = [each.__name__.lstrip("_") for each in caching.CacheImpl._locator_classes[:3]]
    assert locators == ["UserProvidedCacheLocator", "InTreeCacheLocator", "UserWideCacheLocator"]


def test_a_prebuilt_cache_serves_where_nothing_can_be_written(cache, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)  # how numba tries a folder
    assert compiling._KernelCache(double).cache_path is None
    assert was_cached()


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_rebuilt(cache, ending, kept):
    (file,) = cache.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [was_cached(), was_cached()] == [False, True]


def test_an_edit_recompiles_the_kernels_that_can_reach_it_and_no_others(tmp_path, monkeypatch):
    package = shutil.copytree(Path(paribus.__file__).parent, tmp_path / "paribus")
    monkeypatch.setattr(compiling, "_PACKAGE", package)
    tree, fingerprint = package / "engines" / "tree", compiling._fingerprint.__wrapped__
    modules = tree / "bitsets" / "swaps.py", tree / "covers.py"

    def changed_by(edited):
        before = list(map(fingerprint, modules))
        edited.write_text(edited.read_text() + "\n")
        return [fingerprint(module) != old for module, old in zip(modules, before, strict=True)]

    assert changed_by(tree / "bitsets" / "rowsets.py") == [True, False]
    assert changed_by(tree / "simd" / "bits.py") == [True, True]
    assert changed_by(package / "models" / "trees" / "forest.py") == [True, True]


def test_the_users_own_numba_functions_compile_in_silence(capsys):
    compiling._explain_pause.cache_clear()
    without_module = {}
    exec("def f(x): return x + 1", without_module)
    assert numba.njit(without_module["f"])(1) == 2
    assert not capsys.readouterr().err


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_another_thread_compiles_can_compile():
    began = threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            began.set()
            threading.Event().wait(0.3)

    threading.Thread(target=compile_slowly).start()
    began.wait()
    child = multiprocessing.get_context("fork").Process(
        target=numba.njit(double), args=(1,), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


AFTER_WARM_UP = """
import importlib, pkgutil
import catboost, numpy as np, pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from paribus import Explainer
from paribus.engines import tree
from paribus.engines.tree.compiling import KERNELS
from paribus.engines.tree.warm_up import warm_up

warm_up()
for module in pkgutil.walk_packages(tree.__path__, tree.__name__ + "."):
    importlib.import_module(module.name)
print([each.__name__ for each in KERNELS if not each.signatures])
before = [len(each.signatures) for each in KERNELS]

X = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 3)), columns=list("abc"))
X["label"] = (X["c"] * 2).astype(int)
y = X["a"] * X["label"] > 0
quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
for model in [
    HistGradientBoostingClassifier(max_iter=3).fit(X, y),
    RandomForestRegressor(2).fit(X, X["b"]),
    catboost.CatBoostClassifier(200, depth=2, cat_features=["label"], **quiet).fit(X, y),
]:
    ex = Explainer(model, X[:200], y[:200], engine="tree", sample_weight=np.arange(200))
    ex.pdp(grid=3), ex.pdp(("a", "b"), grid=2), ex.ale("a"), ex.importance(), ex.shap(X[:1])
    ex.shap(background="training"), ex.shap(X[:1], scale="response", method="sampling")
print([each.__name__ for each, n in zip(KERNELS, before) if len(each.signatures) > n])
"""


def test_after_warm_up_nothing_is_left_to_compile():
    done = subprocess.run([sys.executable, "-c", AFTER_WARM_UP], capture_output=True, text=True)
    assert done.stdout == "[]\n[]\n", done.stderr
