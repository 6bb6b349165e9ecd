"""Every table that a result returns can be written to Parquet as it is."""

import inspect
import io
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import paribus
from tests.results import samples

pytest.importorskip("pyarrow")


def tables_of(result):
    """From each public attribute, and each method that needs no argument and gives a frame."""
    for name in dir(result):
        member = inspect.getattr_static(result, name)
        if name.startswith("_") or name == "table":  # that one has the columns of X, as they are
            continue
        if not inspect.isfunction(member):
            value = getattr(result, name)
        elif "DataFrame" in str(inspect.signature(member).return_annotation):
            needed = [
                p for p in inspect.signature(member).parameters.values() if p.default is p.empty
            ]
            is_refused = name in ("gaps", "shifts") and type(result) is paribus.Comparison
            value = None if needed[1:] or is_refused else getattr(result, name)()
        else:
            continue
        if isinstance(value, pd.DataFrame):
            yield name, value


@cache
def mixed_results():
    """Names, levels, parts and row labels that each mix numbers with text."""
    random = np.random.default_rng(0)
    columns = {7: random.normal(size=120), "size": [1, "L", None] * 40, "new": [True, False] * 60}
    X = pd.DataFrame(columns, index=pd.Index([*range(119), "last"]))
    X["span"] = pd.cut(random.random(120), 2)

    def model(rows):
        return rows[7] * (1 + (rows["size"] == "L")) + rows["new"]

    y = model(X) + random.normal(size=120)
    ex, plain = (paribus.Explainer(each, X, y) for each in (model, lambda rows: rows[7]))
    classes = paribus.Explainer(LogisticRegression().fit(X[[7]], np.arange(120) % 3), X[[7]])
    with warnings.catch_warnings(action="ignore"):
        return {
            "pdp": ex.pdp(grid=3),
            "pdp by": ex.pdp(7, by="size", grid=3),
            "pairs": ex.pdp([(7, "size"), ("new", "span")], grid=3),
            "ice": ex.ice(grid=3),
            "ale": ex.ale(bins=2),
            "m_plot": ex.m_plot(bins=2),
            "overlay": ex.overlay(bins=2),
            "extrapolation": ex.extrapolation(grid=3),
            "regions": ex.regions(7, grid=3),
            "importance": ex.importance(),
            "associations": ex.associations(),
            "interactions": ex.interactions(),
            "shap": ex.shap(X[-4:]),
            "shap of classes": classes.shap(rows=3),
            "shap_interactions": ex.shap_interactions(X[-2:]),
            "errors": ex.errors(top=120),
            "counterfactuals": ex.counterfactuals(rows=[0, 1, 119], target=(2, None)),
            "monotonicity": ex.monotonicity({7: "up"}),
            "models": paribus.compare({1: ex, "plain": plain}),
            "parts": paribus.compare(ex.split("size")),
        }


def faults(results):
    for key, result in results.items():
        for name, table in tables_of(result):
            try:
                back = pd.read_parquet(io.BytesIO(table.to_parquet()))
                assert back.shape == table.shape
            except Exception as error:
                yield f"{key}.{name}: {error!r:.200}"


def test_the_tables_of_every_class_of_result_can_be_written():
    assert not (found := list(faults(samples.results()))), "\n".join(found)


@pytest.mark.filterwarnings("ignore:The DataFrame has column names of mixed type")
def test_they_can_be_written_where_names_and_labels_mix_numbers_with_text():
    assert not (found := list(faults(mixed_results()))), "\n".join(found)
