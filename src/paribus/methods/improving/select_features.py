"""Backward elimination of features, scored by cross-validation around the whole procedure."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import is_whole, whole_number
from paribus.data.arguments.labels import chosen_rows
from paribus.data.dataset import Table
from paribus.data.folds import deal
from paribus.data.moments import Moments
from paribus.data.types import Bools, Floats, Groups, Ints
from paribus.engines.runner import Runner
from paribus.methods.dependence.associations import STRONG, association_matrix, association_sample
from paribus.methods.dependence.donors import ShuffledDonors
from paribus.methods.dependence.groups import resolve_groups
from paribus.methods.importance.shuffling import shuffle
from paribus.methods.improving.refitting import Refitter, blanked
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.loss import Loss
from paribus.results.comparing.feature_selection import FeatureSelection

MAX_PLAYERS = 1_000
"""Each is shuffled in a table of all columns, so the work grows with the square of their number."""
_ROWS = 5_000
_RANKING_PARTS = 4
"""One of this many parts of the training rows ranks the features; the others fit the model."""
_SHUFFLED_ROWS = 1_000
_WIDE = 30
"""With more players than this, reading a clone's trees costs less than calling it."""


def select_features(
    context: Context,
    *,
    groups: Any,
    loss: Any,
    cv: Any,
    step: float,
    rows: int | None,
    fit_params: Any,
) -> FeatureSelection:
    """See `Explainer.select_features`."""
    if context.schema.places("fold"):
        raise ValueError(
            "select_features refits the model on folds of its own, so it does not work out of "
            "fold. Call it on Explainer(model, X, y), and pass your folds as cv=."
        )
    context = context.for_losses()
    refitter, whole = Refitter.of(context, fit_params), context.data.whole("select_features")
    chosen = resolve_loss(context, loss, "select_features")
    names, members = resolve_groups(context, groups)
    if len(names) > MAX_PLAYERS:
        raise ValueError(
            f"select_features ranks at most {MAX_PLAYERS:,} features or groups, but there are "
            f"{len(names):,}. Join columns with groups=, such as all but the strongest by "
            "importance() in one group, or fit the model on fewer."
        )
    sizes = _sizes(len(names), step)
    if rows is None:
        rows = _ROWS if is_whole(cv) else whole.n_rows
    table = context.sample(whole_number("rows", rows))
    labels = None if chosen.target.classes is None else chosen.target.codes(np.asarray(table.y))
    splits = _splits(cv, whole, table, labels, context.seed)
    with context.runner.bar((len(splits) + 1) * len(sizes), "select features", "fits") as advance:
        context = replace(context, data=table, runner=Runner(context.runner.n_threads))
        guide = [] if is_whole(cv) or table.clusters is not None else splits
        run = _Elimination(context, table, labels, guide, refitter, loss, members, sizes, advance)
        folds = np.array([run.scores(train, test) for train, test in splits])
        paths = [kept for kept, _, _ in run.steps(np.arange(table.n_rows))]
    curve = Moments.of(folds, np.array([table.weights[test].sum() for _, test in splits]))
    best = curve.mean.argmin()
    limit = curve.mean[best] + curve.std_error[best] + 1e-12 * np.ptp(curve.mean)
    pick, schema = np.flatnonzero(curve.mean <= limit)[-1], context.schema
    selected = np.flatnonzero(run.columns(paths[pick])[schema.owner])
    return FeatureSelection(
        selected=tuple(schema.unfolded.names[j] for j in selected),
        size=sizes[pick],
        sizes=np.array(sizes),
        sets=tuple(tuple(names[g] for g in kept) for kept in paths),
        losses=curve.mean,
        std_error=curve.std_error,
        fold_losses=folds.T,
        measure=max(run.measures, key=len),
        _total=int(np.count_nonzero(whole.weights)),
        **context.provenance("response"),
    )


def _sizes(count: int, step: Any) -> list[int]:
    if not isinstance(step, Real) or not 0 <= float(step) < 1:
        raise ValueError(f"step must be a share from 0 to under 1, such as 0.25, not {step!r}.")
    sizes = [count]
    while sizes[-1] > 1:
        sizes.append(sizes[-1] - max(1, int(float(step) * sizes[-1])))
    return sizes


def _splits(
    cv: Any, whole: Table, table: Table, labels: Ints | None, seed: int
) -> list[tuple[Ints, Ints]]:
    """The training and test rows of each fold, as positions in `table`."""
    if is_whole(cv):
        folds = deal(table, labels, whole_number("cv", cv, 2), seed)
        masks = [(folds != fold, folds == fold) for fold in range(min(cv, table.n_rows + 1))]
    elif isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise TypeError(f"cv must be a number, a splitter or a list of splits, not {cv!r:.60}.")
    else:
        everything = np.arange(whole.n_rows)

        def mask(rows: Any) -> Bools:
            return np.isin(table.positions, everything[chosen_rows("cv", rows, whole.labels)])

        given = _split_by(cv, whole) if hasattr(cv, "split") else cv
        masks = [(mask(train), mask(test)) for train, test in given]
    if len(masks) < 2 or any(
        (train & test).any() or train.sum() < 2 * _RANKING_PARTS or not test.any()
        for train, test in masks
    ):
        clusters = (
            "" if table.clusters is None else f" in {len(np.unique(table.clusters))} clusters"
        )
        raise ValueError(
            f"cv must give two or more folds, each with at least {2 * _RANKING_PARTS} training "
            f"rows and some other rows to test on. With {table.n_rows:,} rows{clusters}, "
            f"{cv!r:.60} does not."
        )
    return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks]


def _split_by(splitter: Any, table: Table) -> Any:
    """A splitter that keeps groups together, such as GroupKFold, gets the clusters for them."""
    routing = getattr(splitter, "get_metadata_routing", None)
    if routing is None or not routing().consumes("split", ["groups"]):
        return splitter.split(table.numbers, table.y)
    if table.n_clusters is None:
        raise ValueError(
            f"{type(splitter).__name__} needs to know which rows belong together. Pass their "
            "labels as Explainer(..., clusters=), or pass list(cv.split(X, y, groups)) as cv."
        )
    return splitter.split(table.numbers, table.y, table.clusters)


@dataclass(frozen=True)
class _Elimination:
    context: Context
    table: Table
    labels: Ints | None
    user_splits: list[tuple[Ints, Ints]]
    """Folds that may keep rows together, or in order, for a reason that only the user knows."""
    refitter: Refitter
    loss: Any
    groups: Groups
    sizes: list[int]
    advance: Callable[[int], Any]
    measures: set[str] = field(default_factory=set)
    """The names of the clones' losses. The longest tells of the shift, if any clone had one."""

    def scores(self, train: Ints, test: Ints) -> list[float]:
        """The loss on the `test` rows at each size."""
        held, losses = self.table.take(test), []
        assert held.y is not None
        for kept, fitted, loss in self.steps(train):
            rows = blanked(held, self.columns(kept), fitted.data.whole("select_features"))
            losses.append(loss.total(held.y, fitted.predict(rows, "response"), held.given_weights))
        return losses

    def steps(self, train: Ints) -> Iterator[tuple[Ints, Context, Loss]]:
        """At each size: the groups kept, the clone with its rows, and the loss for its classes."""
        table, (fitting, ranking) = self.table.take(train), map(self.table.take, self.divide(train))
        links = association_matrix(association_sample(replace(self.context, data=table), 2_000))
        kept, loss = np.arange(len(self.groups)), None
        for following in [*self.sizes[1:], 0]:
            columns = self.columns(kept)
            rows = blanked(fitting, columns, fitting)
            engine = self.refitter.fit(rows, "auto" if len(kept) > _WIDE else "generic")
            fitted = replace(self.context, engine=engine, data=rows)
            if loss is None or loss.target.cutoff != engine.predictor.cutoff:
                loss = resolve_loss(replace(fitted, data=self.table), self.loss)
            # Each clone has a shift of its own, if its classes were reweighted.
            seen = replace(fitted, data=blanked(table, columns, fitting))
            shifted = resolve_loss(seen, loss, ranks=True)
            self.measures.add(shifted.name)
            self.advance(1)
            yield kept, fitted, shifted
            if following:
                groups = [self.groups[g] for g in kept.tolist()]
                values = _importance(fitted, blanked(ranking, columns, fitting), groups, shifted)
                order = np.argsort(-_beyond_stronger(values, groups, links), kind="stable")
                kept = np.sort(kept[order[:following]])

    def divide(self, train: Ints) -> tuple[Ints, Ints]:
        """The rows that fit the clones and those that rank, parted as the folds part theirs."""
        labels = np.zeros(self.table.n_rows, np.intp) if self.labels is None else self.labels
        fitting, ranking, n_classes = train, train[:0], len(np.unique(labels[train]))
        for other_train, other_test in reversed(self.user_splits):
            kept, held = np.intersect1d(fitting, other_train), np.intersect1d(train, other_test)
            can_fit = 3 * len(kept) >= len(train) and len(np.unique(labels[kept])) == n_classes
            if len(held) and can_fit:
                fitting, ranking = kept, np.union1d(ranking, held)
            if (_RANKING_PARTS + 1) * len(ranking) >= len(train):
                break
        if len(ranking) > 1:
            return fitting, ranking
        parts = deal(self.table.take(train), labels[train], _RANKING_PARTS, self.context.seed + 1)
        if not (parts == 0).any():
            raise ValueError(
                "select_features needs training rows to rank the features on, but in one fold each "
                "cluster has a class that no other has. It needs more clusters, or a larger cv."
            )
        return train[parts != 0], train[parts == 0]

    def columns(self, kept: Ints) -> Bools:
        mask = np.zeros(len(self.table.schema.columns), dtype=bool)
        mask[[j for g in kept for j in self.groups[g]]] = True
        return mask


def _importance(context: Context, table: Table, groups: Groups, loss: Loss) -> Floats:
    repeats = min(10, -(-_SHUFFLED_ROWS // table.n_rows))
    stratum = np.zeros(table.n_rows, dtype=np.int16)
    donors = ShuffledDonors.of(table, stratum, repeats, context.random("select features"))
    increases = shuffle(replace(context, data=table), groups, loss, donors).increases
    return np.asarray(increases.mean(axis=1))


def _beyond_stronger(values: Floats, groups: Groups, links: Floats) -> Floats:
    """Each importance, less the share that a stronger, strongly associated feature could take over.

    So of two twins one is ranked as useless and the other is not, even if many go in one step.
    """
    own, closest = values.copy(), np.zeros(len(links))
    for g in np.argsort(-values, kind="stable"):
        members = list(groups[g])
        if values[g] > 0 and (link := closest[members].min()) >= STRONG:
            own[g] *= 1 - link**2
        closest = np.maximum(closest, links[members].max(axis=0))
    return own
