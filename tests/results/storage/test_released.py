"""Files that a release wrote keep opening.

`released/` holds such files, each with the table that it gave then. Never rewrite one: if a test
here fails, mend the code, or add to `UPGRADES`. A new class or format gets a file of its own:
`python -m tests.results.storage.test_released` writes those that are absent.
"""

import io
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

import paribus
from paribus.results.storage.classes import VERSION
from tests.results.samples import CLASSES, results

RELEASED = Path(__file__).parent / "released"


def assert_works(result, csv):
    then, now = (pd.read_csv(io.StringIO(t)) for t in (csv, result.to_frame().to_csv(index=False)))
    # Versions of pandas write whole seconds differently.
    then, now = (table.replace(r"\.0+(?=[+-])", "", regex=True) for table in (then, now))
    pd.testing.assert_frame_equal(now[then.columns], then)
    assert "<table" in result._repr_html_()
    assert result.plot() is not None
    pyplot.close()


@pytest.mark.parametrize("name", CLASSES)
def test_the_file_of_each_class_and_format_gives_the_table_that_it_gave(name):
    paths = list(RELEASED.glob(f"format_*/{name}.paribus"))
    assert RELEASED / f"format_{VERSION}" / f"{name}.paribus" in paths
    for path in paths:
        result = paribus.load(path)
        assert type(result) is getattr(paribus, name)
        assert_works(result, path.with_suffix(".csv").read_text("utf-8"))


if __name__ == "__main__":
    (folder := RELEASED / f"format_{VERSION}").mkdir(exist_ok=True)
    for name, result in results().items():
        if not (path := folder / f"{name}.paribus").exists():
            result.save(path)
            result.to_frame().to_csv(path.with_suffix(".csv"), index=False)
