"""The check that a reading must pass before it serves: it reproduces the model's predictions."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from paribus.data.dataset import Table
from paribus.data.table.schema import Schema
from paribus.data.types import Floats
from paribus.engines.contract import Engine
from paribus.engines.tree.checking.probes import Probes, cell_probes, node_probes, without_refused
from paribus.engines.tree.engine import TreeEngine
from paribus.engines.tree.mixing import MixingEngine
from paribus.engines.tree.row_lists.routing import raw_scores
from paribus.engines.tree.statistics.columns import (
    combines_columns,
    first_labels,
    with_statistics_encoded,
)
from paribus.engines.tree.statistics.engine import CombinationsEngine
from paribus.models.adapting import adapt
from paribus.models.links import reproduces
from paribus.models.pipelines.encodings import (
    DirectEncoding,
    DtypeMattersError,
    Unchanged,
    Unfolding,
)
from paribus.models.predictor import Predictor
from paribus.models.tree_model import TreeModel, Unsupported
from paribus.models.trees.candidate import Candidate
from paribus.models.trees.forest import Forest

_LINK_ROWS = 256
"""Of each call's rows, how many also check the link, which takes a second prediction."""

_MAX_ROUNDING = 0.01
"""The most that single precision may move the predictions, as a part of their range."""


class _Answer(NamedTuple):
    rows: Floats
    raw: Floats
    follows_link: bool


def verified_engine(
    predictor: Predictor, candidate: Candidate, check_rows: Table, schema: Schema | None = None
) -> tuple[Engine, int]:
    """The engine for a reading and the number of rows compared, or else `Unsupported`.

    The reading is of X's own columns. The engine takes rows of `schema`, which may fold some.
    """
    count, trees = _verify(predictor, candidate, check_rows), candidate.trees
    schema = schema or check_rows.schema
    if candidate.mixes:
        made = np.arange(len(trees.encoding.owner))
        alone = replace(trees, encoding=Unchanged(made))
        last = _engine(predictor, Schema.of(np.zeros((1, len(made)))), alone)
        return MixingEngine(predictor, schema, trees.encoding, last), count
    if schema.blocks:
        owner = schema.owner[trees.encoding.owner]
        trees = replace(trees, encoding=Unfolding(trees.encoding, owner))
    return _engine(predictor, schema, trees), count


def _engine(predictor: Predictor, schema: Schema, trees: TreeModel) -> Engine:
    if combines_columns(trees.statistics):
        return CombinationsEngine(predictor, schema, trees)
    return TreeEngine(predictor, schema, with_statistics_encoded(trees))


def _verify(predictor: Predictor, candidate: Candidate, check_rows: Table) -> int:
    trees, direct, forest = candidate.trees, candidate.last_encoding, _by_input(candidate.trees)
    whole = _Check(
        predictor, with_statistics_encoded(trees), check_rows.schema, candidate.arithmetic
    )
    used = np.arange(len(check_rows.schema.columns)) if candidate.mixes else trees.encoding.owner
    probes: Iterable[Probes] = cell_probes(check_rows, used)
    if trees.encoding is direct:
        probes = chain(probes, node_probes(forest, direct, check_rows))
        return whole.run(check_rows.rows(), without_refused(probes, direct))
    # Thresholds cannot be reached through a pipeline, so its last step is probed alone as well.
    # That is the sharper check, and spares us many slow calls of a pipeline that refuses NaN.
    count = replace(whole, max_refusals=3).run(check_rows.rows(), probes)
    schema = Schema.of(candidate.last_table)
    encoded = Table(schema, schema.read(candidate.last_table))
    last = adapt(predictor.description.estimator, candidate.last_table, None)
    unpiped = with_statistics_encoded(replace(trees, encoding=direct))
    alone = _Check(last, unpiped, schema, candidate.arithmetic)
    probes = without_refused(node_probes(forest, direct, encoded), direct)
    return count + alone.run(encoded.rows(slice(16)), probes)


def _by_input(trees: TreeModel) -> Forest:
    """The forest to steer probes by. A split on a statistic draws one of its labels anew."""
    if trees.statistics is None:
        return trees.forest
    inputs = np.append(first_labels(trees.statistics), -1)  # the last entry serves the leaves
    return trees.forest._replace(column=inputs[trees.forest.column])


@dataclass(frozen=True)
class _Check:
    predictor: Predictor
    trees: TreeModel
    schema: Schema
    arithmetic: type[np.floating[Any]]
    max_refusals: int = 16
    """How often the model may refuse a batch of probes before the rest of it is given up."""

    def run(self, real: Floats, probes: Iterable[Probes]) -> int:
        kinds = list(probes)
        if self._takes_missing_as_numbers:
            answered = self._together([real], kinds)
        else:
            plain = [kind for kind in kinds if not kind.are_missing]
            missing = [kind for kind in kinds if kind.are_missing]
            answered = [*self._together([real], plain), *self._together([], missing)]
        encoded, raw = map(np.concatenate, zip(*self._encoded(answered), strict=True))
        self._compare(encoded, raw)
        if not all(answer.follows_link for answer in answered):
            raise Unsupported("its link does not reproduce its predictions on the check rows")
        return len(encoded)

    @property
    def _takes_missing_as_numbers(self) -> bool:
        """Otherwise they get a call of their own: they could be refused, or change a dtype."""
        encoding = self.trees.encoding
        are_floats = all(c.kind == "numeric" and not c.is_integer for c in self.schema.columns)
        return are_floats and isinstance(encoding, DirectEncoding) and encoding.inputs.takes_nan

    def _encoded(self, answered: list[_Answer]) -> Iterator[tuple[Floats, Floats]]:
        """Each call's rows by themselves, so that the steps see the dtypes that the model saw."""
        for rows, raw, _ in answered:
            with suppress(DtypeMattersError):  # a method would be refused such rows too
                yield self.trees.encoding(self.schema, rows), raw

    def _ask(self, rows: Floats) -> _Answer:
        raw = self.predictor.predict(self.schema.write(rows), "raw")
        if self.trees.link is None:
            return _Answer(rows, raw, True)
        some = raw[:, 0].argsort()[
            np.linspace(0, len(raw) - 1, min(len(raw), _LINK_ROWS), dtype=int)
        ]
        response = self.predictor.predict(self.schema.write(rows[some]), "response")
        return _Answer(rows, raw, reproduces(self.trees.link, raw[some], response))

    def _together(self, real: list[Floats], kinds: list[Probes]) -> list[_Answer]:
        """The answers in one call, or piece by piece if the model refuses some probe."""
        try:
            return [self._ask(np.concatenate([*real, *(each.rows for each in kinds)]))]
        except Exception:
            return [*map(self._ask, real), *chain.from_iterable(map(self._accepted, kinds))]

    def _accepted(self, probes: Probes) -> Iterator[_Answer]:
        """The answers to the probes that the model takes, found by halving the features."""
        batches, refusals = [np.unique(probes.feature)], 0
        while batches and len(probes.rows) and refusals < self.max_refusals:
            features = batches.pop(0)
            try:
                yield self._ask(probes.rows[np.isin(probes.feature, features)])
            except Exception:  # whatever it raises, no method could use such rows either
                refusals += 1
                batches += np.array_split(features, 2) if len(features) > 1 else []

    def _compare(self, encoded: Floats, expected: Floats) -> None:
        forest = self.trees.forest
        difference = raw_scores(forest, encoded) - expected
        error = np.abs(difference)
        # A sum is no larger than its terms together, so most rows pass without finding those.
        doubtful = np.flatnonzero(~(error <= self._rounding(np.abs(expected))).all(axis=1))
        sizes = forest._replace(base=np.abs(forest.base), value=np.abs(forest.value))
        allowed = self._rounding(raw_scores(sizes, encoded[doubtful]))
        wrong = doubtful[~(error[doubtful] <= allowed).all(axis=1)]
        if len(wrong):
            raise Unsupported(
                f"the trees as read do not reproduce its predictions on {len(wrong):,} of "
                f"{len(encoded):,} check rows (off by up to {error[wrong].max():.3g})"
            )
        is_blurred = np.ptp(difference, axis=0) / 2 > _MAX_ROUNDING * np.ptp(expected, axis=0)
        if self.arithmetic is np.float32 and is_blurred.any():
            raise Unsupported("its own single-precision rounding is large beside its effects")

    def _rounding(self, size: Floats) -> Floats:
        """How far rounding alone can move a sum whose terms have this total magnitude."""
        n_terms = np.bincount(self.trees.forest.output).max()
        steps = float(np.finfo(self.arithmetic).eps) * (8 + 4 * np.sqrt(n_terms))
        # Going back through a link costs an absolute error, however small the score is.
        return np.asarray(steps * (size + (self.trees.link is not None)))
