"""The model and the data, as tables."""

import numpy as np

from paribus.plots.data.text import percent
from paribus.report.parts import Card, Section, TextTable
from paribus.report.study import Study
from paribus.report.words import counted, full, rows_used


def facts_section(study: Study) -> Section:
    context, width = study.context, len(study.names)
    order = np.argsort(-study.importance.values, kind="stable")[: max(study.max_features, 40)]
    features = TextTable(
        ("Feature", "Ordinary values", "Typical", "Missing"),
        [_describe(study, j) for j in order],
        "The features, most important first",
        [study.link_to(study.names[j]) for j in order],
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
        "middle one of the numbers. About 9 in 10 rows have an ordinary value.",
        [Card(tables=[features])],
        basis=(
            f"The table describes {rows_used(study.table.n_rows, study.n_counted)}.{cut} "
            f"The {context.engine.name} engine did the work."
        ),
    )


def _describe(study: Study, j: int) -> list[str]:
    span, distribution = study.span(study.names[j]), study.table.distribution(j)
    column, total = span.column, study.table.weights.sum()
    missing = "a few rows" if distribution.missing_count else "none"
    if span.has_missing:
        missing = percent(distribution.missing_weight / total)
    values = counted(len(distribution.values), "label" if column.is_categorical else "value")
    if not len(span.numbers):
        return [full(column.name), values, "", missing]
    typical = span.points.texts[span.typical]
    if not column.is_categorical:
        ends = (span.points.texts[place] for place in span.ordinary[[0, -1]])
        values = " to ".join(dict.fromkeys(ends))
    elif span.points.counts is not None and span.points.counts[span.typical]:
        typical += f" ({percent(distribution.weights.max() / total)})"
    return [full(column.name), values, typical, missing]
