"""Dask frames with chosen partitions."""

from itertools import pairwise

import dask.dataframe as dd


def in_parts(table, cuts):
    """`table` cut at these positions; a repeated one makes an empty partition."""
    parts = [slice(*ends) for ends in pairwise([0, *cuts, len(table)])]
    return dd.from_map(lambda part: table.iloc[part], parts, meta=table.iloc[:0])
