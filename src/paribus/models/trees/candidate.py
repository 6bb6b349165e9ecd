"""From a model, or a pipeline that ends in one, to a forest in the features of X."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paribus.data.dataset import Table
from paribus.data.types import Floats, Ints
from paribus.models.libraries.sklearn.steps import owners
from paribus.models.pipelines.columnwise import confirm, confirm_row_by_row
from paribus.models.pipelines.encodings import (
    DirectEncoding,
    PipelineEncoding,
    StepsEncoding,
    cells_per_row,
)
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel, Unsupported
from paribus.models.trees.forest import Forest, Statistics, Tree, flatten
from paribus.models.trees.reading import Reading
from paribus.models.wrappers.steps import transform


@dataclass(frozen=True)
class Candidate:
    """A reading that has yet to be verified."""

    trees: TreeModel
    arithmetic: type[np.floating[Any]]
    last_encoding: DirectEncoding
    """The way from the last step's own table to the forest."""
    last_table: Any
    """The check rows, as the last step receives them."""
    mixes: str = ""
    """Why the forest's columns cannot be traced to one feature each, if they cannot."""


def read_trees(predictor: Predictor, check_rows: Table) -> Candidate:
    """Read the model's trees, or raise `Unsupported`."""
    read, steps, schema = predictor.description.read, predictor.description.steps, check_rows.schema
    if read is None:
        raise Unsupported(predictor.description.unread)
    table = transform(steps, schema.write(check_rows.rows()))
    reading = read(table)
    forest, statistics, positions = _compact(_forest(reading, predictor), reading)
    taken = positions if reading.places is None else reading.places[positions]
    direct = DirectEncoding(reading.inputs, taken, positions)
    has_covers = all(len(tree.cover) == 1 or tree.cover.any() for tree in reading.trees)
    trees = TreeModel(forest, direct, predictor.link, has_covers, statistics)
    candidate = Candidate(trees, reading.arithmetic, direct, table)
    if not steps:
        return candidate
    way = positions, steps, taken, table.shape[1], cells_per_row(table)
    try:
        owner = np.broadcast_to(owners(steps, schema), table.shape[1])[taken]
        piped = PipelineEncoding(reading.inputs, owner, *way, check_rows.rows())
        confirm(piped, check_rows)
    except Unsupported as reason:
        mixing = StepsEncoding(reading.inputs, np.full(len(taken), -1), *way)
        confirm_row_by_row(mixing, check_rows)
        return replace(candidate, trees=replace(trees, encoding=mixing), mixes=str(reason))
    return replace(candidate, trees=replace(trees, encoding=piped))


def _forest(reading: Reading, predictor: Predictor) -> Forest:
    if not reading.trees:
        raise Unsupported("it has no trees")
    if len(reading.base) == len(predictor.outputs):
        return flatten(reading.trees, reading.base)
    if len(reading.base) == 2 and len(predictor.outputs) == 1:
        return flatten([_contrast(tree) for tree in reading.trees], np.diff(reading.base))
    raise Unsupported(
        f"its trees give {len(reading.base)} outputs, and not {len(predictor.outputs)}"
    )


def _contrast(tree: Tree) -> Tree:
    """The tree's part in the second of two softmax scores less the first: the log-odds."""
    signs: Floats = np.array([-1.0, 1.0])[tree.output : tree.output + tree.value.shape[1]]
    return replace(tree, value=tree.value @ signs[:, None], output=0)


def _compact(forest: Forest, reading: Reading) -> tuple[Forest, Statistics | None, Ints]:
    """The forest and its statistics over only the input columns that matter, and those columns.

    An untested column still matters if the model can refuse its labels.
    """
    strict = [j for j, labels in reading.inputs.labels.items() if labels.can_refuse]
    tested = np.flatnonzero(np.bincount(forest.column + 1)[1:])
    kept = used = np.array(sorted({*tested.tolist(), *strict}) or [0])
    if statistics := reading.statistics:
        kept = np.union1d(used[used < statistics.first], statistics.column)
        used = np.append(kept, statistics.first + np.arange(len(statistics.value_starts)))
        parts = kept.searchsorted(statistics.column)
        statistics = statistics._replace(first=len(kept), column=parts)
    renumbered = np.full(used[-1] + 2, -1, np.int32)  # the last entry serves the leaves
    renumbered[used] = np.arange(len(used))
    return forest._replace(column=renumbered[forest.column]), statistics, kept
