"""Whether the prediction moves only one way as a feature grows, for every row.

With s = 1 for "up" and -1 for "down", a row's worst move is the largest s·(f(a) - f(b)) over all
values a < b. One pass along its curve finds that, as the deepest fall from the peak so far.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from paribus.context.context import Context
from paribus.data.arguments.checks import position_of, preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Block, Dataset, Table
from paribus.data.histogram import Histogram
from paribus.data.precision import is_rounded, relative_rounding
from paribus.data.table.column import Column
from paribus.data.types import Floats, Ints
from paribus.engines.contract import Engine, Sweep
from paribus.methods.axes.grids import rounding
from paribus.methods.axes.rows import require_weight
from paribus.methods.axes.stretches import Stretches, between_jumps
from paribus.methods.effects.interactions import warn_of_curves
from paribus.results.effects.monotonicity import SIGNS, Monotonicity, WorstRows
from paribus.results.labels import NO_LABELS, RowLabels

WORST_ROWS = 3
_GRID_POINTS = 128
"""A fine grid has this many quantiles, and as many even steps."""
_SEEDS = 1_024
"""The same, for the points from which the splits of trees are looked for."""
_POINTS_AT_ONCE = 256
"""A deep forest has 100,000 splits of one feature, so curves are made piece by piece."""


def monotonicity(
    context: Context, expected: Any, *, rows: Any = None, output: Any = None
) -> Monotonicity:
    """See `Explainer.monotonicity`."""
    directions, k = _directions(context, expected), _output(context, output)
    data: Dataset = context.data if rows is None else context.rows(rows, "rows by position")
    if isinstance(data, Table):
        require_weight(data)
    paths = [_Path.of(context, j, direction) for j, direction in directions.items()]
    sweeps = [path.sweeps() for path in paths]
    count = sum(len(path.stretches.lows) for path in paths)
    what = f"Checking {data.n_rows:,} rows at {count:,} values"
    remedy = Message("Pass ", Argument("rows", max(1, data.n_rows // 10)), " to check a sample.")
    warn_of_curves(context, what, remedy, data.n_rows * count, "response")
    noise = _noise(context, k)
    task = partial(_block, sweeps, [SIGNS[each] for each in directions.values()], k, noise)
    size = context.engine.block_rows(count, _POINTS_AT_ONCE)
    weight, tallies = context.sum(task, size, "monotonicity", data)

    provenance = context.provenance("response", data.n_rows)
    provenance["outputs"] = provenance["outputs"][k : k + 1]
    return Monotonicity(
        features=tuple(path.histogram.column.name for path in paths),
        expected=tuple(directions.values()),
        shares=np.array([min(tally.weight / weight, 1.0) for tally in tallies]),
        exact=all(path.stretches.is_complete for path in paths),
        _worst=tuple(
            _worst_rows(context, data, *each, k) for each in zip(paths, tallies, strict=True)
        ),
        **provenance,
    )


def _directions(context: Context, expected: Any) -> dict[int, str]:
    example = "{'income': 'up', 'debt': 'down'}"
    if not isinstance(expected, Mapping | pd.Series):
        raise TypeError(
            f"expected must map features to directions, as in {example}, not {expected!r:.60}."
        )
    if not len(expected):
        raise ValueError(f"expected is empty. Name at least one feature, as in {example}.")
    directions: dict[int, str] = {}
    for feature, direction in expected.items():
        j = context.schema.position(feature)
        name = context.schema.names[j]
        if not isinstance(direction, str) or direction not in SIGNS:
            raise ValueError(
                f"The direction of {name!r} must be 'up' or 'down', not {direction!r}."
            )
        if name in context.schema.blocks:
            problem = f"Feature {name!r} is a block of dummy columns, whose levels have no order. "
            remedy = Message("To check one of its columns alone, pass ", Argument("one_hot", False))
            raise ValueError(Message(problem, *remedy.parts, "."))
        if directions.setdefault(j, direction) != direction:
            raise ValueError(f"Feature {name!r} is expected to go both up and down. Choose one.")
    return directions


def _output(context: Context, output: Any) -> int:
    outputs = context.predictor.outputs
    if output is None and len(outputs) > 1:
        problem = f"The model has {len(outputs)} outputs: {preview(outputs)}. "
        raise ValueError(
            Message(problem, "Name the one to check in ", Argument("output", ...), ".")
        )
    return 0 if output is None else position_of(output, outputs, "output")


@dataclass(frozen=True)
class _Path:
    """The way from a feature's lowest value in X to its highest."""

    feature: int
    sign: int
    stretches: Stretches
    known: Floats
    """The values that X holds, ascending."""
    histogram: Histogram

    @classmethod
    def of(cls, context: Context, feature: int, direction: str) -> "_Path":
        column, distribution = context.schema.columns[feature], context.data.distribution(feature)
        finite, histogram = distribution.finite(), Histogram.of(column, distribution)
        if not len(known := finite.values):
            raise ValueError(f"Feature {column.name!r} has no values in X, so it has no range.")
        if column.is_categorical:
            levels = _ascending_levels(column, known)
            return cls(feature, SIGNS[direction], Stretches(levels, levels, True), known, histogram)
        rounded = rounding(column, known)

        def spread_out(count: int) -> Floats:
            shares = np.linspace(0, 1, count)
            even = rounded(known[0] * (1 - shares) + known[-1] * shares).clip(known[0], known[-1])
            return np.union1d(known if len(known) <= count else finite.quantiles(shares), even)

        zero = np.clip(0.0, known[0], known[-1])  # some boosters give it a branch of its own
        seeds = np.union1d(spread_out(_SEEDS), [zero] * (not column.is_time))
        if (stretches := between_jumps(context, feature, seeds, rounded, closely=False)) is None:
            points = spread_out(_GRID_POINTS)
            stretches = Stretches(points, points, False)
        return cls(feature, SIGNS[direction], stretches, known, histogram)

    def sweeps(self) -> list[Sweep]:
        points, size = self.stretches.lows[:, None], _POINTS_AT_ONCE
        return [Sweep((self.feature,), points[i : i + size]) for i in range(0, len(points), size)]

    def value_in(self, stretch: int, place: int) -> float:
        """The first (0) or last (-1) value of X in a stretch, or else its middle."""
        low, high = self.stretches.lows[stretch], self.stretches.highs[stretch]
        inside = self.known[(self.known >= low) & (self.known <= high)]
        if len(inside) or low == high:
            return float(inside[place] if len(inside) else low)
        return float(rounding(self.histogram.column, self.known)(np.array([low / 2 + high / 2]))[0])


def _ascending_levels(column: Column, present: Floats) -> Floats:
    if column.ordered:
        return present
    labels = column.to_values(present)
    if not all(isinstance(label, Real | np.bool_) for label in labels):
        raise ValueError(
            f"Feature {column.name!r} has no direction, because its levels {preview(labels)} have "
            "no order. monotonicity takes numbers, dates and ordered categories."
        )
    return present[np.argsort(labels)]


def _noise(context: Context, output: int) -> float:
    """The largest move that rounding explains. A model's own code may hide single precision."""
    usual = context.predict(context.sample(200), "response")[:, output]
    if not context.engine.calls_model:
        return float(64 * relative_rounding() * np.abs(usual).max())
    return float(relative_rounding(is_rounded(usual)) * np.abs(usual).max() + 1e-6 * np.ptp(usual))


@dataclass(frozen=True)
class _Tally:
    """The weight of the rows that go the wrong way, and the worst rows, worst first."""

    weight: float
    moves: Floats
    positions: Ints
    rows: Floats

    @classmethod
    def of(cls, weight: float, moves: Floats, positions: Ints, rows: Floats) -> "_Tally":
        # In single precision, so that of equal moves the first row's wins, on any engine.
        worst = np.lexsort((positions, -moves.astype(np.float32)))[:WORST_ROWS]
        return cls(weight, moves[worst], positions[worst], rows[worst])

    def __add__(self, other: "_Tally") -> "_Tally":
        moves, positions = np.r_[self.moves, other.moves], np.r_[self.positions, other.positions]
        return self.of(self.weight + other.weight, moves, positions, np.r_[self.rows, other.rows])


def _block(
    sweeps: Sequence[Sequence[Sweep]],
    signs: Sequence[int],
    output: int,
    noise: float,
    engine: Engine,
    block: Block,
) -> tuple[float, list[_Tally]]:
    curves = engine.curves(block.rows, [sweep for own in sweeps for sweep in own], "response")
    counted, tallies = block.weights > 0, []
    for own, sign in zip(sweeps, signs, strict=True):
        pieces = (piece[..., output] for piece in islice(curves, len(own)))
        moves = _worst_moves(pieces, sign, len(block))
        moves[moves <= noise] = 0
        rows = moves[counted], block.positions[counted], block.rows[counted]
        tallies.append(_Tally.of(block.weights[moves > 0].sum(), *rows))
    return block.weights.sum(), tallies


def _worst_moves(pieces: Iterable[Floats], sign: int, n_rows: int) -> Floats:
    """Each row's largest move against `sign`, from consecutive `(n, points)` pieces of curves."""
    onward, back = (np.maximum, np.minimum)[::sign]
    peak, move = np.full(n_rows, -sign * np.inf), np.zeros(n_rows)
    for piece in pieces:
        for values in piece.T:  # several times quicker than `accumulate` along this axis
            onward(peak, values, out=peak)
            back(move, values - peak, out=move)
    return np.abs(move)


def _worst_rows(
    context: Context, data: Dataset, path: _Path, tally: _Tally, output: int
) -> WorstRows:
    """The rows that go the wrong way furthest; where none does, the first few."""
    wrong = tally.rows[: np.count_nonzero(tally.moves) or None]
    pieces = context.engine.curves(wrong, path.sweeps(), "response")
    curves = np.concatenate([piece[..., output] for piece in pieces], axis=1)
    # Equal curves would hide each other.
    shown = np.sort(np.unique(curves.astype(np.float32), axis=0, return_index=True)[1])
    curves = curves[shown]
    moves, positions, labels = tally.moves[shown], tally.positions[shown], NO_LABELS
    if isinstance(data, Table):
        positions, labels = data.positions[positions], RowLabels.of(data).take(positions)
    ends = np.full((len(curves), 2), np.nan)
    for row in np.flatnonzero(moves):
        start, end = _wrong_stretch(path.sign * curves[row])
        ends[row] = path.value_in(start, -1), path.value_in(end, 0)
    # A stretch is flat, so it is drawn by its two ends; and only where some curve changes.
    changes = np.diff(curves).any(axis=0)
    drawn = np.flatnonzero(np.c_[np.r_[True, changes], np.r_[changes, True]])
    if np.array_equal(path.stretches.lows, path.stretches.highs):  # single values or levels
        drawn = 2 * np.arange(curves.shape[1])
    points = np.c_[path.stretches.lows, path.stretches.highs].ravel()[drawn]
    return WorstRows(positions, labels, moves, ends, points, curves[:, drawn // 2], path.histogram)


def _wrong_stretch(curve: Floats) -> tuple[int, int]:
    """The two ends of a curve's deepest fall, as near together as they can be."""
    falls = np.maximum.accumulate(curve) - curve
    slack = 1e-9 * falls.max()
    end = int(np.argmax(falls >= falls.max() - slack))
    return int(np.flatnonzero(curve[:end] >= curve[:end].max() - slack)[-1]), end
