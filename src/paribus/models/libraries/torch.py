"""PyTorch: calling a module, or a function of tensors, on a table. It never imports torch first."""

import threading
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from paribus.data.table.reading import as_array, is_tensor
from paribus.models.description import Call, Description
from paribus.models.libraries import is_a

_MODE = threading.RLock()
"""A module's mode is shared by all threads, so one call at a time may switch it."""


def describe(model: Any) -> Description:
    """A module with scikit-learn's methods takes X as it is, and any other gets a tensor."""
    module = model.module() if is_a(model, "ExportedProgram") else model
    if not is_a(module, "Module"):
        return Description(model)
    has_methods = hasattr(module, "predict") or hasattr(module, "predict_proba")
    around = partial(_evaluated, module)
    respond = None if has_methods else partial(around, partial(_on_tensor, module))
    return Description(model, respond=respond, around_calls=around, has_own_threads=True)


def _evaluated(module: Any, call: Call, table: Any) -> Any:
    """`call`, with `module` in evaluation mode: no dropout, and no update of batch statistics."""
    with _MODE:
        # Freezing takes a module's mode away, and exporting fixes it.
        modes = [(part, part.training) for part in module.modules() if hasattr(part, "training")]
        try:
            with suppress(NotImplementedError):
                module.eval()
            return without_gradients(call, table)
        finally:
            for part, was_training in modes:
                if part.training != was_training:
                    part.train(was_training)  # this also sets its children, which come later


def without_gradients(call: Call, table: Any) -> Any:
    import torch

    with torch.no_grad():
        returned = call(table)
    if isinstance(returned, tuple | dict):
        raise TypeError(
            f"model returned a {type(returned).__name__}, not one tensor. Pass a function that "
            "picks the predictions from it."
        )
    return as_array(returned) if is_tensor(returned) else returned


def _on_tensor(module: Any, table: Any) -> Any:
    import torch

    weights = next((each for each in module.parameters() if each.is_floating_point()), None)
    like = torch.empty(0) if weights is None else weights
    values = table if is_tensor(table) else torch.tensor(_numbers(table))
    try:
        return module(values.to(like.device, like.dtype))
    except RuntimeError as error:
        # An embedding needs integers, and a frozen module does not show the dtype of its weights.
        for dtype in [torch.float64] if values.is_floating_point() else [torch.long, torch.float64]:
            with suppress(RuntimeError):
                return module(values.to(like.device, dtype))
        raise error


def _numbers(table: Any) -> Any:
    values = table.toarray() if sparse.issparse(table) else np.asarray(table)
    try:
        return np.ascontiguousarray(values, None if values.dtype.kind in "if" else np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"model is a torch module, which takes numbers, but X holds other values ({error}). "
            "Pass a function that encodes the table and calls the module."
        ) from error
