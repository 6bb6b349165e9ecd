import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from paribus.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out))

    def error(self):
        """The message of a failure, which must be one line on standard error."""
        assert self.status != 0
        assert self.out == ""
        (line,) = self.err.splitlines()
        assert line.startswith("paribus: error: ")
        return line


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs the command in an empty folder. Its first argument is split at spaces."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PARIBUS_TRACEBACK", raising=False)

    def call(words, *more):
        capfd.readouterr()
        status = main([*words.split(), *map(str, more)])
        return Outcome(status, *capfd.readouterr())

    with threadpool_limits(1):  # on tables this small, threads only wait for each other
        yield call


@pytest.fixture
def houses(tmp_path):
    """A table with every kind of column, also saved as houses.csv."""
    random, n = np.random.default_rng(0), 240
    frame = pd.DataFrame(
        {
            "floor area": random.uniform(30, 2000, n).round(1),
            "rooms": random.integers(1, 6, n),
            "city": random.choice(["Zürich", "Porto", "Malmö"], n),
            "garden": random.random(n) < 0.5,
        }
    )
    premium = frame["city"].map({"Zürich": 900, "Porto": 0, "Malmö": 300})
    noise = random.normal(0, 150, n)
    frame["price"] = (frame["floor area"] + premium + 80 * frame["rooms"] + noise).round(2)
    frame.to_csv(tmp_path / "houses.csv", index=False)
    return frame
