"""Telling a column of calendar years from one of amounts, since the two are written differently."""

import re
from functools import lru_cache

import numpy as np

from paribus.data.types import Array, Name

_YEARS = {"year", "yr", "built", "born", "vintage"}
_AMOUNTS = {"amount", "area", "cost", "count", "fee", "income", "per", "price", "rent", "salary"}
_FIRST_CELLS = 64


@lru_cache(1024)
def words_in(name: Name) -> frozenset[str]:
    """The words of a name such as "year_built" or "YearBuilt", in lower case."""
    return frozenset(map(str.lower, re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))))


def are_years(name: Name, numbers: Array) -> bool:
    """By the values, and by the name where those could be either. 0, -1 and 9999 mean none."""
    if ((numbers[:_FIRST_CELLS] > 0) & (numbers[:_FIRST_CELLS] < 1000)).any():
        return False  # most columns need no closer look
    years, words = numbers[(numbers > 0) & (numbers != 9999)], words_in(name)
    if not len(years) or years.min() < 1000 or words & _AMOUNTS:
        return False
    if words & _YEARS:
        return bool(years.max() < 2500)
    is_recent = years.min() >= 1700 and 1800 <= years.max() <= 2100
    return bool(is_recent and not np.any(years % 1) and np.any(years % 50))
