"""How alike drawn rows and real ones are, by whether a classifier can tell them apart."""

from collections.abc import Sequence

import numpy as np

from paribus.data.types import Floats
from paribus.methods.dependence.sampling.margins import Margin
from paribus.methods.dependence.sampling.sampler import Sampler

_FEWEST_ROWS = 20
_ORDERS = 20


def realism(
    sampler: Sampler,
    margins: Sequence[Margin],
    rows: Floats,
    weights: Floats,
    random: np.random.Generator,
) -> float:
    """2 (1 − AUC) of a forest that sets held-out `rows` against copies with some features drawn."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.metrics import roc_auc_score

    if len(rows) < _FEWEST_ROWS:
        return np.nan
    if rows.shape[1] == 1:
        return 1.0
    both = np.stack([rows, half_drawn(sampler, rows, random)], axis=1)
    cells = [_numbers(margin, both[..., j].ravel()) for j, margin in enumerate(margins)]
    table, is_drawn = np.column_stack(cells), np.tile([False, True], len(rows))
    weights, chances = weights.repeat(2), np.empty(len(table))
    is_first = np.arange(len(table)) < len(rows) // 2 * 2  # a row and its copy stay together
    seed = int(random.integers(2**31))
    forest = ExtraTreesClassifier(25, min_samples_leaf=2, max_features=0.5, random_state=seed)
    for seen in (is_first, ~is_first):
        forest.fit(table[seen], is_drawn[seen], sample_weight=weights[seen])
        chances[~seen] = forest.predict_proba(table[~seen])[:, 1]
    return min(1.0, 2 * (1 - float(roc_auc_score(is_drawn, chances, sample_weight=weights))))


def half_drawn(sampler: Sampler, rows: Floats, random: np.random.Generator) -> Floats:
    """Each row with a random half of its features drawn given the others."""
    drawn = []
    for part in np.array_split(rows, min(_ORDERS, len(rows))):
        turns, shape = random.permutation(rows.shape[1])[None] % 2, (1, len(part), 1)
        starts, keys = (
            sampler.starts(random.random(shape)),
            random.integers(2**64, size=shape, dtype=np.uint64),
        )
        drawn.append(next(sampler.chains(part, turns, starts, keys))[:, 0, 0])
    return np.concatenate(drawn)


def _numbers(margin: Margin, numbers: Floats) -> Floats:
    """Scores, with the levels set below them."""
    scores = margin.to_scores(numbers)
    return np.where(np.isnan(scores), margin.codes(numbers) - margin.n_codes - 4.0, scores)
