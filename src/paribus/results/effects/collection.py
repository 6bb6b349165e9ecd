"""Several effects from one call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import flag, position_of, preview, whole_number
from paribus.data.types import Array, Name
from paribus.results.base import Output, Result
from paribus.results.effects.effect import APPROXIMATE_GRID, Effect
from paribus.results.tables import Piece, objects, stack

_COLUMN_OF_KIND = {"numeric": "point", "categorical": "level", "date": "time", "duration": "time"}
_PLACES = [name + end for end in ("", "_2") for name in ("feature", "point", "level", "time")]
_MAX_NOTES = 5

OneEffect = TypeVar("OneEffect", bound=Effect, covariant=True)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Effects(Result, Mapping[Name, OneEffect]):
    """A read-only mapping from features and pairs to their `Effect`.

    The keys are as they were asked for, or the column names if none was. A look-up takes
    names or positions: `effects["age"]`, `effects[0]`, `effects["age", "income"]`.
    A dummy column leads to its block, which is kept under the block's name.
    """

    _effects: Mapping[Name, OneEffect]
    _keys: Mapping[tuple[int, ...], Name]
    """From the positions of an effect's features to its key."""
    _names: tuple[Name, ...]
    _columns: Mapping[Name, int] | None = None
    """Where blocks of dummies are folded: from each column of X to the position of its feature."""

    def __getitem__(self, key: Any) -> OneEffect:
        if key in self._effects:
            return self._effects[key]
        parts = key if isinstance(key, tuple) and key not in self._names else (key,)
        try:
            return self._effects[self._keys[tuple(map(self._position, parts))]]
        except (KeyError, ValueError):
            raise KeyError(f"There is no effect of {key!r}. Try one of {preview(self)}.") from None

    def _position(self, key: Any) -> int:
        if self._columns is None or key in self._names:
            return position_of(key, self._names)
        return list(self._columns.values())[position_of(key, list(self._columns))]

    def __iter__(self) -> Iterator[Name]:
        return iter(self._effects)

    def __len__(self) -> int:
        return len(self._effects)

    def to_frame(self) -> pd.DataFrame:
        """All effects in one tidy table.

        `feature` says whose row it is. Its value is in `point` if it is a number, in `level` if it
        is categorical, and in `time` if it is a date or duration; a missing value is in none.
        Pairs add `feature_2`, `point_2` and so on. The rest is as in `Effect.to_frame`.
        """
        table = stack([piece for effect in self.values() for piece in _named_pieces(effect)])
        first = [name for name in _PLACES if name in table]
        order = [*first, *table.columns.drop(first)]
        return pd.DataFrame({name: table[name] for name in order}, copy=False)

    def plot(
        self,
        ax: Any = None,
        *,
        output: Output = None,
        top: int = 24,
        columns: int = 3,
        sharey: bool = False,
        **options: Any,
    ) -> Array:
        """Draw a grid of panels, one for each effect.

        Parameters
        ----------
        ax : axes or array of axes, optional
            One for each panel, or a single one whose place the panels take.
        output : name or position, optional
            The class or target to draw.
        top : int
            The most panels. Of more effects, those with the widest range are drawn.
        columns : int
            Panels side by side.
        sharey : bool
            Give all curves the same vertical range, so that their sizes compare.
        **options
            Passed to each effect's `plot`, as `color` is.

        Returns
        -------
        array of axes, one for each panel.
        """
        from paribus.plots.core.panels import panel_axes, share_range

        shown = self._widest(whole_number("top", top), output)
        note = f"The {len(shown)} widest of {len(self):,} effects" if len(shown) < len(self) else ""
        panels = panel_axes(ax, len(shown), whole_number("columns", columns), note)
        for effect, panel in zip(shown, panels, strict=True):
            effect.plot(panel, output=output, **options)
        if flag("sharey", sharey):
            share_range(list(panels))
        return panels

    def _widest(self, count: int, output: Output) -> list[OneEffect]:
        effects = list(self.values())
        position = effects[0]._output(output)
        if len(effects) <= count:
            return effects
        widths = np.array([np.ptp(effect._span(position)) for effect in effects])
        return [effects[i] for i in np.argsort(-widths, kind="stable")[:count]]

    def _title(self) -> str:
        first = next(iter(self.values()))
        return first._title() + (f" and {len(self) - 1:,} more" if len(self) > 1 else "")

    def _heading(self) -> str:
        is_exact = all(effect.exact_grid for effect in self.values())
        notes = list(dict.fromkeys(note for effect in self.values() for note in effect.notes))
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"The effects have {len(notes) - _MAX_NOTES:,} more notes."]
        return "\n".join([super()._heading() + ("" if is_exact else APPROXIMATE_GRID), *notes])

    def _preview(self) -> pd.DataFrame:
        rows = [(e._subject(), e.values[..., 0].size, *e._span()) for e in self.values()]
        return pd.DataFrame(rows, columns=["feature", "points", "lowest", "highest"])


def _named_pieces(effect: Effect) -> Iterator[Piece]:
    """An effect's rows, with the names of its features, and its points sorted by kind."""
    ends = list(zip(("", "_2"), effect._histograms, strict=False))
    names = {f"feature{end}": objects([each.column.name]) for end, each in ends}
    places = {f"point{end}": _COLUMN_OF_KIND[each.column.kind] + end for end, each in ends}
    if effect._is_grouped:
        places["point_2"] = "level_2"
    for piece in effect._pieces():
        labels = {places.get(key, key): each for key, each in piece.labels.items()}
        yield piece._replace(labels=names | labels)
