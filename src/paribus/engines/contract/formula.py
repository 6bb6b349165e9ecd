"""How one scale of a composed model follows from the outputs of its members."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from paribus.data.types import Floats, Scale
from paribus.engines.contract.engine import Engine

Step = Callable[[Floats], Floats]

_CACHED_CELLS = 2**17
"""`finish` takes this many scores at a time, so that its temporary arrays stay in the cache."""

_MANY_SCORES = 8
"""From here on it pays to skip the points of a curve that repeat the one before, as most do."""

_PROBES = 512
_AFFINE_TOLERANCE = 1e-9


class Member(NamedTuple):
    engine: Engine
    scale: Scale

    def own(self, rows: Floats) -> Floats:
        """The columns that it takes: what a member carries is the start of what the whole does."""
        return rows[..., : self.engine.schema.width]


@dataclass(frozen=True, eq=False)
class Formula:
    """finish(bias + Σ member @ weights + carried @ offset_weights), times the exposure if asked."""

    members: tuple[Member, ...]
    weights: tuple[Floats, ...] | None = None
    """For each member, `(its outputs, scores)`. Without them the outputs stand side by side."""
    bias: Floats | float = 0.0
    offset_weights: Floats | None = None
    """`(offsets, scores)`, for the first carried columns."""
    finish: Step | None = None
    """From `(n, scores)` to `(n, k)`. Picklable."""
    exposure: int | None = None
    """The carried column by which to multiply the result."""

    @classmethod
    def of(cls, member: Member) -> "Formula":
        """The member's outputs as they are."""
        return cls((member,), (np.eye(member.engine.n_outputs),))

    @property
    def is_sum(self) -> bool:
        """Whether it is a weighted sum of its members, and of the offsets if there are any."""
        return self.weights is not None and self.finish is None and self.exposure is None

    def scores(self, outputs: Iterable[Floats], carried: Floats) -> Floats:
        """What `finish` takes. `carried` broadcasts against the members' `(..., outputs)`."""
        if self.weights is None:
            parts = list(outputs)
            return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
        start = self.bias
        if self.offset_weights is not None:
            start = start + carried[..., : len(self.offset_weights)] @ self.offset_weights
        return np.asarray(sum(map(weighted, outputs, self.weights), start))

    def __call__(self, outputs: Iterable[Floats], carried: Floats) -> Floats:
        """`(..., k)`."""
        values = self.scores(outputs, carried)
        if self.finish is not None:
            values = self._finished(values)
        if self.exposure is not None:
            values = values * carried[..., self.exposure, None]
        return values

    def _finished(self, scores: Floats) -> Floats:
        assert self.finish is not None
        if not scores.size:  # a library's own code would refuse no rows
            return np.empty((*scores.shape[:-1], self.finish(np.ones((1, scores.shape[-1]))).size))
        lines = np.atleast_2d(scores)
        step = max(1, _CACHED_CELLS // lines[0].size)
        with np.errstate(all="ignore"):
            parts = (lines[start : start + step] for start in range(0, len(lines), step))
            values = np.concatenate([_of_lines(self.finish, each) for each in parts])
        if not np.isfinite(values).all():
            raise ValueError(
                "The model gives NaN or infinity for some rows. It must give a number for every "
                "row, also with values from other rows."
            )
        return np.asarray(values, np.float64).reshape(*scores.shape[:-1], -1)

    def then(self, step: Step) -> "Formula":
        """This formula, followed by a function of its outputs."""
        first = self.finish
        return replace(self, finish=step if first is None else partial(_chained, first, step))

    def simplified(self, rows: Floats) -> "Formula":
        """As a weighted sum, if `finish` is affine around the scores of these rows and beyond.

        That finds a scaled target, a linear last step of a stack, and a link that undoes a wrapper.
        """
        if self.finish is None:
            return self
        outputs = [each.engine.predict(each.own(rows), each.scale) for each in self.members]
        n_features = len(self.members[0].engine.schema.columns)
        fit = _affine_fit(self._finished, self.scores(outputs, rows[:, n_features:]))
        if fit is None:
            return self
        slopes, level = fit
        if self.weights is None:
            ends = np.cumsum([each.shape[1] for each in outputs])
            return Formula(self.members, tuple(np.split(slopes, ends[:-1])), level)
        return Formula(
            self.members,
            tuple(each @ slopes for each in self.weights),
            level + np.broadcast_to(self.bias, len(slopes)) @ slopes,
            None if self.offset_weights is None else self.offset_weights @ slopes,
        )


def weighted(outputs: Floats, weights: Floats) -> Floats:
    """`outputs @ weights`, which for one output is several times quicker as a plain product."""
    return outputs * weights[0] if len(weights) == 1 else outputs @ weights


def _of_lines(finish: Step, scores: Floats) -> Floats:
    """`finish` of `(..., scores)`, with one line for each of the leading entries."""
    if scores.ndim != 3 or scores.shape[2] < _MANY_SCORES:
        return finish(scores.reshape(-1, scores.shape[-1]))
    is_new = np.ones(scores.shape[:2], np.bool_)
    # Adding up the changes is several times quicker than `any` over a short axis.
    changes = (scores[:, 1:] != scores[:, :-1]).astype(np.float32)
    is_new[:, 1:] = np.einsum("ngs->ng", changes) > 0
    return np.asarray(finish(scores[is_new])[is_new.cumsum() - 1])


def _chained(first: Step, second: Step, scores: Floats) -> Floats:
    return second(first(scores).reshape(len(scores), -1))


def _affine_fit(call: Step, scores: Floats) -> tuple[Floats, Floats] | None:
    """The slopes and level with which `call` is affine, up to twice the range of `scores` away."""
    if not np.isfinite(scores).all():
        return None
    centre, reach = scores.mean(axis=0), np.ptp(scores, axis=0)
    reach = np.where(reach > 0, reach, 1 + np.abs(centre))
    steps = np.random.default_rng(0).uniform(-1, 1, (_PROBES + len(centre), len(centre)))
    steps = np.vstack([(scores - centre) / reach, steps * np.linspace(0, 2, len(steps))[:, None]])
    try:
        values = call(centre + steps * reach)
    except Exception:  # it is not even defined out there
        return None
    design = np.column_stack([steps, np.ones(len(steps))])
    fit = np.linalg.lstsq(design, values)[0]
    allowed = _AFFINE_TOLERANCE * np.ptp(values, axis=0) + 1e-13 * np.abs(values).max(axis=0)
    if (np.abs(design @ fit - values) > allowed).any() or not np.ptp(values, axis=0).all():
        return None
    slopes = fit[:-1] / reach[:, None]
    return slopes, fit[-1] - centre @ slopes
