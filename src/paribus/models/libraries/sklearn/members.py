"""The input that scikit-learn's ensembles give to their members."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.types import Floats, Ints, Scale
from paribus.models.libraries import describe
from paribus.models.predictor import Predictor
from paribus.models.wrappers.composition import Part, Site
from paribus.models.wrappers.steps import transform


def on_columns(site: Site, columns: Ints | None = None) -> Site:
    """The site of a member that gets some columns, or all, as an array."""
    from sklearn.compose import ColumnTransformer

    table = transform(site.steps, site.sample)
    runs: list[list[int]] = [[]]  # no one selection may hold a column twice
    for column in range(table.shape[1]) if columns is None else columns.tolist():
        if column in runs[-1]:
            runs.append([])
        runs[-1].append(column)
    kept = [(str(place), "passthrough", run) for place, run in enumerate(runs)]
    picker = ColumnTransformer(kept, sparse_threshold=1.0).set_output(transform="default")
    return replace(site, steps=(*site.steps, picker.fit(table)))


def passed_through(site: Site) -> Part:
    """The stack's own input, as a linear member with one output per column."""
    from sklearn.linear_model import LinearRegression

    width = transform(site.steps, site.sample).shape[1]
    identity = LinearRegression()
    vars(identity).update(coef_=np.eye(width), intercept_=np.zeros(width))
    model = on_columns(site).behind_steps(identity)
    call, described = partial(transform, site.steps), describe(model)
    return Part(_Passthrough(model, call, tuple(range(width)), description=described))


class _Passthrough(Predictor):
    """Its outputs are cells, which unlike predictions may be missing."""

    def predict(self, table: Any, scale: Scale) -> Floats:
        cells = self.respond(table)
        return np.asarray(cells.toarray() if sparse.issparse(cells) else cells, np.float64)
