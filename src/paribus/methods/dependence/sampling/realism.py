"""How alike drawn rows and real ones are, by whether a classifier can tell them apart."""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Bools, Floats
from paribus.methods.dependence.sampling.margins import Margin
from paribus.methods.dependence.sampling.sampler import Sampler

_FEWEST_HELD_OUT = 20
_HALVES = 40
_TREE_FEATURES = 8


def realism(
    sampler: Sampler,
    margins: Sequence[Margin],
    weights: Floats,
    is_held_out: Bools,
    random: np.random.Generator,
) -> float:
    """2 (1 − AUC) on the held-out rows, which have no share in the sampler.

    A forest learns from the other rows to tell a real row from a copy with some features drawn.
    `weights` add up to as many rows as they are worth.
    """
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.metrics import roc_auc_score

    n, p = sampler.rows.shape
    if min(int(is_held_out.sum()), round(weights[is_held_out].sum())) < _FEWEST_HELD_OUT:
        return np.nan
    if p == 1:
        return 1.0
    both = np.concatenate([sampler.rows, _half_drawn(sampler, random)])
    table = np.column_stack([_numbers(*each) for each in zip(margins, both.T, strict=True)])
    is_drawn, weights, tested = np.arange(2 * n) >= n, np.tile(weights, 2), np.tile(is_held_out, 2)
    forest = ExtraTreesClassifier(
        30,
        min_samples_leaf=2,
        max_features=min(p, _TREE_FEATURES),
        random_state=random.integers(2**31),
    ).fit(table[~tested], is_drawn[~tested], sample_weight=weights[~tested])
    chances = forest.predict_proba(table[tested])[:, 1]
    area = roc_auc_score(is_drawn[tested], chances, sample_weight=weights[tested])
    return min(1.0, 2 * (1 - float(area)))


def _half_drawn(sampler: Sampler, random: np.random.Generator) -> Floats:
    """Each of the sampler's rows, with a random half of its features drawn given the others."""
    drawn = []
    for part in np.array_split(sampler.rows, _HALVES):
        turns, shape = random.permutation(part.shape[1])[None] % 2, (len(part), 1, 1)
        starts = sampler.starts(random.random(shape))
        keys = random.integers(2**64, size=shape, dtype=np.uint64)
        drawn.append(next(sampler.chains(part, turns, starts, keys)).rows[:, 0, 1])
    return np.concatenate(drawn)


def _numbers(margin: Margin, numbers: Floats) -> Floats:
    """Scores, with the levels set below them."""
    scores = margin.to_scores(numbers)
    return np.where(np.isnan(scores), margin.codes(numbers) - margin.n_codes - 4.0, scores)
