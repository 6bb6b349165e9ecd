"""A sample of each period of a Dask frame, which `drift` then takes as a table in memory."""

from typing import Any, cast

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from paribus.data.arguments.checks import is_key, position_of
from paribus.data.dataset import BLOCK_CELLS
from paribus.data.types import Bools
from paribus.distributed.partitions import RawPartition, pieces_of
from paribus.methods.improving.drift.periods import Batch, by_day, periods_of

_SAMPLED_CELLS = 4 * BLOCK_CELLS
_ADDED = {"by": "__period__", "clusters": "__cluster__"}


def sample_periods(batch: Batch, client: Any) -> tuple[Batch, dict[str, int]]:
    """The sample, and by period the rows of positive weight in the whole frame."""
    X, keys = batch.X, {}
    for argument, name in _ADDED.items():
        given = keys[argument] = getattr(batch, argument)
        if isinstance(given, dd.Series):
            X, keys[argument] = X.assign(**{name: given}), name
        elif is_key(given):
            keys[argument] = X.columns[position_of(given, tuple(X.columns), "column")]
        elif given is not None:
            raise TypeError(
                f"X is a Dask frame, so {argument} must be one of its columns or a Dask series, "
                f"not {type(given).__name__}."
            )
    pieces, by = pieces_of(X, batch.y, batch.sample_weight), keys["by"]
    tallies = dask.compute(*(dask.delayed(_tally)(each, by) for each in pieces), scheduler=client)
    tally = pd.concat([each for each in tallies if len(each)] or tallies)
    names, codes = periods_of(tally.index.to_series())
    counts = np.bincount(codes, tally, len(names))
    each_period = _SAMPLED_CELLS / len(X.columns) / (int(np.count_nonzero(counts)) or 1)
    shares = pd.Series(each_period / np.maximum(counts, 1)[codes], tally.index)
    shares = shares[~shares.index.duplicated()]
    drawn = dask.compute(*(dask.delayed(_draw)(e, by, shares) for e in pieces), scheduler=client)
    drawn = [each for each in drawn if len(each[0])] or drawn
    X, y, weights = (
        None if parts[0] is None else pd.concat(parts) for parts in zip(*drawn, strict=True)
    )
    if isinstance(batch.by, dd.Series):
        keys["by"] = cast(pd.DataFrame, X).pop(by).rename(batch.by.name)
    sample = Batch(X, y, keys["by"], weights, keys["clusters"])
    return sample, dict(zip(names, counts.astype(int).tolist(), strict=True))


def _days(piece: RawPartition, by: Any) -> pd.Series:
    return pd.Series("new", piece.X.index) if by is None else by_day(piece.X[by])


def _is_counted(piece: RawPartition) -> Bools:
    weights = piece.weights()
    return np.ones(len(piece.X), np.bool_) if weights is None else weights > 0


def _tally(piece: RawPartition, by: Any) -> pd.Series:
    return _days(piece, by)[_is_counted(piece)].value_counts(dropna=False)


def _draw(piece: RawPartition, by: Any, shares: pd.Series) -> tuple[Any, Any, Any]:
    """Each row is kept with its period's share, by a hash of its label and content."""
    chances = pd.util.hash_pandas_object(piece.X).to_numpy() / 2.0**64
    kept = _is_counted(piece) & (chances < shares.reindex(_days(piece, by)).to_numpy())
    X, y, weights = (
        None if e is None else e[kept] for e in (piece.X, piece.y, piece.sample_weight)
    )
    return X, y, weights
