"""Oblivious trees, which ask one question on each level: the answers are the leaf's number.

Each distinct question is answered once, for 64 rows at a time. After a change to some columns,
only the trees that have a changed answer are looked at again.
"""

from typing import NamedTuple

import numpy as np

from paribus.data.types import Bools, Floats, Ints, Words
from paribus.engines.tree.compiling import kernel
from paribus.engines.tree.pieces import tree_runs
from paribus.engines.tree.points import copy
from paribus.engines.tree.simd.bits import WORD, aligned
from paribus.engines.tree.simd.lanes import spread
from paribus.engines.tree.splits import by_column, left_word
from paribus.models.tree_model import Unsupported
from paribus.models.trees.forest import Forest


class ObliviousTrees(NamedTuple):
    asker: Ints
    """By question: one node that asks it."""
    question: Ints
    """`(bits, trees)`: what sets each bit of a leaf's number. The one past the last sets none."""
    leaf_starts: Ints
    values: Floats
    """`(k, leaves)`."""

    @classmethod
    def of(cls, forest: Forest) -> "ObliviousTrees":
        if (np.diff(forest.roots) != (2 << forest.depth) - 1).any():
            raise Unsupported("it combines columns in trees that are not symmetric")
        level = forest.depth - 1 - np.arange(forest.depth.max())[:, None]
        nodes = (forest.roots[:-1] + level)[level >= 0]  # down the left edge of each tree
        size = forest.table_size[nodes]  # a one-hot split's table ends just after its label
        cut = np.where(size > 0, size, forest.threshold[nodes])
        kind = 2 * forest.column[nodes] + forest.missing_left[nodes]
        _, first, found = np.unique(
            np.c_[kind, cut], return_index=True, return_inverse=True, axis=0
        )
        question = np.full(level.shape, len(first))
        question[level >= 0] = found.ravel()
        values = np.ascontiguousarray(forest.value[forest.right < 0].T)
        return cls(nodes[first], question, np.cumsum([0, *(1 << forest.depth)]), values)

    def answers(self, forest: Forest, columns: Floats) -> Words:
        """`(questions + 1, words)`: the rows that go right."""
        none = np.zeros((len(self.asker) + 1, columns.shape[1] // WORD), np.uint64)
        self.answer_again(forest, columns, np.ones(len(columns), np.bool_), none)
        return none

    def answer_again(
        self, forest: Forest, columns: Floats, is_changed: Bools, answers: Words
    ) -> Ints:
        """Update `answers` for some changed columns, and give the trees to which that matters."""
        differs = np.zeros(len(answers), np.bool_)
        _answer(forest, self.asker, columns, is_changed, answers, differs)
        return np.flatnonzero(differs.take(self.question).any(axis=0))

    def scores(self, answers: Words, trees: Ints) -> Floats:
        """`(k, rows)`: the sum of some trees."""
        n_rows = answers.shape[1] * WORD
        scores = np.zeros((len(self.values), n_rows))
        bits = np.empty((len(self.question), answers.shape[1]), np.uint64)
        _add_trees(self, answers, trees, bits, aligned(n_rows, dtype=np.uint32), scores)
        return scores

    def own_scores(self, forest: Forest, encoded: Floats) -> Floats:
        """`(n, k)` sums of the whole forest."""
        answers, trees = self.answers(forest, by_column(encoded)), np.arange(len(forest.depth))
        parts = (self.scores(answers, trees[run]) for run in tree_runs(forest))
        return sum(parts, forest.base[:, None])[:, : len(encoded)].T


def is_oblivious(forest: Forest) -> bool:
    """Whether all splits are numeric, and each is the same as the leftmost of its level."""
    asked = np.where(forest.right >= 0, [forest.column, forest.threshold, forest.missing_left], -1)
    nodes = leftmost = forest.roots[:-1]
    while len(nodes):
        if (asked[:, nodes] != asked[:, leftmost]).any():
            return False
        inner = forest.right[nodes] >= 0
        nodes = np.append(nodes[inner] + 1, forest.right[nodes[inner]])
        leftmost = np.tile(leftmost[inner] + 1, 2)
    return not forest.table_size.any() and forest.value.shape[1] == len(forest.base)


@kernel
def _answer(
    forest: Forest, asker: Ints, columns: Floats, is_changed: Bools, answers: Words, differs: Bools
) -> None:
    for question in range(len(asker)):
        node = asker[question]
        if is_changed[forest.column[node]]:
            values, known, flipped = columns[forest.column[node]], answers[question], np.uint64(0)
            for word in range(len(known)):
                goes_right = ~left_word(forest, node, values, word)
                flipped |= goes_right ^ known[word]
                known[word] = goes_right
            differs[question] = flipped != 0


@kernel
def _add_trees(
    model: ObliviousTrees, answers: Words, trees: Ints, bits: Words, leaf: Ints, scores: Floats
) -> None:
    for tree in trees:
        for bit in range(len(bits)):
            copy(answers[model.question[bit, tree]], bits[bit])
        for word in range(bits.shape[1]):
            spread(leaf, bits, word, len(bits))
        for output in range(len(scores)):
            values, out = model.values[output, model.leaf_starts[tree] :], scores[output]
            for row in range(len(out)):
                out[row] += values[leaf[row]]
