"""The model and the data, as tables."""

import numpy as np

from paribus.data.distribution import Distribution
from paribus.data.table.column import Column
from paribus.plots.data.text import percent
from paribus.report.parts import Card, Section, TextTable
from paribus.report.study import Study
from paribus.report.words import counted, full, rows_used, value_texts


def facts_section(study: Study) -> Section:
    context, width = study.context, len(study.names)
    order = np.argsort(-study.importance.values, kind="stable")[: max(study.max_features, 40)]
    anchors = {
        name: study.anchor(name, k) for k in reversed(study.outputs) for name in study.charted(k)
    }
    features = TextTable(
        ("Feature", "Values", "Typical", "Missing"),
        [_describe(context.schema.columns[j], study.table.distribution(j)) for j in order],
        "The features, most important first",
        [anchors.get(study.names[j]) for j in order],
    )
    cut = ""
    if len(order) < width:
        cut = f" It lists the {len(order)} most important of the {width:,} features."
    weighted = " Rows count according to their weights." if study.table.is_weighted else ""
    return Section(
        "data",
        "The model and the data",
        f"The model is {context.name}. The data has {counted(study.n_rows, 'row')} and "
        f"{counted(width, 'feature')}.{weighted} A typical value is the commonest label, or the "
        "middle one of the numbers.",
        [Card(tables=[features])],
        basis=(
            f"The table describes {rows_used(study.table.n_rows, study.n_counted)}.{cut} "
            f"The {context.engine.name} engine did the work ({context.engine_reason.rstrip('.')})."
        ),
    )


def _describe(column: Column, distribution: Distribution) -> list[str]:
    name, total = full(column.name), distribution.weights.sum() + distribution.missing_weight
    missing = percent(distribution.missing_weight / total) if distribution.missing_count else "none"
    if not len(distribution.values):
        return [name, "none", "none", missing]
    if column.is_categorical:
        commonest = value_texts(column, distribution.values[[distribution.weights.argmax()]])[0]
        typical = f"{commonest} ({percent(distribution.weights.max() / total)})"
        return [name, counted(len(distribution.values), "label"), typical, missing]
    low, middle, high = value_texts(column, distribution.quantiles(np.array([0, 0.5, 1])))
    return [name, low if low == high else f"{low} to {high}", middle, missing]
