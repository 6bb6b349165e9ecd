"""A classifier's cut-off, in words."""

from paribus.report.study import Study
from paribus.report.words import named


def decision_rule(study: Study) -> str:
    if not study.has_one_output:
        return "The model decides for the likeliest class."
    explained, quantity = named(study.name_of(0)), study.quantity(0)
    return (
        f"The model decides {explained} where the {quantity} is {past_cutoff(study)}: its cut-off."
    )


def past_cutoff(study: Study) -> str:
    value = study.unit.amount(_cutoff(study), 4)
    return f"{value} or more" if study.context.predictor.cutoff.is_inclusive else f"above {value}"


def at_cutoff(study: Study) -> str:
    """To open a sentence that counts decisions."""
    if not study.has_one_output:
        return "Taking the likeliest class"
    return f"At its cut-off of {study.unit.amount(_cutoff(study), 4)}"


def beside_cutoff(study: Study, prediction: float, text: str) -> str:
    """A prediction's text, with its side of the cut-off where rounding hides that."""
    cutoff = _cutoff(study)
    is_decided_so = study.classes is not None and study.has_one_output
    if not is_decided_so or prediction == cutoff or text != study.unit.amount(cutoff):
        return text
    return f"just {'over' if prediction > cutoff else 'under'} {text}"


def _cutoff(study: Study) -> float:
    return study.context.predictor.cutoff.level(study.units)
