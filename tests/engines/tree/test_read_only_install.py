import os
import shutil
import subprocess
import sys
from pathlib import Path

import paribus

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
