"""`partial_dependence`, as scikit-learn defines it."""

from typing import Any

from paribus.inspection.arguments import open_any, read_categorical, read_features, read_names
from paribus.inspection.binding import read
from paribus.inspection.curves import Panel, compute
from paribus.inspection.grids import GridRule
from paribus.inspection.quantity import check_estimator


def partial_dependence(
    estimator: Any,
    X: Any,
    features: Any,
    *,
    sample_weight: Any = None,
    categorical_features: Any = None,
    feature_names: Any = None,
    response_method: str = "auto",
    percentiles: tuple[float, float] = (0.05, 0.95),
    grid_resolution: int = 100,
    custom_values: dict[Any, Any] | None = None,
    method: str = "auto",
    kind: str = "average",
) -> Any:
    """The prediction as some features move over a grid together, in scikit-learn's form.

    The arguments and their defaults are those of `sklearn.inspection.partial_dependence`.

    Parameters
    ----------
    method : {"auto", "brute", "recursion"}
        "brute" averages over X. "recursion" averages the trees' raw score over their training
        data, without a boosted model's starting constant. These are different quantities, and
        "auto" picks the one that scikit-learn would.

    Returns
    -------
    sklearn.utils.Bunch
        `grid_values`, one array per feature; `average`, `(outputs, *grid)`; and `individual`,
        `(outputs, n, *grid)`, as `kind` asks.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from paribus.inspection import partial_dependence
    >>> X = [[0.0], [1.0], [2.0]]
    >>> model = LinearRegression().fit(X, [1, 3, 5])
    >>> partial_dependence(model, X, [0]).average.round(6)
    array([[1., 3., 5.]])
    """
    check_estimator(estimator)
    source = open_any(X)
    names = read_names(source, feature_names)
    positions = read_features(features, source, names)
    categorical = read_categorical(categorical_features, source, names)
    rule = GridRule(grid_resolution, percentiles, categorical)
    table = read(source, sample_weight)
    custom = {positions[key]: v for key, v in (custom_values or {}).items() if key in positions}
    panel = Panel.of(table, rule, custom, list(positions.values()), kind)
    return compute(estimator, source, table, [panel], method, response_method)[0]
