"""What all results share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NotRequired, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from paribus.data.arguments.checks import position_of
from paribus.data.types import Name, Scale

if TYPE_CHECKING:
    import matplotlib.axes
    from matplotlib.colors import Colormap

Axes: TypeAlias = "matplotlib.axes.Axes"
OptionalAxes: TypeAlias = "Axes | None"
Output: TypeAlias = Name | None
"""A class or target, by name or position."""
Colour: TypeAlias = str | Sequence[Any] | None
"""One of matplotlib's colours, or one for each series of a chart."""
ColourMap: TypeAlias = "str | Colormap | None"


class Provenance(TypedDict):
    scale: Scale
    units: str
    engine: str
    n_rows: int
    outputs: tuple[Name, ...]
    _is_rate: NotRequired[bool]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Frozen:
    """A value whose arrays and dicts cannot be written to, before or after pickling."""

    def __post_init__(self) -> None:
        vars(self).update({name: _frozen(value) for name, value in vars(self).items()})

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: dict(value) if isinstance(value, MappingProxyType) else value
            for name, value in vars(self).items()
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: _frozen(value) for name, value in state.items()})


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        view = value.view()
        view.flags.writeable = False
        return view
    if type(value) is tuple:
        return tuple(map(_frozen, value))
    if isinstance(value, dict):
        return MappingProxyType({key: _frozen(item) for key, item in value.items()})
    return value


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Frozen, ABC):
    """An immutable, picklable answer that holds no model.

    Attributes
    ----------
    scale : {"response", "raw"}
        Whether numbers are in the units of the prediction or of the score before the link.
    units : str
        The same in words: "probability", "log-odds", "prediction" and so on.
    engine : {"tree", "generic"}
        The engine that computed it.
    n_rows : int
        The number of rows behind it.
    outputs : tuple
        The name of each entry on the last axis: the positive class, the classes or the targets.
    """

    scale: Scale
    units: str
    engine: str
    n_rows: int
    outputs: tuple[Name, ...]
    _is_rate: bool = False
    """Whether the prediction is per unit of exposure."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The numbers as a tidy pandas table."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this result to a file that `paribus.load` reads, in this and every later release.

        A file at `path`, usually NAME.paribus, is replaced only once the new one is whole.
        """
        from paribus.results.storage.files import save

        save(self, path)

    @abstractmethod
    def _title(self) -> str:
        """What this is, in a few words."""

    def _preview(self) -> pd.DataFrame:
        """The table under the title. Large results give a summary."""
        return self.to_frame()

    def _provenance(self, outputs: tuple[Name, ...] = ()) -> Provenance:
        """What a result that is derived from this one, or from some outputs, takes over."""
        return Provenance(
            scale=self.scale,
            units=self.units,
            engine=self.engine,
            n_rows=self.n_rows,
            outputs=outputs or self.outputs,
            _is_rate=self._is_rate,
        )

    def _output(self, output: Output) -> int:
        """The position of an output given by name or position; the first if None."""
        return 0 if output is None else position_of(output, self.outputs, "output")

    def _quantity(self, output: int, units: str = "") -> str:
        """An axis label such as "probability of yes" or "predicted price"."""
        return _quantity(self.outputs[output], units or self.units) + self._per

    @property
    def _per(self) -> str:
        return " per unit of exposure" * self._is_rate

    def _heading(self) -> str:
        facts = f"{self.units}{self._per}; {self.n_rows:,} rows; {self.engine} engine"
        return f"{self._title()} ({facts})"

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._preview().to_string(index=False, max_rows=12)}"

    def _repr_html_(self) -> str:
        table = self._preview().to_html(index=False, max_rows=12, border=0)
        heading = f"<b>{escape(self._heading())}</b>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}</div>'


def _quantity(name: Name, units: str) -> str:
    if name == "prediction":
        return units
    if units == "prediction":
        return f"predicted {name}" if isinstance(name, str) else f"prediction of output {name}"
    if units == "log of prediction":
        return f"log of predicted {name}"
    return f"{units} of {name}" if isinstance(name, str) else f"{units} of class {name}"
