"""The `one_hot` argument: which of X's columns are blocks of dummies."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of, preview
from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.one_hot.block import OneHot, can_be_flag, flag_numbers
from paribus.data.one_hot.schema import FoldedSchema
from paribus.data.table.schema import Schema
from paribus.data.types import Bools, Floats, Ints, Name

MEETINGS = 7
"""Where independent columns would share this many ones, sharing none has a chance of e⁻⁷."""

_SEPARATOR = re.compile(r"\[T\.|_+| ?[=:] ?|[\[.\-/| ]")
_STRONG_SEPARATOR = re.compile(r"\[T\.|_+| ?= ?|(?<=[\w)])(?<!_)\[")
"""Those that seldom stand within a level, unlike the others in "rate_0.5" or "city_New York"."""
_YES_OR_NO = re.compile(r"(?i)(^|[\W_])(is|has)$")
_SUGGESTING_ROWS, _MOST_STRANGERS = 2_000, 16
_ONE_HOT = Argument("one_hot")

Total = Callable[[Callable[[Table], Ints]], Ints]
"""The sum of some counts over all of X, which may lie in many partitions."""


def folded_schema(one_hot: Any, some_rows: Table, total: Total) -> Schema:
    """The schema of X with its blocks. `some_rows` rule out most columns, which spares `total`."""
    plain = some_rows.schema
    if isinstance(one_hot, Mapping):
        blocks = list(_given(one_hot, plain))
    elif isinstance(one_hot, str) and one_hot == "auto":
        blocks = list(_found(some_rows, total))
    elif one_hot is False or one_hot is None:
        blocks = []
    else:
        error = ValueError if isinstance(one_hot, str) else TypeError
        problem = f' must be "auto", False or {{"name": [columns]}}, not {one_hot!r:.60}.'
        raise error(Message(_ONE_HOT, problem))
    if blocks and isinstance(one_hot, Mapping):
        schema = FoldedSchema.around(plain, blocks)
        pairs = zip(schema.one_hots, total(partial(_have_other, schema)), strict=True)
        blocks = [block.with_other() if has_other else block for block, has_other in pairs]
    return FoldedSchema.around(plain, blocks) if blocks else plain


def _given(one_hot: Mapping[Name, Any], plain: Schema) -> Iterator[OneHot]:
    names, taken = plain.names_in_x, set[int]()
    for name, keys in one_hot.items():
        listed = list(keys) if pd.api.types.is_list_like(keys) else [keys]
        try:
            wanted = [names[position_of(key, names, "column")] for key in listed]
            members = [position_of(each, plain.names, "feature") for each in wanted]
        except (TypeError, ValueError) as error:
            raise type(error)(Message(_ONE_HOT, f" cannot make {name!r}. {error}")) from None
        problem = None
        if len(members) < 2:
            problem = "has fewer than two columns"
        elif len(taken | set(members)) < len(taken) + len(members):
            problem = "has a column that is named twice"
        elif odd := [plain.names[j] for j in members if not can_be_flag(plain.columns[j])]:
            problem = f"has columns that are not 0/1 or boolean: {preview(odd)}"
        elif name in plain.names and name not in wanted:
            problem = "has the name of another column"
        if problem:
            raise ValueError(Message("The block ", repr(name), " of ", _ONE_HOT, f" {problem}."))
        taken.update(members)
        yield OneHot.of(name, _given_levels(name, wanted), members, plain.columns)


def _given_levels(name: Name, columns: Sequence[Name]) -> Sequence[Name]:
    """The columns' names, less any start that all share and that ends like the block's name."""
    texts = [str(column) for column in columns]
    shared = _shared_starts(texts)
    own = [start for start in shared if _name(start).endswith(str(name))]
    start = own[0] if own else _longest(shared[0], texts) if shared else None
    return columns if start is None else [_level(text, start) for text in texts]


def _have_other(schema: FoldedSchema, table: Table) -> Ints:
    wider, _ = schema.fold(schema.unfolded, table.numbers, table.labels)
    assert isinstance(wider, FoldedSchema)
    return np.array([len(each.column.levels) - len(each.members) for each in wider.one_hots])


def _found(some_rows: Table, total: Total) -> Iterator[OneHot]:
    plain = some_rows.schema
    if plain.library == "sparse":
        return
    families = _families(plain, [j for j, c in enumerate(plain.columns) if can_be_flag(c)])
    named = sorted({j for family in families.values() for j in family})
    likely = [j for j in named if not _count_cells([j], some_rows)[0, 2]]
    if not _families(plain, likely):
        return
    counts = dict(zip(likely, total(partial(_count_cells, likely)).tolist(), strict=True))
    families = _families(plain, [j for j in likely if not counts[j][2]])
    families = _without_strangers(families, some_rows)
    n_rows, *n_set = total(partial(_count_rows, list(families.values()))).tolist()
    names, settled = set(plain.names_in_x), set[int]()
    for (shortest, members), covered in zip(families.items(), n_set, strict=True):
        ones = np.array([counts[j][0] for j in members], np.float64)
        meetings = (ones.sum() ** 2 - ones @ ones) / 2 / n_rows
        if covered < ones.sum() or (covered < n_rows and meetings < MEETINGS):
            continue
        texts = [str(plain.names[j]) for j in members]
        start = _longest(shortest, texts)
        name = _name(start)
        if not settled.isdisjoint(members) or _YES_OR_NO.search(name):
            continue
        settled.update(members)
        if name not in names and not any(counts[j][1] for j in members):
            names.add(name)
            block = OneHot.of(name, [_level(t, start) for t in texts], members, plain.columns)
            yield block if covered == n_rows else block.with_other()


def _families(plain: Schema, flags: Sequence[int]) -> dict[str, list[int]]:
    """The columns that share each start of their names, from the shortest start on."""
    families = defaultdict(list)
    for j in flags:
        for start in _starts(name) if isinstance(name := plain.names[j], str) else ():
            families[start].append(j)
    return {start: families[start] for start in sorted(families, key=len) if families[start][1:]}


def _without_strangers(families: dict[str, list[int]], table: Table) -> dict[str, list[int]]:
    """A start can also be that of another category, as "loan_" is of "loan_grade_", or of a flag.

    Some rows suggest which columns to leave out. The rest must then pass on all of X.
    """
    some = table.take(np.arange(0, table.n_rows, 1 + table.n_rows // _SUGGESTING_ROWS))
    columns, found = some.schema.columns, {}
    for start, members in families.items():
        cells = np.array([some.column(j) == flag_numbers(columns[j])[1] for j in members], float)
        inner = [np.isin(members, each) for each in families.values() if set(each) < set(members)]
        if (kept := _never_meeting(cells, inner)).sum() > 1:
            found[start] = list(compress(members, kept))
    return found


def _never_meeting(cells: Floats, inner: list[Bools]) -> Bools:
    """Of `(columns, rows)`: all but one flag beside a complete block, or but some `inner` sets."""
    is_stranger = (cells.sum(axis=0) - cells == 1).all(axis=1) & cells.any(axis=1)
    if is_stranger.sum() == 1:
        return np.asarray(~is_stranger)
    kept = np.ones(len(cells), np.bool_)
    for _ in inner[:_MOST_STRANGERS]:
        if (kept @ cells <= 1).all():
            break
        rests = kept & ~np.array(inner)
        kept = rests[np.maximum(rests @ cells - 1, 0).sum(axis=1).argmin()]
    return kept


def share_a_start(names: Sequence[Name]) -> bool:
    """Whether these are named as the dummies of one category would be."""
    starts = _shared_starts([str(name) for name in names])
    return bool(starts) and not _YES_OR_NO.search(_name(starts[-1]))


def _count_cells(flags: Sequence[int], table: Table) -> Ints:
    """For each column: its ones, its missing cells, and its cells that are none of those nor 0."""
    counts = []
    for j in flags:
        cells, (off, on) = table.column(j), flag_numbers(table.schema.columns[j])
        zeros, ones, missing = map(np.count_nonzero, (cells == off, cells == on, np.isnan(cells)))
        counts.append((ones, missing, table.n_rows - zeros - ones - missing))
    return np.array(counts)


def _count_rows(families: Sequence[Sequence[int]], table: Table) -> Ints:
    """The number of rows, and then for each family those in which any column is set."""
    counts = [table.n_rows]
    for members in families:
        is_set = np.zeros(table.n_rows, np.bool_)
        for j in members:
            is_set |= table.column(j) == flag_numbers(table.schema.columns[j])[1]
        counts.append(int(np.count_nonzero(is_set)))
    return np.array(counts)


def _starts(text: str) -> list[str]:
    return [text[: end.end()] for end in _SEPARATOR.finditer(text) if end.start()]


def _shared_starts(texts: Sequence[str]) -> list[str]:
    return [start for start in _starts(texts[0]) if all(text.startswith(start) for text in texts)]


def _longest(start: str, texts: Sequence[str]) -> str:
    """The start that names a block: all of "home_type_", where "home_" has the same columns."""
    ends = {end.end() for end in _STRONG_SEPARATOR.finditer(texts[0])}
    return max([start, *(each for each in _shared_starts(texts) if len(each) in ends)], key=len)


def _name(start: str) -> str:
    return start[: list(_SEPARATOR.finditer(start))[-1].start()]


def _level(text: str, start: str) -> str:
    rest = text.removeprefix(start)
    return rest.removesuffix("]") if start.endswith(("[", "[T.")) else rest
