"""How the model treats groups of rows, each beside the largest, and what sets them apart."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from paribus.data.arguments.messages import Argument, Message
from paribus.data.dataset import Table
from paribus.data.histogram import heaviest
from paribus.data.precision import relative_rounding
from paribus.data.types import Bools, Ints, Name
from paribus.methods.improving.splitting import split
from paribus.methods.improving.subgroups import compare_parts
from paribus.plots.data.text import Z95, labels, number
from paribus.report.charts.curves import Curve, Curves
from paribus.report.charts.points import ChartPoints
from paribus.report.disclosure import FEWEST, pooled, withheld
from paribus.report.parts import Card, Chart, Finding, Section
from paribus.report.sections.contributions import contribution_unit, score_name
from paribus.report.sections.decisions import decision_rule, named_cutoff
from paribus.report.sizes import shap_evals
from paribus.report.study import Study
from paribus.report.words import LONGEST, SHARE, Unit, counted, full, named, ranges, rows_used
from paribus.results.comparing.subgroups import SubgroupComparison

_SHIFTS = 8
_GROUPS = 24
_FEWEST_EXPLAINED = 30
_REST = "rarer groups"


@dataclass(frozen=True)
class Groups:
    """The comparison's parts are the positions in `names`."""

    by: Name
    names: list[str]
    slots: Ints
    """The group of each row of the study's table."""
    found: SubgroupComparison
    reference: int
    gaps: pd.DataFrame


def compare_groups(study: Study, by: Any) -> Groups:
    """Among the study's rows. `by` speaks of all rows, so these are split first."""
    context = study.whole if isinstance(study.whole.data, Table) else study.context
    contexts, table = split(context, by), context.data.whole("by")
    name, parts = next(iter(contexts.values())).part_of.partition.by, contexts.values()
    places = np.zeros(table.n_rows, np.intp)
    for place, each in enumerate(parts):
        places[each.part_of.positions] = place
    names = _names(study, name, list(contexts), table, places)
    if table is not study.table:
        places = places[pd.Index(table.positions).get_indexer(study.table.positions)]
    slots, names = pooled(study.subjects, places, names, _REST)
    if len(names) < 2:
        problem = f" makes at most one group of {FEWEST} rows or clusters: nothing to compare."
        raise ValueError(Message(Argument("by"), problem))
    explained, context = study.sizes.explained, study.context
    if study.loss is None:  # then y cannot be held against the predictions
        context = replace(context, data=replace(study.table, y=None))
    found = compare_parts(
        {place: each.part_of for place, each in split(context, slots).items()},
        features=[],
        loss=study.loss,
        rows=max(min(_FEWEST_EXPLAINED, explained), explained // len(names)),
        scale="auto",
        max_evals=shap_evals(study.context),
    )
    reference = int((np.bincount(slots) * (np.array(names) != _REST)).argmax())
    gaps = found.gaps(reference).set_index(["measure", "part"]).sort_index()
    return Groups(name, names, slots, found, reference, gaps)


def _names(study: Study, by: Name, parts: list[Name], table: Table, places: Ints) -> list[str]:
    """The quarters of a feature get ranges that do not overlap, and that name no extreme."""
    quarters = [each for each in parts if isinstance(each, pd.Interval)]
    if not quarters or by not in study.names or study.column(by).is_categorical:
        return labels([full(each) if isinstance(each, tuple) else each for each in parts], LONGEST)
    column, numbers = study.column(by), table.column(study.names.index(by))
    if not quarters[0].closed_left:  # the user's own intervals
        return labels(parts, LONGEST)
    cuts = column.to_numbers([each.right for each in quarters[:-1]])
    texts = ranges(column, cuts, [numbers[places == place] for place in range(len(quarters))])
    return texts + ["missing"] * (len(parts) - len(quarters))


class _Gap(NamedTuple):
    group: int | None
    """The one that the sentence sets beside the reference."""
    sentence: str


def groups_section(study: Study, groups: Groups, output: int) -> Section:
    suffix = "" if study.has_one_output else f" ({study.key(output)})"
    means = {f"mean_prediction{suffix}": f"Average {study.quantity(output)}"}
    if study.estimates_mean:
        means[f"observed_mean{suffix}"] = f"Observed {study.observed(output)}"
    outcomes = [_outcomes("Averages", groups, means, study.observed(output), study.unit)]
    rule = ""
    if "decision_rate" in groups.gaps.index:
        other, explained = map(named, study.classes or ())
        rule, cutoff = decision_rule(study), f"at the {named_cutoff(study)}"
        decided = {"decision_rate": f"Share decided {explained} {cutoff}"}
        mistakes = {
            "false_positive_rate": f"Share of {other} rows mistaken for {explained}",
            "false_negative_rate": f"Share of {explained} rows mistaken for {other}",
        }
        outcomes.insert(0, _outcomes("Decisions", groups, decided, "share of rows", SHARE))
        if study.estimates_y:
            title, hidden = f"Mistakes {cutoff}", _without_error_rates(study, groups)
            outcomes.append(_outcomes(title, groups, mistakes, "share of rows", SHARE, hidden))
    cards, lead = [card for card, _ in outcomes], outcomes[0][1]
    if lead.group is not None:
        cards.insert(1, _shifts_card(study, groups, lead.group, output))
    by = "" if groups.by is None else f" by {named(groups.by)}"
    basis = f"Measured on {rows_used(study.table.n_rows, study.n_counted)}."
    if groups.names[-1].endswith(_REST):
        basis += f" Groups of fewer than {FEWEST} rows or clusters are not shown alone."
    if len(groups.names) > _GROUPS:
        basis += f" Of the {len(groups.names)} groups the {_GROUPS} largest are shown."
    return study.section(
        "groups",
        "How groups differ",
        output,
        introduction=(
            f"The same model, on the rows in groups{by}. Each is compared with the largest, "
            f"{named(groups.names[groups.reference])}. The line through a dot is its margin of "
            "error: a small group has a long one. A difference shows how the model treats the "
            f"groups, and not whether that is justified. {rule}"
        ),
        cards=cards,
        findings=[Finding(f"The rows were put in groups{by}. {lead.sentence}", f"groups-{output}")],
        basis=basis,
    )


def _without_error_rates(study: Study, groups: Groups) -> Bools:
    """An error rate rests on one class's rows, and with the other figures gives the other rate."""
    count, is_positive = len(groups.names), study.observations[:, 0] == 1
    hidden = np.zeros(count, np.bool_)
    for own in (is_positive, ~is_positive) * 2:  # what one class withholds, the other must cover
        hidden = withheld(study.subjects[own], groups.slots[own], count, hidden)
    return hidden


def _outcomes(
    title: str,
    groups: Groups,
    measures: dict[str, str],
    quantity: str,
    unit: Unit,
    hidden: Bools | None = None,
) -> tuple[Card, _Gap]:
    """`measures` has the words for some of those of the gaps. It gives the first one's gap too."""
    counts = np.bincount(groups.slots)
    shown, what = heaviest(counts, _GROUPS), "Group" if groups.by is None else full(groups.by)
    points = ChartPoints(what, what, [groups.names[i] for i in shown], counts=counts[shown])
    hidden = np.zeros(len(counts), np.bool_) if hidden is None else hidden
    curves, gaps = [], []
    for key, name in measures.items():
        values, errors = np.where(hidden, np.nan, groups.found._estimates[key])[:, shown]
        curves.append(Curve(name, values, errors))
        gaps.append(_widest_gap(groups, key, name, unit, shown[~hidden[shown]]))
    sentence = " ".join(gap.sentence for gap in gaps)
    if hidden[shown].any():
        sentence += (
            f" The rates of {counted(int(hidden[shown].sum()), 'group')} are withheld, so that "
            f"none of fewer than {FEWEST} rows can be worked out."
        )
    drawing = Curves(points, curves, quantity, unit, blank="withheld").drawing()
    return Card([Chart("", sentence, drawing, shows_table=True)], title), gaps[0]


def _widest_gap(groups: Groups, key: str, name: str, unit: Unit, shown: Ints) -> _Gap:
    """The largest gap that chance does not explain, or else the largest of all."""
    others, lines = shown[shown != groups.reference], groups.gaps.loc[key]
    if groups.reference not in shown or not len(others):
        return _Gap(None, f"{name}: it cannot be compared with that of the largest group.")
    gaps = lines.loc[others]
    sizes = gaps["difference"].abs()
    if not sizes.max() > relative_rounding() * lines["value"].abs().max():
        return _Gap(None, f"{name}: {unit.amount(gaps['value'].iloc[0])} in each group shown.")
    near = gaps["difference_low"].where(gaps["difference"] > 0, -gaps["difference_high"])
    is_clear = sizes > (sizes - near) * _least(len(others)) / Z95
    group = int((sizes * is_clear if is_clear.any() else sizes).idxmax())
    gap = gaps.loc[group]
    own, usual = unit.apart(gap["value"], lines["value"][groups.reference])
    first, second = (named(groups.names[each]) for each in (group, groups.reference))
    both = f"{own} for {first} against {usual} for {second}"
    if not is_clear.any():
        return _Gap(group, f"{name}: {both}, which could be chance.")
    low, high = (unit.change(gap[f"difference_{end}"]) for end in ("low", "high"))
    ratio = ""
    if np.isfinite(gap[["ratio_low", "ratio_high"]].to_numpy(float)).all() and gap["ratio"] > 0:
        ratio = f", or {number(gap['ratio'], 2 + (0.9 < gap['ratio'] < 1.1))} times as much"
    margin = f"likely from {low.removesuffix(' points')} to {high.removesuffix(' points')}"
    return _Gap(
        group, f"{name}: {both}. That is {unit.change(gap['difference'])} ({margin}){ratio}."
    )


def _least(n_tests: int) -> float:
    """The standard errors from which the largest of so many differences is clear (Bonferroni)."""
    return float(ndtri(1 - 0.025 / n_tests))


def _shifts_card(study: Study, groups: Groups, group: int, output: int) -> Card:
    """For the two groups of the card before it."""
    pair, unit = [group, groups.reference], contribution_unit(study)
    values, errors = groups.found._shifts[..., output][:, pair, : len(study.names)]
    gaps, names = values[0] - values[1], [groups.names[i] for i in pair]
    is_clear = np.abs(gaps) > _least(len(gaps)) * np.hypot(*errors)
    order = np.lexsort((-np.abs(gaps), ~is_clear))[:_SHIFTS]
    curves = [Curve(n, v[order], e[order]) for n, v, e in zip(names, values, errors, strict=True)]
    sentence, first = "No feature sets the two groups apart.", order[0]
    if gaps[first]:
        high, low = map(named, names[:: 1 if gaps[first] > 0 else -1])
        sentence = (
            f"{named(study.names[first])} sets the groups apart most: on average it adds "
            f"{unit.size(gaps[first])} more to the {score_name(study, output)} for {high} than for "
            f"{low}{'' if is_clear[first] else ', which could be chance'}."
        )
    used, total = sum(len(groups.found.shap[i]) for i in pair), np.isin(groups.slots, pair).sum()
    sentence += f" This rests on {rows_used(used, int(total))} of the two groups."
    points = ChartPoints.named("Feature", [study.names[j] for j in order])
    chart = Curves(points, curves, score_name(study, output), unit, is_change=True)
    title = f"Why {named(names[0])} and {named(names[1])} differ"
    return Card([Chart("", sentence, chart.drawing(), shows_table=True)], title)
