import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def odd_table():
    """300 rows: a plain column `x`, and one of each awkward kind."""
    random, n = np.random.default_rng(0), 300
    is_missing = random.random(n) < 0.15
    return pd.DataFrame(
        {
            "x": random.normal(size=n),
            "partly missing": np.where(is_missing, np.nan, random.normal(size=n)),
            "empty": np.full(n, np.nan),
            "no labels": pd.Categorical([None] * n, ["a"]),
            "constant": np.full(n, 0.1),
            "zeros": np.where(random.random(n) < 0.96, 0, random.random(n)),
            "outlier": np.r_[1e300, random.normal(size=n - 1)],
            "infinite": np.r_[np.inf, -np.inf, random.normal(size=n - 2)],
            "nullable": pd.Series(random.integers(0, 9, n), dtype="Int64").mask(is_missing),
            "flag": random.random(n) < 0.5,
            "text": pd.Series(random.choice(list("abc"), n)).mask(is_missing),
            "unused": pd.Categorical(random.choice(list("ab"), n), list("zba")),
            "identifier": [f"row {i}" for i in range(n)],
            "when": pd.date_range("2020", periods=n, tz="Asia/Tokyo"),
            "tiny": 1e-12 * random.normal(size=n),
        }
    )
