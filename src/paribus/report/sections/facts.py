"""The model and the data, as tables."""

import numpy as np

from paribus.data.column import Column
from paribus.data.distribution import Distribution
from paribus.plots.core.style import label
from paribus.report.parts import Section, TextTable
from paribus.report.sections.curves import feature_anchor
from paribus.report.study import Study
from paribus.report.words import counted, percent, rows_used

_LISTED = 40


def facts_section(study: Study) -> Section:
    context = study.context
    order = np.argsort(-study.importance.values, kind="stable")[:_LISTED]
    rows = [_describe(context.schema.columns[j], study.table.distribution(j)) for j in order]
    anchors = {
        name: feature_anchor(study, name, k)
        for k in reversed(study.outputs)
        for name in study.ranked(k)[: study.n_charted]
    }
    width, cut = len(study.names), ""
    if width > _LISTED:
        cut = f" It lists the {_LISTED} most important of the {width:,} features."
    features = TextTable(
        "The features, most important first",
        ("Feature", "Values", "Typical", "Missing"),
        rows,
        [anchors.get(study.names[j]) for j in order],
    )
    weighted = " Rows count according to their weights." if study.table.is_weighted else ""
    return Section(
        "data",
        "The model and the data",
        f"The model is {context.name}. The data has {counted(study.n_rows, 'row')} and "
        f"{counted(width, 'feature')}: the columns from which the model predicts.{weighted}",
        grids=[features],
        basis=(
            f"The table describes {rows_used(study.table.n_rows, study.n_rows)}.{cut} "
            f"The {context.engine.name} engine did the work ({context.engine_reason.rstrip('.')})."
        ),
    )


def _describe(column: Column, distribution: Distribution) -> list[str]:
    name, total = label(column.name, 80), distribution.weights.sum() + distribution.missing_weight
    missing = percent(distribution.missing_weight / total) if distribution.missing_count else "none"
    if not len(distribution.values):
        return [name, "none", "none", missing]
    if column.is_categorical:
        commonest = column.to_values(distribution.values[[distribution.weights.argmax()]])[0]
        typical = f"{label(commonest, 40)} ({percent(distribution.weights.max() / total)})"
        return [name, counted(len(distribution.values), "label"), typical, missing]
    low, middle, high = map(label, column.to_values(distribution.quantiles(np.array([0, 0.5, 1]))))
    return [name, low if low == high else f"{low} to {high}", middle, missing]
