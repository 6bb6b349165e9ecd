"""How the model treats groups of rows, and which features set them apart."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.histogram import heaviest
from paribus.data.types import Floats, Name
from paribus.methods.improving.splitting import split
from paribus.methods.improving.subgroups import compare_parts
from paribus.report.charts.common import SERIES
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sections.contributions import contribution_unit, score_name
from paribus.report.sizes import shap_evals
from paribus.report.study import FEWEST_ROWS, Study
from paribus.report.words import SHARE, Unit, full, named, rows_used
from paribus.results.comparing.subgroups import SubgroupComparison

_SHIFTS = 8
_GROUPS = 24
_FEWEST_EXPLAINED = 30


def compare_groups(study: Study, by: Any) -> SubgroupComparison:
    """Among the study's rows. `by` speaks of all rows, so these are split first."""
    whole = study.whole.data
    contexts = split(study.whole if isinstance(whole, Table) else study.context, by)
    name = next(iter(contexts.values())).part_of.partition.by
    labels: dict[Any, Name] = dict(enumerate(contexts))
    if isinstance(whole, Table) and whole is not study.table:
        places = np.zeros(whole.n_rows, np.intp)
        for place, each in enumerate(contexts.values()):
            places[each.part_of.positions] = place
        sampled = pd.Series(places, whole.positions)[study.table.positions]
        parts = split(study.context, pd.Index(sampled, name=name))
        contexts = {labels[place]: each for place, each in parts.items()}
    parts = {label: each for label, each in contexts.items() if each.data.n_rows >= FEWEST_ROWS}
    if len(parts) < 2:
        problem = f" makes at most one group of {FEWEST_ROWS} rows or more: nothing to compare."
        raise ValueError(Message(Argument("by"), problem))
    explained = study.sizes.explained
    return compare_parts(
        {label: each.part_of for label, each in parts.items()},
        features=[],
        loss=study.loss or ("mse" if study.table.has_y else None),  # a ranker's is not shown
        rows=max(min(_FEWEST_EXPLAINED, explained), explained // len(parts)),
        scale="auto",
        max_evals=shap_evals(study.context),
    )


def groups_section(study: Study, found: SubgroupComparison, output: int) -> Section:
    suffix = "" if study.has_one_output else f" ({study.key(output)})"
    means = {f"mean_prediction{suffix}": "Average prediction"}
    if study.estimates_mean:
        means[f"observed_mean{suffix}"] = "Observed average"
    cards = [_outcomes("Averages", found, means, study.observed(output), study.unit)]
    if "decision_rate" in found._estimates:
        other, explained = map(named, study.classes or ())
        decided = {"decision_rate": f"Share decided {explained}"}
        mistakes = {
            "false_positive_rate": f"Share of {other} rows mistaken for {explained}",
            "false_negative_rate": f"Share of {explained} rows mistaken for {other}",
        }
        cards.append(_outcomes("Decisions", found, decided, "share of rows", SHARE))
        if study.estimates_y:
            cards.append(_outcomes("Mistakes", found, mistakes, "share of rows", SHARE))
    by = "" if found.by is None else f" by {named(found.by)}"
    summary = " ".join(card.charts[0].sentence for card in cards[-2:])
    basis = f"Measured on {rows_used(study.table.n_rows, study.n_counted)}."
    if found.n_rows < study.table.n_rows:
        basis += f" Groups of fewer than {FEWEST_ROWS} rows are left out."
    if len(found.models) > len(SERIES):
        basis += (
            f" Of the {len(found.models)} groups the {len(SERIES)} largest are in the last chart, "
            f"and up to {_GROUPS} in the others."
        )
    return study.section(
        "groups",
        "How groups differ",
        output,
        introduction=(
            f"The same model, on the rows in groups{by}. The line through a dot is its margin of "
            "error: a small group has a long one. A difference shows how the model treats the "
            "groups, and not whether that is justified."
        ),
        cards=[*cards, _shifts_card(study, found, output)],
        findings=[Finding(f"The rows were put in groups{by}. {summary}", f"groups-{output}")],
        basis=basis,
    )


def _outcomes(
    title: str, found: SubgroupComparison, names: dict[str, str], quantity: str, unit: Unit
) -> Card:
    """`names` has the words for some columns of the comparison's table."""
    shown, what = heaviest(found._counts, _GROUPS), "Group" if found.by is None else full(found.by)
    points = ChartPoints.named(what, [found.models[i] for i in shown], found._counts[shown])
    curves = [Curve(name, *_estimate(found, key)[:, shown]) for key, name in names.items()]
    sentence = " ".join(_widest_difference(points, curve, unit) for curve in curves)
    return Card([Chart("", sentence, Curves(points, curves, quantity, unit).drawing())], title)


def _estimate(found: SubgroupComparison, key: str) -> Floats:
    """Values and errors. An error rate rests on the rows of one class, which may be too few."""
    if not key.startswith("false_"):
        return found._estimates[key]
    share = found._estimates["observed_mean"][0]
    rows = found._counts * (share if key == "false_negative_rate" else 1 - share)
    return np.where(rows.round() >= FEWEST_ROWS, found._estimates[key], np.nan)


def _distances(values: Floats, errors: Floats) -> tuple[Floats, str]:
    """Between the groups on the first axis: those beyond chance or else all, with that doubt."""
    distances = np.nan_to_num(values[:, None] - values)
    n_tests = values.size * (len(values) - 1) / 2
    least = ndtri(1 - 0.025 / n_tests) * np.hypot(errors[:, None], errors)  # Bonferroni
    clear = distances * (distances > least)
    return (clear, "") if clear.any() else (distances, ", which could be chance")


def _widest_difference(points: ChartPoints, curve: Curve, unit: Unit) -> str:
    """The most distant groups that chance does not explain, or else the most distant of all."""
    values, errors = curve.values, np.nan * curve.values if curve.errors is None else curve.errors
    distances, doubt = _distances(values, errors)
    if not distances.any():
        return f"{curve.name}: no difference shows."
    high, low = map(int, np.unravel_index(distances.argmax(), distances.shape))
    most, least = unit.apart(values[high], values[low])
    both = f"{most} for {points.said(high)} against {least} for {points.said(low)}"
    return f"{curve.name}: {both}{doubt}."


def _shifts_card(study: Study, found: SubgroupComparison, output: int) -> Card:
    shown = heaviest(found._counts, len(SERIES))
    values, errors = found._shifts[..., output][:, shown, : len(study.names)]
    distances, doubt = _distances(values, errors)
    order = np.lexsort((-np.ptp(values, axis=0), -distances.max(axis=(0, 1))))[:_SHIFTS]
    names = [found.models[i] for i in shown]
    curves = [
        Curve(full(n), v[order], e[order]) for n, v, e in zip(names, values, errors, strict=True)
    ]
    unit, first = contribution_unit(study), distances[..., order[0]]
    sentence = "No feature sets the groups apart."
    if first.any():
        high, low = map(int, np.unravel_index(first.argmax(), first.shape))
        sentence = (
            f"{named(study.names[order[0]])} sets the groups apart most: on average it adds "
            f"{unit.size(first.max())} more to the {score_name(study, output)} for "
            f"{named(names[high])} than for {named(names[low])}{doubt}."
        )
    points = ChartPoints.named("Feature", [study.names[j] for j in order])
    chart = Curves(points, curves, score_name(study, output), unit, is_change=True)
    return Card([Chart("", sentence, chart.drawing())], "Why they differ")
