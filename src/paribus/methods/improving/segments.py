"""Finding the ranges and levels, of one feature or two, in which the loss is higher than chance.

If the loss had nothing to do with the features, n rows would reach a mean loss of m with a
probability of at most exp(-n I(m)), where I is the rate function of the losses (Chernoff's bound,
which holds for any shape of their distribution). A segment's evidence is n I(m) less the log of
the number of segments that are as simple, so the bound covers the whole search. Where rows come in
clusters, n is the number of independent rows that the segment is worth.
"""

from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from paribus.data.dataset import Table
from paribus.data.moments import intraclass_correlation
from paribus.data.types import Bools, Floats, Ints
from paribus.methods.axes.conditions import Slots

FALSE_ALARMS = 0.05
MAX_SEGMENTS = 5

_STARTS = 8
_HALVES = 20
_PARTNERS = 40
_EVIDENCE = attrgetter("evidence")


class Condition(NamedTuple):
    feature: int
    chosen: Ints
    """The slots that meet it."""
    cost: float


class Segment(NamedTuple):
    conditions: tuple[Condition, ...]
    evidence: float

    @property
    def is_real(self) -> bool:
        return bool(self.evidence > -np.log(FALSE_ALARMS))


@dataclass(frozen=True)
class Finder:
    """The features of some rows, cut into slots."""

    slots: list[Slots]
    codes: list[Ints]
    clusters: Ints | None

    @classmethod
    def of(cls, table: Table, searched: Table) -> "Finder":
        """The slots are those of the whole `table`, so that a rule holds for all its rows."""
        slots = [Slots.of(table, j) for j in range(len(table.schema.columns))]
        codes = [
            each.locate(searched.column(j)).astype(np.min_scalar_type(each.missing))
            for j, each in enumerate(slots)
        ]
        return cls(slots, codes, searched.clusters)

    def find(self, losses: Floats) -> tuple[list[Segment], list[Segment]]:
        """Segments, each found among the rows that those before it left; each feature's range."""
        left = np.arange(len(losses))
        segments: list[Segment] = []
        ranges: list[Segment] = []
        while len(segments) < MAX_SEGMENTS and len(left) and np.ptp(losses[left]):
            search = _Round(self, losses, left)
            singles = [search.extended((), j) for j in range(len(self.slots))]
            singles.sort(key=_EVIDENCE, reverse=True)
            if not segments:
                ranges = [each for each in singles if each.is_real]
            best = max([singles[0], *search.pairs(singles)], key=_EVIDENCE)
            if not best.is_real:
                break
            segments.append(best)
            left = np.setdiff1d(left, search.meeting(best.conditions), assume_unique=True)
        return segments, ranges

    def members(self, segment: Segment, table: Table) -> Bools:
        """Which rows of any table are in a segment."""
        meets = [
            np.isin(self.slots[j].locate(table.column(j)), chosen)
            for j, chosen, _ in segment.conditions
        ]
        return np.asarray(np.all(meets, axis=0))

    def describe(self, segment: Segment) -> str:
        return " and ".join(self.slots[j].describe(chosen) for j, chosen, _ in segment.conditions)


class _Round:
    """One round, among the rows at `rows`."""

    def __init__(self, finder: Finder, losses: Floats, rows: Ints) -> None:
        self.finder, self.rows = finder, rows
        excess = losses - losses[rows].min()
        # Capped, so that one wild row neither makes a segment nor hides one.
        cap = np.quantile(excess[rows][excess[rows] > 0], 0.99, method="lower")
        self.losses = np.minimum(excess / cap, 1)
        self.tilts, self.means, self.log_moments = _tilted(self.losses[rows])
        if finder.clusters is not None:
            self.sizes = np.bincount(finder.clusters[rows])
            self.likeness = intraclass_correlation(self.losses[rows], finder.clusters[rows])

    def pairs(self, singles: list[Segment]) -> list[Segment]:
        """Give each of the best conditions a partner, then fit each again beside the other."""
        features = [each.conditions[0].feature for each in singles[:_PARTNERS]]
        starts = [each.conditions for each in singles[:_STARTS]]
        # Two opposite corners cancel in either feature alone, but not within one half of it.
        for j in features[:_HALVES]:
            codes = self.finder.codes[j][self.rows]
            lower = np.arange(max(int(codes.min()) + 1, int(np.median(codes))))
            starts.append((Condition(j, lower, 0.0),))
        found = []
        for first in starts if len(features) > 1 else ():
            rows = self.meeting(first)
            tried = (self.extended(first, j, rows) for j in features if j != first[0].feature)
            pair = max(tried, key=_EVIDENCE)
            for _ in range(4):
                pair = self.extended(pair.conditions[1:], pair.conditions[0].feature)
            found.append(pair)
        return found

    def extended(
        self, given: tuple[Condition, ...], feature: int, rows: Ints | None = None
    ) -> Segment:
        """`given`, with the best condition on one more feature. `rows` are those that meet it."""
        rows = self.meeting(given) if rows is None else rows
        slots, codes = self.finder.slots[feature], self.finder.codes[feature][rows]
        counts = np.bincount(codes, minlength=slots.missing + 1)
        sums = np.bincount(codes, self.losses[rows], slots.missing + 1)
        with np.errstate(invalid="ignore"):
            order, starts, stops, costs = slots.runs(sums / counts)
        below = np.pad(np.cumsum([counts[order], sums[order]], axis=1), ((0, 0), (1, 0)))
        count, total = below[:, stops] - below[:, starts]
        tilt = np.searchsorted(self.means[1:], total / np.maximum(count, 1))
        costs = costs + np.log(2 * len(self.finder.slots))
        evidence = self.tilts[tilt] * total - count * self.log_moments[tilt] - costs
        best = int(np.where(count > 0, evidence, -np.inf).argmax())
        condition = Condition(feature, order[starts[best] : stops[best]], costs[best])
        surprise, cost = evidence[best] + costs[best], costs[best] + sum(c.cost for c in given)
        if self.finder.clusters is not None and surprise > cost:
            surprise /= self._design_effect(
                self.finder.clusters[rows[np.isin(codes, condition.chosen)]]
            )
        return Segment((*given, condition), surprise - cost)

    def _design_effect(self, clusters: Ints) -> float:
        """How many rows count as one, where rows in these clusters are held against the others."""
        share = len(clusters) / len(self.rows)
        surplus = np.bincount(clusters, minlength=len(self.sizes)) - share * self.sizes
        lumpiness = surplus @ surplus / (len(clusters) * (1 - share) or 1)
        return float(1 + self.likeness * max(lumpiness - 1, 0))

    def meeting(self, conditions: tuple[Condition, ...]) -> Ints:
        rows = self.rows
        for j, chosen, _ in conditions:
            rows = rows[np.isin(self.finder.codes[j][rows], chosen)]
        return rows


def _tilted(losses: Floats) -> tuple[Floats, Floats, Floats]:
    """For tilts t: t, the mean m for which t is best, and log E exp(t L).

    I(m) is the largest t m - log E exp(t L), so any t gives a valid bound. Losses lie in [0, 1].
    """
    tilts = np.r_[0, np.geomspace(0.01, 200, 120)]
    means, log_moments = np.empty((2, len(tilts)))
    for i, tilt in enumerate(tilts):
        factors = np.exp(tilt * losses)
        means[i], log_moments[i] = factors @ losses / factors.sum(), np.log(factors.mean())
    return tilts, means, log_moments
