"""Running a command: its output is checked, its job set up, and its result written."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paribus.cli.data.names import Names, label_among
from paribus.cli.explainers import make_explainer
from paribus.cli.inputs import Options
from paribus.cli.models.model_files import load_model
from paribus.cli.output.answers import write_result
from paribus.cli.output.writing import PAGES, RESULTS, TABLES, check_output, is_picture
from paribus.cli.scheduler import connected
from paribus.cli.wording import chatter_on_stderr, in_options, note
from paribus.explainer import Explainer

_DRAWN_ROWS = 2_000


@dataclass(frozen=True)
class Job:
    """An explainer whose positions are the file's rows, and the reader of options about it."""

    inputs: Options
    explainer: Explainer
    groups: Any
    """What --by means to the report."""
    notes: list[str]

    @property
    def features(self) -> Names:
        return Names(map(str, self.explainer._context.schema.names))

    @property
    def rows(self) -> Any:
        return self.inputs.rows if self.inputs.row is None else [self.inputs.row]

    def rows_to_draw(self) -> int | None:
        n_rows = self.explainer._context.data.n_rows
        if not is_picture(self.inputs.output):
            return None
        if n_rows > _DRAWN_ROWS:
            note(f"Drew {_DRAWN_ROWS:,} random rows of {n_rows:,}.")
        return _DRAWN_ROWS

    def terms(self, features: list[str] | None, pairs: bool = True) -> Any:
        """What the --feature options ask for, as the methods take it."""
        names = self.features
        terms = [
            names.find(text, "--feature")
            if not pairs or text.count(",") != 1 or names.get(text)
            else tuple(names.find_all(text.split(","), "--feature"))
            for text in features or ()
        ]
        return terms[0] if len(terms) == 1 else terms or None

    def output(self, text: str | None) -> Any:
        return text and label_among(self.explainer._context.predictor.outputs, text, "--class")

    def by_feature(self, texts: list[str] | None, flag: str) -> dict[str, str]:
        """From options of the form COL=TEXT."""
        if bad := [text for text in texts or () if "=" not in text]:
            raise ValueError(f"{flag} takes a column, '=' and its setting, not {bad[0]!r}.")
        pairs = [text.split("=", 1) for text in texts or ()]
        settings = {self.features.find(name, flag): setting for name, setting in pairs}
        if len(settings) < len(pairs):
            raise ValueError(f"{flag} names one column twice. Give each one setting.")
        return settings

    def goal(self, text: str) -> Any:
        classes = self.explainer._context.predictor.classes or ()
        if classes and (":" not in text or text in classes):
            return label_among(classes, text, "--to")
        output = self.output(self.inputs.drawn)
        return _range(text, "--to") if output is None else {output: _range(text, "--to")}

    def rules(self, texts: list[str] | None) -> dict[str, Any]:
        schema, rules = self.explainer._context.schema, dict[str, Any]()
        for name, rule in self.by_feature(texts, "--allowed").items():
            column, labels = schema.columns[schema.position(name)], rule.split(",")
            levels, read = column.levels, str if column.is_time else float
            if rule in ("up", "down") and rule not in levels:
                rules[name] = rule
            elif levels:
                rules[name] = [label_among(levels, each, "--allowed") for each in labels]
            else:
                is_range = ":" in rule or len(labels) == 1
                rules[name] = _range(rule, "--allowed", read) if is_range else [*map(read, labels)]
        return rules


def _range(text: str, flag: str, read: Callable[[str], Any] = float) -> Any:
    try:
        low, high = (read(end) if end else None for end in text.split(":"))
    except ValueError:
        raise ValueError(f"{flag} takes a range such as 5:9, 5: or :9, not {text!r}.") from None
    return low, high


def run_job(name: str, inputs: Options, command: Callable[[Job], Any]) -> None:
    kinds = {"report": PAGES, "reasons": TABLES}.get(name, RESULTS)
    check_output(inputs.page if name == "report" else inputs.output, kinds, inputs)
    if inputs.target is None and name == "importance":
        raise ValueError("Importance compares predictions with a --target. Pass one.")
    if inputs.target is None and inputs.model is None:
        raise ValueError("Pass --target COL to fit a model, or --model FILE to explain your own.")
    if inputs.row is not None and inputs.rows:
        raise ValueError("Pass --row for one row or --rows for a sample, not both.")
    stated = inputs.classes or inputs.offset or inputs.link or inputs.returns == "raw"
    if stated and inputs.model is None:
        raise ValueError(
            "--classes, --offset, --link and --returns describe a saved model, so they need "
            "--model. To fit counts that accrue over time, pass --exposure."
        )
    if inputs.drawn and not is_picture(inputs.output) and name != "counterfactuals":
        raise ValueError("--class picks the class of a picture. A table holds every class.")
    with connected(inputs.scheduler) as client:
        with chatter_on_stderr():
            job = _set_up(inputs, client)
            drawn = job.output(inputs.drawn)
            result = command(job)
        if name == "report":
            print(f"Wrote {inputs.page}")
        else:
            write_result(result, inputs, drawn)


def _set_up(inputs: Options, client: Any) -> Job:
    model = None if inputs.model is None else load_model(inputs.model, inputs)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        explainer, groups = make_explainer(model, inputs, client)
    told = (in_options(each.message) for each in caught if each.category is UserWarning)
    notes = list(dict.fromkeys(told))
    for text in notes:
        note(text)
    return Job(inputs, explainer, groups, notes)
