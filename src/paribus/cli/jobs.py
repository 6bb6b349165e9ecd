"""Running a command: its output is checked, its job set up, and its result written."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paribus.cli.data.names import Names, label_among
from paribus.cli.explainers import Setting, set_up
from paribus.cli.inputs import Options
from paribus.cli.models.model_files import load_model
from paribus.cli.output.answers import write_result
from paribus.cli.output.writing import PAGES, RESULTS, TABLES, check_output, is_picture
from paribus.cli.scheduler import connected
from paribus.cli.wording import chatter_on_stderr, for_page, in_options, note

_DRAWN_ROWS = 2_000
_DOES_NOT_HOLD = 3
"""The exit status of a check that ran and failed."""


@dataclass(frozen=True)
class Job(Setting):
    """A setting, and the reader of the options about it."""

    inputs: Options
    notes: list[str]

    @property
    def features(self) -> Names:
        """The features, and the dummies that lead to one."""
        schema = self.explainer._context.schema
        return Names(map(str, dict.fromkeys([*schema.names, *schema.unfolded.names])))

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

    def lookup_note(self) -> str:
        if not self.n_fitted:
            return ""
        return (
            f"It holds only the {self.explainer._context.data.n_rows:,} held-out rows, and not the "
            f"{self.n_fitted:,} that the model was fitted on."
        )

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

    def rules(self, texts: list[str] | None, flag: str) -> dict[str, Any]:
        """From COL=RULE. In --changeable, COL alone allows any value."""
        if flag == "--changeable":
            texts = [text + "=" * ("=" not in text) for text in texts or ()]
        schema, rules = self.explainer._context.schema, dict[str, Any]()
        for name, rule in self.by_feature(texts, flag).items():
            column, labels = schema.columns[schema.position(name)], rule.split(",")
            levels = column.levels if schema.level_of(name) is None else (0, 1)
            read = str if column.is_time else float
            if rule in ("", "up", "down") and rule not in levels:
                rules[name] = rule or None
            elif levels:
                rules[name] = [label_among(levels, each, flag) for each in labels]
            else:
                rules[name] = _values(rule, flag, read)
        return rules

    def directions(self, up: list[str] | None, down: list[str] | None) -> dict[str, Any]:
        rising, falling = self.features.find_all(up, "--up"), self.features.find_all(down, "--down")
        if both := set(rising) & set(falling):
            raise ValueError(f"{both.pop()!r} is in both --up and --down. Keep it in one.")
        return dict.fromkeys(rising, "up") | dict.fromkeys(falling, "down")


def _values(text: str, flag: str, read: Callable[[str], Any]) -> Any:
    try:
        return _range(text, flag, read) if ":" in text else [*map(read, text.split(","))]
    except ValueError:
        raise ValueError(
            f"{flag} takes up, down, a range such as 5:9, or values such as 5,7,9, not {text!r}."
        ) from None


def _range(text: str, flag: str, read: Callable[[str], Any] = float) -> Any:
    try:
        low, high = (read(end) if end else None for end in text.split(":"))
    except ValueError:
        raise ValueError(f"{flag} takes a range such as 5:9, 5: or :9, not {text!r}.") from None
    return low, high


def run_job(name: str, inputs: Options, command: Callable[[Job], Any]) -> int:
    """Gives the exit status."""
    kinds = {"report": PAGES, "reasons": TABLES}.get(name, RESULTS)
    check_output(inputs.page if name == "report" else inputs.output, kinds, inputs)
    _check_options(name, inputs)
    with connected(inputs.scheduler) as client:
        with chatter_on_stderr():
            job = _set_up(inputs, client)
            drawn = job.output(inputs.drawn)
            result = command(job)
        if name == "report":
            print(f"Wrote {inputs.page}")
        else:
            write_result(result, inputs, drawn)
    return _DOES_NOT_HOLD if name == "monotonicity" and not result.holds else 0


def _check_options(name: str, inputs: Options) -> None:
    if inputs.model is None and name in ("monotonicity", "drift"):
        raise ValueError(f"'paribus {name}' checks a model of yours. Pass it with --model FILE.")
    if (inputs.wide or inputs.periods) and inputs.output:
        check_output(inputs.output, TABLES)
    if inputs.one_hot and inputs.no_one_hot:
        raise ValueError("Pass --one-hot to name the dummies or --no-one-hot, not both.")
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


def _set_up(inputs: Options, client: Any) -> Job:
    model = None if inputs.model is None else load_model(inputs.model, inputs)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        setting = set_up(model, inputs, client)
    told: list[Any] = [each.message for each in caught if each.category is UserWarning]
    for warning in told:
        note(in_options(warning))
    return Job(**vars(setting), inputs=inputs, notes=list(dict.fromkeys(map(for_page, told))))
