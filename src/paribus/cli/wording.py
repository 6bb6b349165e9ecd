"""Putting the library's messages, which name Python arguments, in terms of the command."""

import re

_QUOTED = r"(?<!\w)'[^']*'(?!\w)"
_PYTHON_ONLY = re.compile(r"\b(?:background|groups|max_evals|categorical)=|Explainer")
_REWORDINGS = {
    r"\b(grid|bins)=\{.*?: (\d+)\}": r"--\1 \2",
    r"\b(engine|scale|loss)=['\"](\w+)['\"]": r"--\1 \2",
    r"\b(grid|bins|rows|by)=(?=[\d'])": r"--\1 ",
    r"\bby=": "--by",
    r"\bsample_weight\b": "--weight",
    r"\bn_jobs\b": "--jobs",
    r"a name from \S+, or a function \(y, prediction\)": "or a scikit-learn scorer's name",
    "Code y as it was in training": "Recode it, name the labels of classes 0, 1... with --classes",
    r"\by\b": "the target",
    r"\bX\b": "the data",
}


def in_options(message: str) -> str:
    """`message` without the advice that only Python can follow. Quoted names stay as they are."""
    cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", message)
    message = " ".join([cause, *(each for each in advice if not _PYTHON_ONLY.search(each))])
    for pattern, replacement in _REWORDINGS.items():
        message = _outside_quotes(pattern, replacement, message)
    return message


def _outside_quotes(pattern: str, replacement: str, message: str) -> str:
    return re.sub(
        f"{pattern}|(?P<quoted>{_QUOTED})",
        lambda found: found["quoted"] or found.expand(replacement),
        message,
    )
