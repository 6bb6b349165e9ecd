import os
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings

matplotlib.use("Agg")

_COMMON = {
    "deadline": None,
    "database": None,
    "suppress_health_check": list(HealthCheck),
    "phases": [Phase.explicit, Phase.generate],  # cases are seeds, which do not shrink
}
settings.register_profile("quick", max_examples=25, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=400, **_COMMON)
settings.load_profile(os.environ.get("PARIBUS_HYPOTHESIS", "quick"))


@pytest.fixture(scope="session")
def shared():
    """The folder with `data/` (the UCI tables) and `reference/` (values from R)."""
    folder = Path(os.environ.get("PARIBUS_SHARED", "unset"))
    if not (folder / "data").is_dir():
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report("set PARIBUS_SHARED to the folder that holds data/ and reference/")
    return folder


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def make_frame(request):
    """Builds a table from a dict or a pandas frame, once in each frame library."""
    if request.param == "pandas":
        return pd.DataFrame
    if request.param == "polars":
        return lambda data: pytest.importorskip("polars").from_pandas(pd.DataFrame(data))
    arrow = pytest.importorskip("pyarrow")
    return lambda data: arrow.Table.from_pandas(pd.DataFrame(data), preserve_index=False)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")
