"""A classifier's cut-off, in words."""

from paribus.report.study import Study
from paribus.report.words import named


def decision_rule(study: Study) -> str:
    if not study.has_one_output:
        return "The model decides for the likeliest class."
    value, explained = study.unit.amount(_cutoff(study), 4), named(study.name_of(0))
    side = f"{value} or more" if study.context.predictor.cutoff.is_inclusive else f"above {value}"
    return f"The model decides {explained} where the {study.quantity(0)} is {side}: its cut-off."


def at_cutoff(study: Study) -> str:
    """To open a sentence that counts decisions."""
    return f"At its {named_cutoff(study)}" if study.has_one_output else "Taking the likeliest class"


def named_cutoff(study: Study) -> str:
    return f"cut-off of {study.unit.amount(_cutoff(study), 4)}"


def beside_cutoff(study: Study, prediction: float, text: str) -> str:
    """A prediction's text, with its side of the cut-off where rounding hides that."""
    if not (study.decides and study.has_one_output):
        return text
    if prediction == (cutoff := _cutoff(study)) or text != study.unit.amount(cutoff):
        return text
    return f"just {'over' if prediction > cutoff else 'under'} {text}"


def _cutoff(study: Study) -> float:
    return study.context.predictor.cutoff.level(study.units)
