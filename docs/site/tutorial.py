"""Rewrites the tutorial's outputs, its pictures and its notebook from its code: `make tutorial`.

The picture of the report needs Chromium on PATH.
"""

import io
import json
import re
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib import pyplot
from PIL import Image

from examples.figures import save
from tests.report.browser import chromium

DOCS = Path(__file__).parents[1].resolve()
STEP = re.compile(
    r"^```python\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<output>.*?)^```\n)?"
    r"(?P<picture>\n!\[[^\]]*\]\((?P<path>images/tutorial_\w+\.png)\)\n)?",
    re.MULTILINE | re.DOTALL,
)


def with_outputs(page, folder):
    """The page with what its code prints now. It runs in `folder`, and leaves its files there."""
    names = {"__name__": "tutorial"}

    def run(step):
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(step["code"], "tutorial.md", "exec"), names)
        assert bool(pyplot.get_fignums()) == bool(step["path"]), f"no picture for\n{step['code']}"
        if step["path"]:
            save(folder / Path(step["path"]).name)
        lines = "".join(f"{line.rstrip()}\n" for line in printed.getvalue().splitlines())
        output = f"\n```text\n{lines}```\n" if lines else ""
        return f"```python\n{step['code']}```\n{output}{step['picture'] or ''}"

    with chdir(folder):
        shutil.copy(DOCS / "credit.csv", folder)
        return STEP.sub(run, page)


def notebook(page):
    """The page's text and code as the cells of a notebook, which the reader runs."""
    cells = []
    texts = STEP.sub("\0", page).split("\0")
    for text, step in zip(texts, [*STEP.finditer(page), None], strict=True):
        if text.strip():
            cells.append({"cell_type": "markdown", "source": text.strip()})
        if step:
            code = {"source": step["code"].strip(), "execution_count": None, "outputs": []}
            cells.append({"cell_type": "code", **code})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    document = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {"kernelspec": kernel},
        "cells": [{**cell, "metadata": {}} for cell in cells],
    }
    return json.dumps(document, indent=1) + "\n"


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chromium() as tab:
        page = with_outputs((DOCS / "tutorial.md").read_text("utf-8"), Path(folder))
        for picture in Path(folder).glob("*.png"):
            shutil.copy(picture, DOCS / "images")
        tab.open(Path(folder, "credit.html"), "", width=1200, height=800)
        top = Image.open(io.BytesIO(tab.screenshot())).convert("RGB").quantize(128)
        top.save(DOCS / "images" / "credit_report.png", optimize=True)
    (DOCS / "tutorial.md").write_text(page, "utf-8")
    (DOCS / "tutorial.ipynb").write_text(notebook(page), "utf-8")
