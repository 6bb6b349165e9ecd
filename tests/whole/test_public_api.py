"""The public names change only on purpose: `python -m tests.whole.test_public_api` lists them anew.

A line that leaves `public_api.txt` is a break, and needs its upgrade step in `CHANGELOG.md`.
"""

import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

import typer.main

from paribus.cli.commands import app
from tests.public import public_items

PINNED = Path(__file__).with_name("public_api.txt")


def promises():
    """One line for each name, field, parameter (with its place and default) and flag."""
    for name, item in public_items():
        yield name
        if dataclasses.is_dataclass(item):
            fields = (field.name for field in dataclasses.fields(item))
            yield from (f"{name}.{field}" for field in fields if not field.startswith("_"))
        elif inspect.isroutine(item) or name == "Explainer":
            yield from _parameters(name, item)
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"paribus {name} {flag}" for each in command.params for flag in each.opts)


def _parameters(name, function):
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given):
        where = "*" if each.kind is each.KEYWORD_ONLY else place
        yield f"{name}({where}: {each.replace(annotation=each.empty)})"


def test_the_public_names_are_those_listed():
    assert set(promises()) == set(PINNED.read_text("utf-8").splitlines())


def loaded_by(script):
    script += "\nimport sys; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


def test_importing_the_package_loads_no_dependency():
    assert (
        loaded_by("import paribus") & {"numpy", "pandas", "numba", "matplotlib", "sklearn"} == set()
    )


def test_explaining_a_function_loads_no_compiler_plotter_or_model_library():
    script = "import paribus\nparibus.Explainer(lambda rows: rows[:, 0], [[1.0], [2.0]]).pdp()"
    heavy = {"numba", "matplotlib", "xgboost", "lightgbm", "catboost", "polars", "dask", "shap"}
    assert loaded_by(script) & heavy == set()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(set(promises()))), "utf-8")
