"""Putting together the figures of each period, and of each feature in it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from paribus.context.context import Context
from paribus.data.arguments.checks import preview
from paribus.data.arguments.messages import Argument, InPython, Message, Y
from paribus.data.dataset import Table
from paribus.data.moments import Moments
from paribus.data.types import Floats, Groups, Ints
from paribus.methods.improving.contributions import affordable_rows, rough_values
from paribus.methods.improving.drift.periods import Batch, NewRows, read_new_rows
from paribus.methods.improving.drift.redrawing import Redrawing
from paribus.methods.improving.drift.stability import Stability
from paribus.methods.improving.estimates import Estimate
from paribus.methods.improving.figures import Figures
from paribus.methods.losses.choosing import resolve_loss
from paribus.methods.losses.loss import Loss
from paribus.methods.shap import Game, read_game
from paribus.results.comparing.drift import Drift

_REFERENCE_ROWS = 200_000
"""Of an explainer whose own rows are a Dask frame."""
_EXPLAINED_ROWS = (50, 5_000)
_REFERENCE_PERIODS = 3
"""Every shift rests on the reference, so it gets the sample of this many periods."""

_NO_CLUSTERS = Message(
    "The new rows have no clusters, so their errors are widened as much as those of the "
    "reference. To measure them, pass ",
    Argument("clusters", ...),
    ".",
)


def drift(
    context: Context, batch: Batch, loss: Any, groups: Any, counts: Mapping[str, int] | None = None
) -> Drift:
    """See `Explainer.drift`. `counts` holds each period's rows, where `batch` is a sample."""
    if batch.y is None and loss is not None:
        raise ValueError(Message(Argument("loss"), " needs the new rows' targets. Pass ", Y, "."))
    if batch.y is not None and not context.data.has_y:
        remedy = InPython(": Explainer(model, X, y)")
        problem = "drift holds the new rows' loss against that of the reference rows, which lack "
        raise ValueError(Message(problem, Y, ". Pass theirs too", remedy, "."))
    chosen = None if batch.y is None else resolve_loss(context, loss, "drift")
    ranking = chosen and resolve_loss(context, chosen, ranks=True)
    new = read_new_rows(context, batch)
    game = read_game(new.context, None, groups, "auto")
    own = context.data if isinstance(context.data, Table) else context.sample(_REFERENCE_ROWS)
    reference = replace(new.context, data=replace(own, origin=None), part_of=None)
    watch = _Watch(reference, new, chosen, loss)
    sizes = [counts[p] if counts else len(e) for p, e in zip(new.periods, new.members, strict=True)]
    rises, parts = watch.parts(ranking, game.feature_groups)
    widening = max(v for name, v in watch.widening.items() if name.startswith("mean_prediction"))
    return Drift(
        by=new.by,
        features=game.names[: len(game.feature_groups)],
        measure=None if chosen is None else chosen.name,
        notes=(*_other_changes(watch.before.table, new), *[_NO_CLUSTERS] * watch.lacks_clusters),
        _periods=new.periods,
        _counts=np.array([len(watch.rows) if own is context.data else context.data.n_rows, *sizes]),
        _figures=watch.columns(),
        _psi=_stability_indices(watch.before.table, new, game.feature_groups),
        _shifts=_shifts(game, watch.before.table, new, widening),
        _rises=rises,
        _parts=parts,
        _parts_measure=None if ranking is None else ranking.name,
        **context.provenance(game.scale, sum(sizes)),
    )


class _Watch:
    """The predictions and losses of the reference, and of each period."""

    def __init__(self, reference: Context, new: NewRows, loss: Loss | None, asked: Any) -> None:
        self.reference, self.new, self.before = reference, new, Figures(reference, loss, asked)
        self.rows = np.flatnonzero(self.before.table.weights)
        self.first = self.before.means_and_loss(self.rows)
        known = replace(reference, data=new.labelled) if new.labelled else None
        self.known = Figures(known, loss, asked) if known else None
        self.lacks_clusters = self.before.table.clusters is not None and new.table.clusters is None
        self.widening = self._design_effects()

    def columns(self) -> dict[str, Floats]:
        """By column of `periods()`, `(2, 1 + periods)`: the values and their errors."""
        new, known = self.new, self.known
        is_all_known = known is not None and new.labelled is new.table
        every = None if is_all_known else Figures(replace(self.reference, data=new.table), None)
        lines = []
        for rows, labelled in zip(new.members, new.labelled_members, strict=True):
            line = known.means_and_loss(labelled) if known and len(labelled) else {}
            lines.append(line | (every.means_and_loss(rows) if every else {}))
        columns = {}
        for name, first in self.first.items():
            own = np.array([line.get(name, Estimate())[:2] for line in lines])
            columns[name] = np.vstack([first[:2], own * [1, self.widening[name]]]).T
        if "loss" in columns:
            values, errors = columns["loss"]
            changes = values[1:] - values[0], np.hypot(errors[1:], errors[0])
            columns["loss_change"] = np.c_[[0.0, 0.0], np.array(changes)]
        return columns

    def parts(self, loss: Loss | None, groups: Groups) -> tuple[Floats, Floats]:
        """The change in `loss`, `(2, periods)`, and its parts, `(2, periods, groups)`."""
        members, known = self.new.labelled_members, self.known
        rises = np.full((2, len(members)), np.nan)
        parts = np.full((2, len(members), len(groups)), np.nan)
        if known is None or loss is None:
            return rises, parts
        redrawing = Redrawing(self.before, groups, loss, len(members))
        before, widening = self.before.loss_by(loss, self.rows), self.widening["loss"]
        for period, rows in enumerate(members):
            after = known.loss_by(loss, rows) if len(rows) else Estimate()
            error = np.hypot(after.error * widening, before.error)
            gap = Estimate(after.value - before.value, error)
            if not np.isnan(gap.value):
                rises[:, period] = gap[:2]
                parts[:, period] = redrawing.parts(known.scored.take(rows), gap)
        parts[1] *= widening
        return rises, parts

    def _design_effects(self) -> dict[str, float]:
        """By figure, the factor on the errors of new rows whose clusters are not known."""
        factors = dict.fromkeys(self.first, 1.0)
        if self.lacks_clusters:
            plain = self.before.without_clusters().means_and_loss(self.rows)
            for name, each in self.first.items():
                factors[name] = float(np.fmax(1, each.error / (plain[name].error or np.nan)))
        return factors


def _other_changes(reference: Table, new: NewRows) -> Iterator[str]:
    """What has changed beside the features' distributions, and would pass for a change in y."""
    schema, periods = reference.schema, [*map(new.table.take, new.members)]
    for role in ("offset", "exposure"):
        bins = [Stability(reference, j) for j in schema.places(role)]
        has_moved = [any(each.has_moved(rows) for each in bins) for rows in periods]
        if moved := [*compress(new.periods, has_moved)]:
            yield f"The {role} has moved in {preview(moved, 3)}, which can change the loss too."
    for name in schema.blocks:
        j = schema.names.index(name)
        if count := (~np.isin(new.table.column(j), reference.distribution(j).values)).sum():
            yield f"The dummies of {name!r} are set as in no reference row in {count:,} new rows."


def _stability_indices(reference: Table, new: NewRows, groups: Groups) -> Floats:
    """`(periods, groups)`: the highest among a group's features."""
    bins = [[Stability(reference, j) for j in group] for group in groups]
    periods = map(new.table.take, new.members)
    return np.array([[max(e.index(rows) for e in own) for own in bins] for rows in periods])


def _shifts(game: Game, reference: Table, new: NewRows, widening: float) -> Floats:
    """`(2, periods, groups, k)`: the changes in mean SHAP value, and their errors."""
    shares, seed = len(new.members) + _REFERENCE_PERIODS, game.context.seed
    affordable = affordable_rows(game, reference.n_rows + new.table.n_rows)
    is_enough = affordable >= reference.n_rows + new.table.n_rows
    size = int(np.clip(affordable if is_enough else affordable // shares, *_EXPLAINED_ROWS))
    samples = [reference.sample(_REFERENCE_PERIODS * size, seed)]
    samples += [new.table.take(rows).sample(size, seed) for rows in new.members]
    # One table, so that all rows are explained by the same method.
    together = Table(game.context.schema, np.vstack([each.rows() for each in samples]))
    values = rough_values(game, together)[:, : len(game.feature_groups)]
    ends: Ints = np.cumsum([each.n_rows for each in samples])
    before, *after = (
        Moments.of(own, each.weights, each.clusters)
        for own, each in zip(np.split(values, ends[:-1]), samples, strict=True)
    )
    changes = [
        (e.mean - before.mean, np.hypot(widening * e.std_error, before.std_error)) for e in after
    ]
    return np.array(changes).swapaxes(0, 1)
