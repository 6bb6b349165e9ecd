"""The choices and defaults of public arguments. It loads no library, so the command may use it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypedDict

if TYPE_CHECKING:
    import numpy as np

    from paribus.data.types import Scale

GRID_POINTS = 50
PERCENTILES = (0.05, 0.95)
BINS = 20
REPEATS = 5
REPORT_FEATURES = 300
REPORT_CLASSES = 4


class Shaped(Protocol):
    """An array, a series or a frame of any library."""

    @property
    def shape(self) -> Any: ...


TableLike: TypeAlias = Shaped | Sequence[Any] | Mapping[Any, Any]
ByRow: TypeAlias = Shaped | Sequence[Any]
Feature: TypeAlias = str | int | tuple[Hashable, ...]
"""A name or position, or a pair of those."""
Features: TypeAlias = Iterable[Hashable]
Points: TypeAlias = int | Iterable[Any]
"""How many points or bins; or their values; or a mapping from features to either."""
Rows: TypeAlias = int | ByRow
"""The size of a seeded sample, positions, or a mask."""
Grouping: TypeAlias = Mapping[Any, Any] | Literal["auto"]
Background: TypeAlias = TableLike | Literal["training"]
LossLike: TypeAlias = str | Callable[..., Any]
Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"
ScaleOrAuto: TypeAlias = Literal["auto", "response", "raw"]
ShapMethod: TypeAlias = Literal["auto", "exact", "sampling"]
LinkName: TypeAlias = Literal["log", "logit", "identity"]
WantedEngine: TypeAlias = Literal["auto", "generic", "tree"]


# The keywords of the methods that have overloads.
class GridOptions(TypedDict, total=False):
    grid: Points
    percentiles: tuple[float, float]


class PdpOptions(GridOptions, total=False):
    by: Feature | None
    background: Background | None
    scale: "Scale"


class IceOptions(GridOptions, total=False):
    X: TableLike | None
    rows: Rows | None
    centered: bool
    derivative: bool
    within_support: bool
    scale: "Scale"


class BinnedOptions(TypedDict, total=False):
    bins: Points
    scale: "Scale"


class AleOptions(BinnedOptions, total=False):
    order: Iterable[Any] | None
    total: bool


class ReportOptions(TypedDict, total=False):
    title: str | None
    notes: Sequence[str]
    row_numbers: ByRow | None
    max_rows: int | None
    max_features: int
    max_classes: int
    lookup: bool | Rows
    interactive: bool
    by: Feature | ByRow | None
    changeable: Feature | Features | Mapping[Any, Any] | None
    examples: bool
    lookup_note: str
    loss: LossLike | None
