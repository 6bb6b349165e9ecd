"""The colours of a chart: the user's where they chose any, else a quiet colour-blind-safe set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, ListedColormap, is_color_like, to_hex, to_rgb, to_rgba

from paribus.plots.data.colours import DARK_PALETTE, GREY, PALETTE


def is_default(setting: Any) -> bool:
    """Whether the user's style leaves this entry of `rcParams` to us."""
    return bool(rcParams[setting] == rcParamsDefault[setting])


@dataclass(frozen=True)
class Look:
    ink: str
    background: str
    chosen: tuple[Any, ...]
    """From `color=`."""
    chosen_map: Colormap | None
    """From `cmap=`."""

    @classmethod
    def of(cls, ax: Axes, color: Any = None, cmap: Any = None) -> "Look":
        if not (chosen := _colours_in(color)) and color is not None:
            raise ValueError(f'color must be a colour such as "teal", or several, not {color!r}.')
        if not (
            cmap is None
            or isinstance(cmap, Colormap)
            or (isinstance(cmap, str) and cmap in colormaps)
        ):
            raise ValueError(f'cmap must be a colour map or a name such as "magma", not {cmap!r}.')
        ink = to_hex(ax.title.get_color())
        faces = (to_rgba(each.get_facecolor()) for each in (ax, ax.figure))
        unseen = "white" if brightness(ink) < 0.5 else "black"  # behind a transparent figure
        background = to_hex(next((face for face in faces if face[3]), unseen))
        return cls(ink, background, chosen, None if cmap is None else colormaps.get_cmap(cmap))

    @property
    def muted(self) -> str:
        return self._towards(self.ink, 0.62)

    @property
    def data(self) -> str:
        """The grey of the data under a curve."""
        return self._towards(self.ink, 0.3 if self._is_dark else 0.23)

    @property
    def grid(self) -> str:
        return self._towards(self.ink, 0.14 if self._is_dark else 0.075)

    @property
    def main(self) -> Any:
        return self.colour(0)

    @property
    def accent(self) -> Any:
        return self.colour(1)

    def colour(self, rank: int, place: int | None = None) -> Any:
        """Of a chart's series number `rank`, which may ask for a `place` in the palette."""
        if rank < len(self.chosen):
            return self.chosen[rank]
        return self.from_palette(rank if place is None else place)

    def from_palette(self, place: int) -> Any:
        ours = DARK_PALETTE if self._is_dark else PALETTE
        theirs = [] if is_default("axes.prop_cycle") else rcParams["axes.prop_cycle"]
        palette = [each["color"] for each in theirs if "color" in each]
        palette += ours[len(palette) :]
        return self.muted if place == GREY else palette[place % len(palette)]

    @property
    def ramp(self) -> Colormap:
        """From low to high."""
        return self.chosen_map or colormaps.get_cmap(rcParams["image.cmap"])

    @cached_property
    def dot_ramp(self) -> Colormap:
        """The same, without an end at which dots would vanish in the background."""
        shades = self.ramp(np.linspace(0, 1, 256))
        contrast = np.abs([brightness(shade) - brightness(self.background) for shade in shades])
        seen = np.flatnonzero(contrast > (0.3 if self._is_dark else 0.12))
        if self.chosen_map is not None or len(seen) in (0, len(shades)):
            return self.ramp
        return ListedColormap(shades[seen[0] : seen[-1] + 1])

    @property
    def diverging(self) -> Colormap:
        return self.chosen_map or colormaps["RdBu_r"]

    @property
    def strength(self) -> Colormap:
        """From nothing, which is nearly the background, to much."""
        if self.chosen_map is not None or not is_default("image.cmap"):
            return self.ramp
        return ListedColormap([self._towards(self.main, at) for at in np.linspace(0.03, 1, 64)])

    @property
    def _is_dark(self) -> bool:
        return brightness(self.background) < 0.5

    def _towards(self, colour: Any, share: float) -> str:
        start, end = np.array([to_rgb(self.background), to_rgb(colour)])
        return to_hex(start + share * (end - start))


def _colours_in(given: Any) -> tuple[Any, ...]:
    """One colour or several as a tuple, which is empty if `given` is neither."""
    if is_color_like(given):
        return (given,)
    several = tuple(given) if np.iterable(given) and not isinstance(given, str) else ()
    return several if all(map(is_color_like, several)) else ()


def brightness(colour: Any) -> float:
    return float(np.dot(to_rgb(colour), [0.299, 0.587, 0.114]))


def ink_on(colour: Any) -> str:
    """For text on a cell of this colour."""
    return "white" if brightness(colour) < 0.5 else "black"
