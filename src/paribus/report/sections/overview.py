"""Which features matter, and which go together."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

import numpy as np

from paribus.methods.dependence.associations import STRONG
from paribus.plots.core.style import number
from paribus.report.parts import Card, Section, chart
from paribus.report.sizes import REPEATS
from paribus.report.study import Study
from paribus.report.words import apart, counted, listed, named, rows_used
from paribus.results.importance import Importance

_BARS = 20
_CELLS = 14
_ASSOCIATED = (
    "Some features go together (see the next section). Each of them can look less important than "
    "they are as a group, and shuffling one alone makes unrealistic rows."
)


def importance_section(study: Study) -> Section:
    result, width = study.importance, len(study.names)
    basis = f"Measured on {rows_used(result.n_rows, study.n_rows)}"
    if study.loss is None:
        introduction = "A long bar means that the feature moves predictions far from the average."
    else:
        introduction = (
            "Each feature in turn was shuffled between the rows. A long bar means that the model's "
            "error then grew a lot, so it relies on that feature."
        )
        basis += f", with {REPEATS} shuffles"
    finding = _leaders(result)
    shown = [result.features[j] for j in np.argsort(-result.values, kind="stable")[:_BARS]]
    picture = chart(
        "The importance of each feature",
        f"{finding} {_size_of_first(study)}".strip(),
        partial(replace(result, notes=()).plot, max_features=_BARS),
        1.7 + 0.24 * len(shown),
        shown,
    )
    has_associations = (np.triu(study.associations.values, 1) >= STRONG).any()
    cut = f" The chart shows the first {_BARS} of {width:,} features." if width > _BARS else ""
    return Section(
        "importance",
        "Which features matter",
        introduction,
        [Card([picture], warning=_ASSOCIATED if has_associations else "")],
        finding=finding,
        basis=f"{basis}.{cut}",
    )


def _clear(result: Importance) -> list[int]:
    """The features whose importance is clearly above zero, largest first."""
    is_clear = result.values > 2 * np.nan_to_num(result.std_error)
    return [j for j in np.argsort(-result.values, kind="stable") if is_clear[j]]


def _leaders(result: Importance) -> str:
    if result.values.max() <= 0:
        return "No feature shows any importance on these rows."
    first, clear = int(result.values.argmax()), _clear(result)
    sentence = f"The model relies most on {named(result.features[first])}"
    if first not in clear:
        return f"{sentence}, but these rows are too few to be sure."
    following = np.argsort(-result.values, kind="stable")[1:3]
    others = [named(result.features[j]) for j in takewhile(clear.__contains__, following)]
    return f"{sentence}, then on {listed(others)}." if others else f"{sentence}."


def _size_of_first(study: Study) -> str:
    result = study.importance
    first, largest = named(result.features[result.values.argmax()]), result.values.max()
    if largest <= 0:
        return ""
    if study.loss is None:
        return f"On average {first} contributes {number(largest)}, up or down."
    error = result.measure.removeprefix("increase in ")
    before, after = apart(result.baseline, result.baseline + largest)
    sentence = f"Shuffling {first} raises the {error} from {before} to {after}."
    if unclear := len(result.features) - len(_clear(result)):
        sentence += f" For {counted(unclear, 'feature')}, the rise is not clearly above zero."
    return sentence


def associations_section(study: Study) -> Section | None:
    if len(study.names) < 2:
        return None
    result = study.associations
    pairs = result.to_frame()
    strong = pairs[pairs["association"] >= STRONG]
    texts = [f"{named(a)} with {named(b)} ({value:.2f})" for a, b, value in pairs.values[:3]]
    if strong.empty:
        sentence = f"No two features are strongly associated. The closest are {texts[0]}."
    elif len(strong) == 1:
        sentence = f"One pair of features is strongly associated: {texts[0]}."
    else:
        lead = "led by" if len(strong) > len(texts) else "namely"
        sentence = (
            f"{len(strong):,} pairs of features are strongly associated, {lead} "
            f"{listed(texts[: len(strong)])}."
        )
    shown = min(_CELLS, len(result.features))
    longest = max(result.features, key=lambda name: len(str(name)))
    height = 2.4 + 0.16 * shown + 0.05 * min(28, len(str(longest)))
    draw = partial(result.plot, max_features=_CELLS)
    basis = f"Measured on {rows_used(result.n_rows, study.n_rows)}"
    if len(result.features) < len(study.names):
        basis += f", among the {len(result.features)} most important features"
    cut = f" The chart shows the {shown} most associated." if shown < len(result.features) else ""
    return Section(
        "associations",
        "Which features go together",
        "0 means no straight-line link between two features, and 1 that one fixes the other. From "
        f"about {STRONG}, the model can use either, so they share their importance and their "
        "effects are hard to tell apart.",
        [Card([chart("Associations between features", sentence, draw, height, [longest])])],
        finding="" if strong.empty else sentence,
        basis=f"{basis}.{cut}",
    )
