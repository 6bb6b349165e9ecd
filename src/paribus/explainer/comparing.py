"""Setting models, or the parts of a split, side by side."""

from collections.abc import Mapping
from typing import Any

from paribus.data.arguments.options import Feature, Features, LossLike, ScaleOrAuto
from paribus.explainer.core import Explainer
from paribus.methods.improving.compare import compare as compare_models
from paribus.results.comparing.comparison import Comparison


def compare(
    explainers: Mapping[Any, Explainer],
    *,
    features: Feature | Features | None = None,
    loss: LossLike | None = None,
    rows: int | None = None,
    scale: ScaleOrAuto = "auto",
    max_evals: int | None = None,
) -> Comparison:
    """Compare two or more models of the same rows, which may see different columns of them.

    The result sets their importance and effects side by side. With y it also says whose loss is
    lower, and whether a blend is better still. Use rows that no model was trained on.

    Given the parts of one `Explainer.split`, it compares those groups of rows under their one
    model. The result is then a `SubgroupComparison`, which has `gaps()` and `shifts()`.

    Parameters
    ----------
    explainers : mapping from name to Explainer
        Their rows, y and weights must agree. Columns are matched by name.
    features : feature or list of features, optional
        Whose partial dependence to compute; by default the six most important.
    loss : str or callable, optional
        As in `Explainer.importance`.
    rows : int, optional
        How many rows, or rows of each part, SHAP values and effects use; by default at most 1,000.
    scale : {"auto", "response", "raw"}
        Of SHAP values and effects. "auto" is "raw" if all models have the same link. Errors and
        blends are always on the response scale.
    max_evals : int, optional
        As in `Explainer.shap`.

    Returns
    -------
    Comparison
        `to_frame()` has one line per pair of models, the most complementary first.

    Examples
    --------
    >>> import numpy as np
    >>> from paribus import Explainer, compare
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> y = X[:, 0] + X[:, 1]
    >>> left, right = (lambda rows: 2 * rows[:, 0]), (lambda rows: 2 * rows[:, 1])
    >>> compare({"a": Explainer(left, X, y), "b": Explainer(right, X, y)}).blend
    {'a': 0.5, 'b': 0.5}
    """
    if not isinstance(explainers, Mapping) or not all(
        isinstance(each, Explainer) for each in explainers.values()
    ):
        raise TypeError(
            "compare takes Explainers by name, as in compare({'a': ex_a, 'b': ex_b}), "
            f"not {explainers!r:.80}."
        )
    contexts = {name: explainer._current() for name, explainer in explainers.items()}
    return compare_models(
        contexts, features=features, loss=loss, rows=rows, scale=scale, max_evals=max_evals
    )
