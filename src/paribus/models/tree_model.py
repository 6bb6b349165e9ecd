"""What a reader makes of a tree model, or of a pipeline that ends in one."""

from dataclasses import dataclass
from typing import Protocol

from paribus.data.table.schema import Schema
from paribus.data.types import Floats, Ints
from paribus.models.links import Link
from paribus.models.trees.forest import Forest, Statistics


class Unsupported(Exception):
    """A model cannot be read exactly. The message becomes the engine's reason."""


class Encoding(Protocol):
    """The way from rows of X to the columns that a model's last step sees. Picklable."""

    @property
    def owner(self) -> Ints:
        """`(q,)`: the one feature on which each encoded column depends, or -1 if on several."""

    def __call__(self, schema: Schema, rows: Floats) -> Floats:
        """From `(n, p)` numbers to `(n, q)` float64, rounded and coded as the model would."""


@dataclass(frozen=True)
class TreeModel:
    forest: Forest
    encoding: Encoding
    link: Link | None
    """From the forest's sum to the response; None where the sum is the response."""
    has_covers: bool = True
    """Whether the forest's shares come from training. Some formats do not store them."""
    statistics: Statistics | None = None
    """Further columns that the forest tests, which follow from the encoded ones."""
