"""scikit-learn's partial dependence display, filled by our engines."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn import inspection
from sklearn.base import is_classifier

from paribus.data.arguments.checks import flag, is_whole, preview
from paribus.data.dataset import Table
from paribus.data.types import Array, Name
from paribus.inspection.arguments import (
    check_positions,
    named_position,
    open_any,
    read_categorical,
    read_names,
)
from paribus.inspection.binding import read
from paribus.inspection.curves import Panel, compute
from paribus.inspection.grids import GridRule, quantiles
from paribus.inspection.quantity import check_estimator


class PartialDependenceDisplay(inspection.PartialDependenceDisplay):  # type: ignore[misc]
    """scikit-learn's display class, whose `from_estimator` computes with Paribus's engines.

    The constructor, `plot` and all attributes are inherited.
    """

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any,
        features: Any,
        *,
        sample_weight: Any = None,
        categorical_features: Any = None,
        feature_names: Any = None,
        target: Any = None,
        response_method: str = "auto",
        n_cols: int = 3,
        grid_resolution: int = 100,
        percentiles: tuple[float, float] = (0.05, 0.95),
        custom_values: dict[Any, Any] | None = None,
        method: str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
        line_kw: dict[str, Any] | None = None,
        ice_lines_kw: dict[str, Any] | None = None,
        pd_line_kw: dict[str, Any] | None = None,
        contour_kw: dict[str, Any] | None = None,
        ax: Any = None,
        kind: str | Sequence[str] = "average",
        centered: bool = False,
        subsample: float | None = 1000,
        random_state: Any = None,
    ) -> Self:
        """Compute and draw one panel for each feature, or pair of features, in `features`.

        The arguments and their defaults are scikit-learn's, except that `n_jobs=None` is every
        core for a tree model. With `verbose` above 0 it shows a progress bar.
        """
        check_estimator(estimator)
        centered = flag("centered", centered)
        source = open_any(X)
        names = read_names(source, feature_names)
        entries = [_read_entry(entry, names) for entry in features]
        kinds = _read_kinds(kind, entries)
        categorical = read_categorical(categorical_features, source, names)
        check_positions([feature for entry in entries for feature in entry], source)
        _check_drawing(ax, subsample, len(entries))
        class_position = _class_position(estimator, target)

        table = read(source, sample_weight)
        rule = GridRule(grid_resolution, percentiles, categorical)
        custom = {
            names.index(key) if isinstance(key, str) and key in names else key: values
            for key, values in (custom_values or {}).items()
        }
        panels = [Panel.of(table, rule, custom, *each) for each in zip(entries, kinds, strict=True)]
        bars = [_drawn_as_levels(panel, rule) for panel in panels]
        _check_resolution(table, rule, entries)
        results = compute(
            estimator, source, table, panels, method, response_method, n_jobs, verbose
        )

        lined = [
            j for entry, flags in zip(entries, bars, strict=True) if not flags[0] for j in entry
        ]
        display = cls(
            results,
            features=entries,
            feature_names=names,
            target_idx=_output_position(estimator, results[0], target, class_position),
            deciles={feature: _deciles(table, feature) for feature in lined},
            kind=kind,
            subsample=subsample,
            random_state=random_state,
            is_categorical=bars,
        )
        display.plot(
            ax=ax,
            n_cols=n_cols,
            centered=centered,
            line_kw=line_kw,
            ice_lines_kw=ice_lines_kw,
            pd_line_kw=pd_line_kw,
            contour_kw=contour_kw,
        )
        return display


def _read_entry(entry: Any, names: Sequence[Name]) -> tuple[int, ...]:
    members = list(entry) if np.iterable(entry) and not isinstance(entry, str) else [entry]
    positions = tuple(named_position(member, names) for member in members)
    if len(positions) not in (1, 2) or not all(map(is_whole, positions)):
        raise ValueError(
            f"Each entry in features must be either an int, a name or a pair, not {entry!r}."
        )
    if max(positions) >= len(names):
        raise ValueError(
            f"All entries of features must be less than {len(names)}, the number of feature names, "
            f"but got {entry!r}."
        )
    if len(set(positions)) < len(positions):
        raise ValueError(f"A pair needs two different features, not {entry!r}.")
    return positions


def _read_kinds(kind: str | Sequence[str], entries: list[tuple[int, ...]]) -> list[str]:
    if not entries:
        raise ValueError("features is empty. Name at least one feature to draw.")
    kinds = [kind] * len(entries) if isinstance(kind, str) else list(kind)
    if len(kinds) != len(entries):
        raise ValueError(
            "When `kind` is provided as a list of strings, it should contain one per entry of "
            f"features: {len(entries)}, not {len(kinds)}."
        )
    drawable = [
        k if len(entry) == 1 else "average" for k, entry in zip(kinds, entries, strict=True)
    ]
    if drawable != kinds:
        raise ValueError(
            "ICE plot cannot be rendered for 2-way feature interactions. 2-way feature "
            f"interactions mandates PD plots using the 'average' kind: pass kind={drawable}."
        )
    return kinds


def _check_drawing(ax: Any, subsample: Any, n_panels: int) -> None:
    if np.ndim(ax) and np.size(ax) != n_panels:
        raise ValueError(f"Expected ax to have {n_panels} axes, got {np.size(ax)}.")
    if is_whole(subsample):
        if subsample < 1:
            raise ValueError(f"When an integer, subsample={subsample} should be positive.")
    elif isinstance(subsample, Real) and not 0 < float(subsample) < 1:
        raise ValueError(
            f"When a floating-point, subsample={subsample} should be in the (0, 1) range."
        )


def _drawn_as_levels(panel: Panel, rule: GridRule) -> tuple[bool, ...]:
    """Whether each feature of a panel gets bars or cells. Text does even if not declared."""
    flags = tuple(
        feature in rule.categorical or isinstance(axis[0], str)
        for feature, axis in zip(panel.features, panel.axes, strict=True)
    )
    if len(set(flags)) > 1:
        raise ValueError(
            "Two-way partial dependence plots are not supported for pairs of a numeric and a "
            "categorical feature. paribus.Explainer(...).pdp((a, b)).plot() draws them."
        )
    if flags[0] and panel.kind != "average":
        raise ValueError(
            "It is not possible to display individual effects of a categorical feature here. "
            "paribus.Explainer(...).ice(feature).plot() draws them."
        )
    return flags


def _check_resolution(table: Table, rule: GridRule, entries: list[tuple[int, ...]]) -> None:
    declared = rule.categorical.intersection(feature for entry in entries for feature in entry)
    fewest = min((len(rule.axis(table, feature)) for feature in declared), default=0)
    if rule.resolution < fewest:
        raise ValueError(
            "The resolution of the computed grid is less than the minimum number of categories: "
            f"raise grid_resolution from {rule.resolution} to {fewest} or more."
        )


def _class_position(estimator: Any, target: Any) -> int:
    classes = np.asarray(getattr(estimator, "classes_", [])).tolist()
    if len(classes) <= 2:
        return 0
    if target is None:
        raise ValueError(f"target must be specified for multi-class models: {preview(classes)}.")
    if target not in classes:
        raise ValueError(f"target not in est.classes_, got {target}. Try {preview(classes)}.")
    return int(classes.index(target))


def _output_position(estimator: Any, result: Any, target: Any, class_position: int) -> int:
    count = len(result["average" if "average" in result else "individual"])
    if is_classifier(estimator) or count == 1:
        return class_position
    if target is None:
        raise ValueError(f"target must be specified for multi-output regressors: 0 to {count - 1}.")
    if target not in range(count):
        raise ValueError(f"target must be in [0, n_tasks], here 0 to {count - 1}, not {target!r}.")
    return int(target)


def _deciles(table: Table, feature: int) -> Array:
    column, numbers = table.schema.columns[feature], table.column(feature)
    if column.is_categorical:  # booleans, or numbers held as categories
        numbers = np.array([*column.levels, np.nan], dtype=float)[column.codes(numbers)]
    deciles = quantiles(column, numbers, np.arange(1, 10) / 10)
    return column.to_values(deciles) if column.is_time else deciles
