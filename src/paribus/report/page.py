"""Putting the sections in order, and filling the template."""

from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from paribus.plots.core.style import label
from paribus.report.parts import Chapter
from paribus.report.sections.contributions import rows_section, summary_section
from paribus.report.sections.curves import Curves, curves_section
from paribus.report.sections.facts import facts_section
from paribus.report.sections.fit import fit_section
from paribus.report.sections.overview import associations_section, importance_section
from paribus.report.sections.pairs import find_interactions, pairs_section
from paribus.report.study import Study
from paribus.report.words import counted


def render(study: Study, title: str | None, notes: Sequence[str]) -> str:
    templates = Environment(
        loader=PackageLoader("paribus.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=title or "What drives the model’s predictions",
        subtitle=(
            f"{study.context.name} · {counted(study.n_rows, 'row')} · "
            f"{counted(len(study.names), 'feature')}"
        ),
        notes=[*notes, *_limits(study)],
        chapters=_chapters(study),
        version=version("paribus"),
    )


def _chapters(study: Study) -> list[Chapter]:
    opening = (facts_section, fit_section, importance_section, associations_section)
    chapters = [Chapter([section for make in opening if (section := make(study))])]
    curves, interactions = Curves.of(study), find_interactions(study)
    for k in study.outputs:
        pairs = [pairs_section(study, interactions, k)] if interactions else []
        sections = [curves_section(study, curves, k), *pairs, summary_section(study, k)]
        title = f"{_output_noun(study).capitalize()} {label(study.key(k), 80)}"
        is_alone = study.context.engine.n_outputs == 1
        chapters.append(Chapter(sections, "" if is_alone else title, f"output-{k}"))
    return [*chapters, Chapter([rows_section(study)])]


def _output_noun(study: Study) -> str:
    has_classes = study.loss is not None and study.loss.target.classes is not None
    return "class" if has_classes or study.context.predictor.units != "prediction" else "output"


def _limits(study: Study) -> list[str]:
    """What the whole page leaves out."""
    notes, shown, count = [], len(study.outputs), study.context.engine.n_outputs
    if study.table.n_rows < min(study.sizes.rows, study.n_rows):
        notes.append("Rows of zero weight are left out.")
    elif study.table.n_rows < study.n_rows:
        notes.append(
            f"This page rests on a random sample of {study.table.n_rows:,} of the "
            f"{study.n_rows:,} rows. Each section says how many of those it uses."
        )
    if shown < count:
        is_likeliest = study.context.predictor.units != "prediction"
        which = f"{shown} likeliest" if is_likeliest else f"first {shown}"
        plural = "classes" if _output_noun(study) == "class" else "outputs"
        notes.append(f"Only the {which} of the {count:,} {plural} have charts of their own.")
    if study.loss is None:
        notes.append("No true values were given, so this page cannot say how well the model fits.")
    return notes
