"""Working on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from paribus.cli.extras import require
from paribus.cli.inputs import Options
from paribus.cli.wording import note

_ROWS_TO_FIT = 200_000


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client of the scheduler at `address`, or None."""
    if address is None:
        yield None
        return
    distributed = require("distributed", "--scheduler")
    try:
        client = distributed.Client(address)
    except (OSError, ValueError) as error:
        raise OSError(f"--scheduler: no Dask scheduler answers at {address}. {error}") from error
    with client:
        if not client.nthreads():
            raise OSError(f"--scheduler: the cluster at {address} has no workers. Start some.")
        yield client


def open_parquet(inputs: Options) -> Any:
    """A lazy frame, or a sample to fit on. The workers must see the files at the same path."""
    if inputs.missing:
        raise ValueError("--missing does not apply to Parquet on a cluster. Store nulls instead.")
    require("pyarrow", "Reading Parquet")
    frame = require("dask.dataframe", "--scheduler").read_parquet(inputs.data.resolve())
    if not len(frame.columns):
        raise ValueError(f"{inputs.data} holds no Parquet files.")
    frame = frame.reset_index() if frame.index.name else frame
    return frame if inputs.model else _sample_to_fit(frame, inputs.seed)


def partitions_of(frame: Any) -> Iterator[pd.DataFrame]:
    """The partitions in order, fetched one per worker at a time."""
    client, parts = require("distributed", "--scheduler").get_client(), frame.to_delayed()
    step = max(1, len(client.nthreads()))
    for start in range(0, len(parts), step):
        yield from client.compute(parts[start : start + step], sync=True)


def _sample_to_fit(frame: Any, seed: int) -> pd.DataFrame:
    """As many rows as one machine quickly fits a model on. The index counts rows from 1."""
    sizes = frame.map_partitions(len).compute().tolist()
    total = sum(sizes)
    if not total:
        raise ValueError("The Parquet files have no rows.")
    chosen = np.sort(np.random.default_rng(seed).choice(total, min(total, _ROWS_TO_FIT), False))
    if len(chosen) < total:
        note(f"Without --model, only a random {len(chosen):,} of the {total:,} rows are used.")
    ends = np.cumsum(sizes)
    picks = zip(np.split(chosen, np.searchsorted(chosen, ends[:-1])), ends - sizes, strict=True)
    parts = [
        part.take(rows - start)
        for part, (rows, start) in zip(frame.to_delayed(), picks, strict=True)
    ]
    return pd.concat(require("dask", "--scheduler").compute(*parts)).set_axis(chosen + 1)
