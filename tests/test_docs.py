"""The manual's code runs, its links lead somewhere, and it leaves nothing out."""

import doctest
import re
from pathlib import Path

import pytest

import paribus
from docs.site import tutorial
from tests import public

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_CODE = [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))]
WITH_CODE.remove(TUTORIAL := ROOT / "docs" / "tutorial.md")


@pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "manual"}
    for block in BLOCK.findall(page.read_text("utf-8")):
        for library in re.findall(
            r"^(?:import|from) (torch|sksurv|imblearn)\b", block, re.MULTILINE
        ):
            pytest.importorskip(library)
        exec(compile(block, page.name, "exec"), names)
    assert any("paribus" in str(getattr(item, "__module__", item)) for item in names.values())


def test_the_tutorial_prints_and_draws_what_it_shows(tmp_path):
    """Its numbers vary a little with the version of scikit-learn, and its conclusions must not."""
    page = TUTORIAL.read_text("utf-8")
    now = tutorial.with_outputs(page, tmp_path)
    shown, found = ([step["output"] for step in tutorial.STEP.finditer(t)] for t in (page, now))
    assert list(map(bool, found)) == list(map(bool, shown))
    assert found[-1] == shown[-1] == "{'2026-03': 'Income'}\n"
    pictures = sorted(path.name for path in (ROOT / "docs" / "images").glob("tutorial_*"))
    assert sorted(path.name for path in tmp_path.glob("*.png")) == pictures


def test_the_notebook_is_made_from_the_tutorial():
    expected = tutorial.notebook(TUTORIAL.read_text("utf-8"))
    assert TUTORIAL.with_suffix(".ipynb").read_text("utf-8") == expected, "run `make tutorial`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs" / "index.md").read_text("utf-8")
    pages = [page.name for page in PAGES[1:] if page.name != "index.md"]
    assert [name for name in pages if f"]({name})" not in index] == []


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   ~?([\w.]+)$", (ROOT / "docs/reference.rst").read_text("utf-8"), re.M)
    expected = {*paribus.__all__, *(f"inspection.{name}" for name in paribus.inspection.__all__)}
    assert expected - set(listed) == set()


def test_docstring_examples_give_what_they_show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for name, item in public.public_items():
        text = public.docstring(item)
        runner.run(doctest.DocTestParser().get_doctest(text, {}, name, None, None))
    assert runner.tries > 20
    assert runner.failures == 0
