"""`MultiOutputRegressor` and `MultiOutputClassifier`: one estimator for each target."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus.data.types import Floats
from paribus.models import libraries, links
from paribus.models.description import Description, Objective
from paribus.models.tree_model import Unsupported
from paribus.models.trees.reading import Reading
from paribus.models.wrappers.steps import transform


def describe(whole: Description) -> Description:
    estimators = whole.estimator.estimators_
    parts = list(map(libraries.describe, estimators))
    first, counts = parts[0], [len(getattr(each, "classes_", ())) or 1 for each in estimators]
    whole = replace(
        whole,
        objective=Objective.common(part.objective for part in parts),
        intercept=first.intercept and partial(_intercepts, [part.intercept for part in parts]),
        read=partial(_side_by_side, [part.read for part in parts])
        if first.read and not first.steps
        else None,
        unread=first.unread,
        takes_offset=first.takes_offset,
    )
    found = [
        links.LOGIT if part.link is links.SOFTMAX and count == 2 else part.link
        for part, count in zip(parts, counts, strict=True)
        if part.link
    ]
    if len(found) < len(parts):
        return whole
    # Once a target has over two classes, every class of every target is an output.
    widths = counts if max(counts) > 2 else [1] * len(counts)
    is_one = max(widths) == 1 and len({link.units for link in found}) == 1
    link = found[0] if is_one else links.side_by_side(found, widths)
    return replace(whole, score=partial(_scores, parts, widths), link=link)


def _scores(parts: list[Any], widths: list[int], table: Any) -> Floats:
    columns = []
    for part, width in zip(parts, widths, strict=True):
        own = np.reshape(part.score(transform(part.steps, table)), (table.shape[0], -1))
        own = np.diff(own) if own.shape[1] == 2 else own  # two softmax scores
        columns.append(own if own.shape[1] == width else own * [-1, 1])
    return np.hstack(columns)


def _intercepts(calls: list[Any]) -> Floats:
    return np.concatenate([call() for call in calls])


def _side_by_side(readers: list[Any], table: Any) -> Reading:
    parts: list[Reading] = [read(table) for read in readers]
    first = parts[0]
    if any(len(part.base) > 1 for part in parts):
        raise Unsupported("one of its targets has several outputs")
    if any(part.inputs.labels != first.inputs.labels for part in parts):
        raise Unsupported("its estimators code their labels differently")
    inputs = replace(
        first.inputs,
        zero_is_missing={j: z for part in parts for j, z in part.inputs.zero_is_missing.items()},
        truncated=frozenset(j for part in parts for j in part.inputs.truncated),
    )
    trees = [replace(tree, output=k) for k, part in enumerate(parts) for tree in part.trees]
    return replace(first, trees=trees, base=np.hstack([part.base for part in parts]), inputs=inputs)
