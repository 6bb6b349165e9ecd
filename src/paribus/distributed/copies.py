"""Numbering equal rows across partitions, so that each row has a key of its own.

Equal rows of X are numbered by their variant (a hash of weight and y), and only then by position,
so that sorting the table cannot move a key to another y. Dask's shuffle brings each hash's counts
together. What comes back to a partition is how many copies precede its own, which is nothing
where rows are distinct.
"""

from collections.abc import Sequence
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from paribus.data.dataset import Table
from paribus.data.keys import copy_numbers, row_keys, scramble
from paribus.data.types import Words

_BUCKET_ROWS = 1_000_000
_TALLY = pd.DataFrame(columns=["hash", "variant", "partition", "count"]).astype(
    {"hash": np.uint64, "variant": np.uint64, "partition": np.int32, "count": np.uint64}
)


def tally(table: Table, partition: int) -> pd.DataFrame:
    """How often each row occurs in one partition."""
    hashes, variant = _identities(table)
    _, first, counts = np.unique(_joined(hashes, variant), return_index=True, return_counts=True)
    columns = {"hash": hashes[first], "variant": variant[first], "partition": partition}
    return pd.DataFrame({**columns, "count": counts}).astype(_TALLY.dtypes)


def earlier_copies(client: Any, tallies: Sequence[Any], n_rows: int) -> list[Any]:
    """From each partition's lazy `tally`, its table for `keys_of`, kept on the workers."""
    # Plain tasks, since a peer-to-peer shuffle starts all over when a worker is lost.
    how = {"shuffle_method": "tasks"}
    buckets = 1 + n_rows // _BUCKET_ROWS
    by_hash = dd.from_delayed(tallies, _TALLY).shuffle("hash", npartitions=buckets, **how)
    repeated = by_hash.map_partitions(_count_earlier, meta=_TALLY)
    home = repeated.set_index("partition", divisions=list(range(len(tallies) + 1)), **how)
    return list(dask.persist(*home.to_delayed(), scheduler=client))


def keys_of(table: Table, earlier: pd.DataFrame) -> Words:
    """The keys that a partition's rows have in the whole table; 0 for rows without weight."""
    hashes, variant = _identities(table)
    own = _joined(hashes, variant)
    listed = _joined(earlier["hash"].to_numpy(), earlier["variant"].to_numpy())
    before = np.append(earlier["count"].to_numpy(), np.uint64(0))[pd.Index(listed).get_indexer(own)]
    keys = np.zeros(table.n_rows, np.uint64)
    keys[table.weights > 0] = row_keys(hashes, copy_numbers(own) + before)
    return keys


def _identities(table: Table) -> tuple[Words, Words]:
    counted = table.weights > 0
    return table.hashes()[counted], table.variants()[counted]


def _joined(hashes: Words, variant: Words) -> Words:
    return hashes + scramble(variant)


def _count_earlier(tallies: pd.DataFrame) -> pd.DataFrame:
    repeated = tallies[tallies["hash"].duplicated(keep=False).to_numpy()]
    repeated = repeated.sort_values(["variant", "partition"], ignore_index=True)
    before = repeated.groupby("hash")["count"].cumsum() - repeated["count"]
    return repeated.assign(count=before)[before > 0]
