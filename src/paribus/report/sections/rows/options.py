"""What would have to change for a row to get another decision."""

import numpy as np

from paribus.methods.counterfactuals.method import counterfactuals
from paribus.report.sections.decisions import beside_cutoff
from paribus.report.study import Study
from paribus.report.words import listed, named

_OPTIONS = 2
_FEATURES = 12


def about_options(study: Study) -> str:
    if not study.context.predictor.classes:
        return ""
    among = f", sought among the {_FEATURES} leading features," * (len(study.names) > _FEATURES)
    return (
        f"The nearest changes{among} say what this model would answer: they may not be possible, "
        "going further may undo them, and they promise nothing about the world."
    )


def nearest_options(study: Study, row: int, output: int) -> list[tuple[str, list[str]]]:
    """A heading with its sentences, for a row of the study's table; none but for a classifier."""
    classes = study.context.predictor.classes
    if classes is None or len(classes) < 2:
        return []
    predictions = study.predictions[row]
    decided = int(study.decide(predictions))
    wanted = 1 - decided
    if not study.has_one_output:  # the class that the row's chart is about, or else the runner-up
        others = np.where(np.arange(len(classes)) == decided, -np.inf, predictions)
        wanted = output = int(others.argmax()) if output == decided else output
    fixed = [
        study.names[j] for j in np.argsort(-study.importance.values, kind="stable")[_FEATURES:]
    ]
    found = counterfactuals(
        study.context, rows=[row], target=classes[wanted], fixed=fixed, n=_OPTIONS
    )
    changes = [
        listed(f"{named(each.feature)} at {each.after} in place of {each.before}" for each in own)
        for own in found._changes
    ]
    options = zip(changes, found.predictions[:, output], found.supported, strict=True)
    sentences = [
        f"With {text}, the {study.quantity(output)} would be "
        f"{beside_cutoff(study, prediction, study.unit.amount(prediction))}."
        + " No similar row has such values."
        * (not is_supported)
        for text, prediction, is_supported in options
    ]
    heading = f"Nearest changes that make the decision {named(classes[wanted])}"
    return [(heading, sentences or ["None was found among changes to up to three features."])]
