"""Permutation importance: plain, grouped and conditional."""

from collections.abc import Iterator
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from paribus.context.context import Context, refuse_large_result
from paribus.data.arguments.checks import flag, one_of, whole_number
from paribus.data.arguments.messages import Argument, InPython, Message, Y
from paribus.data.arguments.options import REPEATS
from paribus.data.dataset import BLOCK_CELLS, Table
from paribus.data.types import Floats, Groups, Ints
from paribus.engines.contract import group_of_feature, used_features
from paribus.methods.dependence.associations import STRONG, association_sample, association_tiles
from paribus.methods.dependence.donors import (
    Closeness,
    Donors,
    PooledDonors,
    ShuffledDonors,
    of_every_row,
    similar_rows,
)
from paribus.methods.dependence.groups import resolve_groups
from paribus.methods.dependence.similarity import SimilarRows
from paribus.methods.importance.shuffling import Shuffled, shuffle
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.loss import Loss
from paribus.results.importance import Importance

_POOL_ROWS = 50_000
_NOTE_ROWS = 2_000
_NOTE_PAIRS = 2
_NOTE_FEATURES = 256
"""Only the most important features are set against all others, so that the time grows linearly."""


def importance(
    context: Context,
    *,
    groups: Any = None,
    loss: Any = None,
    compare: str = "difference",
    n_repeats: int = REPEATS,
    conditional: bool = False,
) -> Importance:
    """See `Explainer.importance`."""
    as_ratio = one_of("compare", compare, ("difference", "ratio")) == "ratio"
    n_repeats = whole_number("n_repeats", n_repeats)
    conditional = flag("conditional", conditional)
    chosen = resolve_loss(context, loss, ranks=True)
    names, members = resolve_groups(context, groups)
    refuse_large_result(len(names) * n_repeats, "The repeats", "Lower n_repeats.")
    totals = context.for_losses()
    pool = _pool(totals)
    used = used_groups(context, members)
    parts = _shuffles(totals, pool, [members[g] for g in used], chosen, n_repeats, conditional)
    found = reduce(add, parts).among(used, len(members))
    if as_ratio and found.baseline <= 0:
        raise ValueError(
            f"compare='ratio' needs a positive loss on the unchanged rows, but it is "
            f"{found.baseline:g} ({chosen.name}). Use compare='difference'."
        )
    repeats = 1 + found.increases / found.baseline if as_ratio else found.increases
    by_rows, sizes = chosen.per_row is not None, np.abs(found.increases).mean(axis=1)
    covers_rows = by_rows or chosen.is_size_free
    units = "rows" if context.data.n_clusters is None else "clusters"
    associated = (
        () if conditional else _association_notes(context, members, sizes, groups == "auto")
    )
    return Importance(
        features=names,
        values=repeats.mean(axis=1),
        std_error=found.ratio_error / found.baseline if as_ratio else found.difference_error,
        p_values=found.p_values,
        repeats=repeats,
        baseline=found.baseline,
        measure=_measure(chosen, as_ratio),
        members=tuple(tuple(context.schema.names[j] for j in group) for group in members),
        notes=(*_doubts(found, pool), *associated),
        _name="Conditional permutation importance" if conditional else "Permutation importance",
        _errors_cover=f"the sampling of {units} and shuffles"
        if covers_rows
        else "the shuffles alone",
        _origin=float(as_ratio),
        **context.provenance("response", None if by_rows else pool.n_rows),
    )


def used_groups(context: Context, groups: Groups) -> Ints:
    """The groups that may move a prediction; at least one, which gives the baseline."""
    group = group_of_feature(groups, len(context.schema.columns))
    used = np.unique(group[used_features(context.engine)])
    return used if len(used) else group[:1]


def _measure(loss: Loss, as_ratio: bool) -> str:
    name = f"({loss.name})" if "−" in loss.name else loss.name
    return f"{name}, shuffled / unchanged" if as_ratio else f"increase in {name}"


def _doubts(found: Shuffled, pool: Table) -> tuple[str, ...]:
    """Signs that the numbers do not answer the question."""
    if np.count_nonzero(pool.weights) == 1:
        return ("One row has no other to swap values with, so no feature can score. Pass more.",)
    rises = found.increases.mean(axis=1)
    largest = np.abs(rises).argmax()
    if not rises[largest] < -4 * found.difference_error[largest]:
        return ()
    return (
        Message(
            "Shuffling made the loss smaller. Check that ",
            Y,
            " belongs to these rows",
            InPython(", and that a function given as loss is smaller for better predictions"),
            ".",
        ),
    )


def _pool(context: Context) -> Table:
    """The rows that lend their values: all that are in memory, or a sample from a cluster."""
    if isinstance(context.data, Table):
        return context.data
    return context.sample(min(_POOL_ROWS, max(100, BLOCK_CELLS // len(context.schema.columns))))


def _shuffles(
    context: Context, pool: Table, groups: Groups, loss: Loss, n_repeats: int, conditional: bool
) -> Iterator[Shuffled]:
    if not conditional:
        common = _donors(context, pool, loss, SimilarRows(), n_repeats)
        yield shuffle(context, groups, loss, common, resample=loss.is_size_free)
        return
    step = max(1, min(32, BLOCK_CELLS // pool.n_rows))  # each group has shuffles of its own
    for start in range(0, len(groups), step):
        some = groups[start : start + step]
        strata = similar_rows(context, some)
        donors = [_donors(context, pool, loss, each, n_repeats) for each in strata]
        closeness = [Closeness.of(pool, each) if each.inputs else None for each in strata]
        yield shuffle(context, some, loss, donors, loss.is_size_free, closeness)


def _donors(
    context: Context, pool: Table, loss: Loss, strata: SimilarRows, n_repeats: int
) -> Donors:
    if pool is not context.data and loss.per_row is not None:
        return PooledDonors(pool, strata, n_repeats, context.seed)
    stratum = np.zeros(pool.n_rows, dtype=np.int16)
    if strata.count > 1:
        stratum[:] = of_every_row(pool, strata.of)
    return ShuffledDonors.of(pool, stratum, n_repeats, context.random("importance"))


def _association_notes(
    context: Context, groups: Groups, sizes: Floats, is_auto: bool
) -> tuple[str, ...]:
    """Name the strongest pairs that were shuffled apart, if the model uses either feature."""
    names = context.schema.names
    table = association_sample(context, _NOTE_ROWS)
    # Few rows show strong associations by chance: ask for Fisher's z of 4 as well.
    size = float(table.weights.sum() ** 2 / (table.weights @ table.weights))
    threshold = max(STRONG, np.tanh(4 / np.sqrt(max(size - 3, 1))))
    group, count, strongest = group_of_feature(groups, len(names)), 0, []
    count_used = min(_NOTE_FEATURES, np.count_nonzero(sizes[group]))
    leading = np.sort(np.argsort(-sizes[group], kind="stable")[:count_used])
    for first, second, strengths in association_tiles(table, leading):
        a, b = group[first, None], group[second]
        is_split = (strengths >= threshold) & (a != b)
        rows, columns = np.nonzero(np.triu(is_split) if first is second else is_split)
        count += len(rows)
        for top in np.argsort(-strengths[rows, columns], kind="stable")[:_NOTE_PAIRS]:
            pair = sorted((first[rows[top]], second[columns[top]]))
            strongest.append((-strengths[rows[top], columns[top]], *pair))
    if not count:
        return ()
    listed = [
        f"{names[a]} and {names[b]} ({-v:.2f})" for v, a, b in sorted(strongest)[:_NOTE_PAIRS]
    ]
    if (rest := count - len(listed)) > 0:
        listed.append(f"{rest:,} more pair{'s' * (rest > 1)}")
    problem = f"Strongly associated features were permuted separately: {'; '.join(listed)}. Try "
    grouping = () if is_auto else (Argument("groups", "auto"), " or ")
    return (Message(problem, *grouping, Argument("conditional", True), "."),)
