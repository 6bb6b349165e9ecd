"""Pieces of sentences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.table.column import Column
from paribus.data.types import Floats
from paribus.plots.data.text import cell, label, number, signed

LONGEST = 300
"""Text wraps, so a name is given in full unless it is a whole paragraph."""


def full(value: Any) -> str:
    """The parts of a tuple, such as a crossed group, stand side by side."""
    return " / ".join(map(full, value)) if isinstance(value, tuple) else label(value, LONGEST)


def named(value: Any) -> str:
    """A name or a label in quotation marks, so that it cannot be read as part of the sentence."""
    return f"“{full(value)}”"


def value_texts(column: Column, numbers: Floats, digits: int = 4) -> list[str]:
    """A feature's values, with more digits where it takes those to tell them apart."""
    distinct, back = np.unique(numbers, return_inverse=True)
    digits = max(digits, digits_for(distinct, 3) if len(distinct) > 1 else 6)
    texts = [cell(column, each, LONGEST, digits) for each in distinct.tolist()]
    return [texts[place] for place in back]


def ranges(column: Column, cuts: Floats, members: Sequence[Floats]) -> list[str]:
    """Texts that do not overlap, for bins that each end at a cut, and one more after the last."""
    is_whole = not column.is_time and all((each == each.round()).all() for each in members)
    starts = np.floor(cuts) + 1 if is_whole else cuts
    ends = np.floor(cuts) if is_whole else cuts
    both = value_texts(column, np.r_[starts, ends])
    texts = []
    for own, start, end in zip(
        members, ["", *both[: len(cuts)]], [*both[len(cuts) :], ""], strict=True
    ):
        if own.min() == own.max():
            texts.append(value_texts(column, own[:1])[0])
        elif not start:
            texts.append(f"{end} or less" if end else "any value")
        elif is_whole:
            texts.append(f"{start} to {end}" if end else f"{start} or more")
        else:
            texts.append(f"over {start}, up to {end}" if end else f"over {start}")
    return texts


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rows_used(count: int, total: int) -> str:
    if count >= total:
        return f"all {total:,} rows" if total > 1 else "the only row"
    return f"a random sample of {count:,} of the {total:,} rows"


@dataclass(frozen=True)
class Unit:
    """How to write numbers. Probabilities are percentages, and their differences are points."""

    is_share: bool = False

    @property
    def factor(self) -> float:
        return 100.0 if self.is_share else 1.0

    def amount(self, value: float, digits: int = 3) -> str:
        if not self.is_share:
            return number(value, digits)
        text = number(100 * value, digits)
        if text == "100" and value < 1:
            return "over 99.9%"
        return "under 0.001%" if 0 < value < 1e-5 else f"{text}%"

    def size(self, difference: float) -> str:
        return self.change(abs(difference)).removeprefix("+")

    def change(self, difference: float) -> str:
        if not self.is_share:
            return signed(difference)
        return f"{signed(100 * difference, 2 + (abs(difference) >= 0.1))} points"

    def apart(self, first: float, second: float) -> tuple[str, str]:
        """Two amounts, with enough digits to tell them apart."""
        digits = digits_for(np.array([first, second]))
        return self.amount(first, digits), self.amount(second, digits)

    def title(self, text: str, is_change: bool = False) -> str:
        """For an axis."""
        return f"{text} ({'points' if is_change else '%'})" if self.is_share else text


SHARE = Unit(is_share=True)


def digits_for(values: Floats, least: int = 2) -> int:
    """The significant digits that show the range of these values with `least` digits."""
    finite = values[np.isfinite(values)]
    if not finite.size or not np.ptp(finite):
        return 3
    return int(np.clip(np.log10(np.abs(finite).max() / np.ptp(finite)) + least, 3, 15))
