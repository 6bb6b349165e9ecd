"""Pieces of sentences."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from paribus.plots.core.style import label, number


def named(value: Any) -> str:
    """A name or a label in quotation marks, so that it cannot be read as part of the sentence."""
    return f"“{label(value, 80)}”"


def cell(value: Any) -> str:
    """A feature's value: a label is quoted, a number or a date is not."""
    return named(value) if isinstance(value, str) else label(value, 80)


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with enough digits to tell them apart."""
    size, distance = max(abs(first), abs(second)), abs(first - second)
    digits = int(np.clip(np.log10(size / distance) + 2, 3, 15)) if distance else 3
    return number(first, digits), number(second, digits)


def rows_used(count: int, total: int) -> str:
    if count >= total:
        return f"all {total:,} rows" if total > 1 else "the only row"
    return f"a random sample of {count:,} of the {total:,} rows"
