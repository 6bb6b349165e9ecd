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


def pytest_terminal_summary(terminalreporter):
    """List the tests that lacked a library in the file PARIBUS_SKIPPED, to run them elsewhere."""
    if path := os.environ.get("PARIBUS_SKIPPED"):
        skipped = terminalreporter.stats.get("skipped", [])
        names = {each.nodeid for each in skipped if "could not import" in each.longreprtext}
        Path(path).write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")


@pytest.fixture(scope="session")
def shared():
    """The folder with `data/` (the UCI tables) and `reference/` (values from R)."""
    folder = Path(os.environ.get("PARIBUS_SHARED", "unset"))
    if not (folder / "data").is_dir():
        # CI must not lose these tests by accident, so there it takes "none" to skip them.
        report = pytest.fail if os.environ.get("CI") and folder.name != "none" else pytest.skip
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
