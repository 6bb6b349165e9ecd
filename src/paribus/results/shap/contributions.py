"""The numbers of SHAP values, from which their charts and reasons are made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paribus.data.types import Floats, Ints
from paribus.results.shap.base import Attribution

_CLASS_SCORES = ("softmax score", "log-odds against the rest", "decision score")


@dataclass(frozen=True, eq=False)
class Response:
    """Base values and predictions on a raw scale, after the link."""

    units: str
    base: Floats
    predictions: Floats

    @classmethod
    def of(
        cls, respond: Callable[[Floats], Floats], units: str, base: Floats, predictions: Floats
    ) -> "Response":
        return cls(units, respond(base[None])[0], respond(predictions))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Contributions(Attribution):
    """One value per row, feature and output. `ShapValues` adds what users call."""

    std_error: Floats
    conditional: bool = False
    realism: float | None = None
    notes: tuple[str, ...] = ()
    _response: Response | None = None

    @property
    def _are_classes(self) -> bool:
        """Whether there are several outputs, of which the model predicts the highest."""
        are_shares = self.units in ("probability", "class share")
        is_one_of = are_shares and bool(np.isclose(self.base_values.sum(), 1, atol=1e-4))
        return len(self.outputs) > 1 and (is_one_of or self.units in _CLASS_SCORES)

    @property
    def _is_logarithm(self) -> bool:
        return self._response is not None and self.units.startswith("log of ")

    @property
    def _value_name(self) -> str:
        return "conditional " * self.conditional + "SHAP value"

    def _selected(self, rows: Ints, outputs: Ints) -> dict[str, Any]:
        response = self._response
        if response is not None:
            predictions = response.predictions[rows][:, outputs]
            response = Response(response.units, response.base[outputs], predictions)
        own = {"std_error": self.std_error[rows][..., outputs], "_response": response}
        return super()._selected(rows, outputs) | own

    def _heading(self) -> str:
        return "\n".join([super()._heading(), *self.notes])

    def _title(self) -> str:
        return "Conditional " * self.conditional + "SHAP values"
