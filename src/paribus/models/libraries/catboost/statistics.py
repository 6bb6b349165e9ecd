"""CatBoost's target statistics ("CTRs"): counts from training, for each combination of labels."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paribus.data.types import Floats, Words
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import MIXER, Statistics

Json = dict[str, Any]

_NO_KEY = np.iinfo(np.uint64).max
"""The export lists one empty slot of each hash table under this key."""


class Component(NamedTuple):
    """One part of a combination, as `Statistics` describes it."""

    column: int
    low: float = np.nan
    high: float = np.inf
    takes_missing: bool = False


class Combination(NamedTuple):
    parts: Sequence[Component]
    keys: Words
    values: Sequence[Floats]
    """By statistic: its value for a key that training never had, then for each key."""


def read_statistics(
    model: Json, first: int, part_of: Callable[[Json], Component]
) -> tuple[Statistics, list[int]]:
    """The statistics, and for each of the model's own in turn, the column that holds it."""
    listed = model["features_info"]["ctrs"]
    by_parts: dict[str, list[int]] = {}
    for place, statistic in enumerate(listed):
        by_parts.setdefault(str(statistic["elements"]), []).append(place)
    counts = {name: _Counts.of(table) for name, table in model["ctr_data"].items()}

    def combination(alike: list[Json]) -> Combination:
        tables = [counts[statistic["identifier"]] for statistic in alike]
        keys = np.unique(np.concatenate([table.keys for table in tables]))
        values = [_values(*pair, keys) for pair in zip(alike, tables, strict=True)]
        return Combination(list(map(part_of, alike[0]["elements"])), keys, values)

    combinations = [combination([listed[i] for i in places]) for places in by_parts.values()]
    columns = first + np.argsort(np.concatenate(list(by_parts.values())))
    return join_combinations(first, combinations), columns.tolist()


def join_combinations(first: int, combinations: Sequence[Combination]) -> Statistics:
    parts = [part for each in combinations for part in each.parts]
    values = [statistic for each in combinations for statistic in each.values]
    column, low, high, takes_missing = map(np.array, zip(*parts, strict=True))
    return Statistics(
        first=first,
        part_starts=np.cumsum([0, *(len(each.parts) for each in combinations)]),
        statistic_starts=np.cumsum([0, *(len(each.values) for each in combinations)]),
        column=column,
        low=low,
        high=high,
        takes_missing=takes_missing,
        **_index([each.keys for each in combinations]),
        value_starts=np.cumsum([0, *map(len, values[:-1])]),
        values=np.concatenate(values),
    )


class _Counts(NamedTuple):
    keys: Words
    counts: Floats
    """By key: its rows in each class of the target, all its rows, or their sum and number."""
    most: int
    """What counts of all rows are divided by."""

    @classmethod
    def of(cls, table: Json) -> "_Counts":
        cells = np.array(table["hash_map"], object).reshape(-1, table["hash_stride"])
        keys = cells[:, 0].astype(np.uint64)
        is_real = keys != _NO_KEY
        return cls(keys[is_real], cells[is_real, 1:].astype(float), table["counter_denominator"])


def _values(statistic: Json, table: _Counts, keys: Words) -> Floats:
    """((good + prior) / (total + prior's weight) + shift) * scale: for no key, then for each."""
    counts = np.zeros((1 + len(keys), table.counts.shape[1]))
    counts[1 + keys.searchsorted(table.keys)] = table.counts
    kind, target = statistic["ctr_type"], statistic["target_border_idx"]
    if kind == "Borders":
        good, total = counts[:, target + 1 :].sum(axis=1), counts.sum(axis=1)
    elif kind == "Buckets":
        good, total = counts[:, target], counts.sum(axis=1)
    elif kind in ("Counter", "FeatureFreq"):
        good, total = counts[:, 0], np.full(len(counts), table.most)
    elif kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
        good, total = counts.T
    else:
        raise Unsupported(f"it has target statistics of the kind {kind}")
    names = "prior_numerator", "prior_denomerator", "shift", "scale"  # as CatBoost spells them
    prior, weight, shift, scale = np.array([statistic[name] for name in names], np.float32)
    share = (good.astype(np.float32) + prior) / (total.astype(np.float32) + weight)
    return np.asarray((share + shift) * scale, np.float64)


def _index(keys: Sequence[Words]) -> dict[str, Any]:
    """All combinations' keys in one sorted list. They are hashes, so their top bits find them."""
    salted = np.concatenate([each + np.uint64(c * MIXER % 2**64) for c, each in enumerate(keys)])
    entry = np.concatenate([1 + np.arange(len(each)) for each in keys])
    order, bits = np.argsort(salted), (4 * len(salted) + 1).bit_length()
    starts = np.arange(2**bits, dtype=np.uint64) << np.uint64(64 - bits)
    return {
        "keys": np.append(salted[order], np.uint64(_NO_KEY)),
        "entry": np.append(entry[order], 0).astype(np.uint32),
        "shift": 64 - bits,
        "directory": salted[order].searchsorted(starts).astype(np.uint32),
    }
