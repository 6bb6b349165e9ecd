"""A report of several classes with awkward names, as headless Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from paribus import Explainer
from tests.report.reading import text_of

NAMES = ['"><script>document.title="ran"</script>', "$x$ & $y_1$", "年齢", "long" * 15]
CLASSES = ["<b>low</b>", "中", "{{ 7 * 7 }}"]
TITLE = "</title><img src=x onerror=alert(1)>"

# The report holds no script, so a page around it frames it at two widths and measures it.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><pre id="found"></pre>
<iframe src="page.html" width="360"></iframe><iframe src="page.html" width="1400"></iframe>
<script>onload = () => {
  const measure = frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    const link = all("nav .chips a").at(-1);
    frame.contentWindow.location.hash = link.hash;
    return {
      title: page.title,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      foreign: all("script, b, link, iframe, [onerror], img:not([src^='data:'])").length,
      pictures: all("img").map(img => [img.naturalWidth, img.clientWidth, img.alt]),
      links: all("nav a").map(a => a.textContent),
      jumped: [page.querySelector(":target h3").textContent, link.textContent],
    };
  };
  found.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
}</script>"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    random, n = np.random.default_rng(0), 300
    X = pd.DataFrame(random.normal(size=(n, 4)), columns=NAMES)
    X[NAMES[1]] = pd.Categorical(random.choice(["<i>a</i>", "$\\bad$", "東京"], n))
    score = X[NAMES[0]] + (X[NAMES[1]] == "東京") + X[NAMES[2]] / 3
    y = pd.qcut(score, [0, 0.45, 0.9, 1], labels=CLASSES).astype(str)
    explainer = Explainer(HistGradientBoostingClassifier(max_iter=8).fit(X, y), X, y)
    path = tmp_path_factory.mktemp("browser") / "page.html"
    return explainer.report(path, title=TITLE, notes=["<b>note</b>"], max_features=2, max_classes=2)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    names = [os.environ.get("PARIBUS_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report("needs Chromium: put it on PATH, or set PARIBUS_CHROMIUM")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it does not start as root otherwise

    def run(*arguments):
        command = [program, *flags, *arguments]
        return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()

    return run


@pytest.fixture(scope="module")
def views(chromium, page):
    probe = page.with_name("probe.html")
    probe.write_text(PROBE, "utf-8")
    dom = chromium("--allow-file-access-from-files", "--dump-dom", probe.as_uri())
    return json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom, re.S)[1]))


def test_the_cap_on_classes_is_stated(page):
    assert "Only the 2 likeliest of the 3 classes" in text_of(page)


def test_names_stay_text(views):
    view = views[0]
    assert view["title"] == TITLE
    assert view["foreign"] == 0
    assert {*NAMES[:2], "Class <b>low</b>", "Class 中"} <= set(view["links"])
    assert f"ICE curves of {NAMES[0]}" in [alt for *_, alt in view["pictures"]]


def test_the_page_fits_a_phone_and_a_desktop(views):
    for view in views:
        assert view["overflow"] == 0
        assert len(view["pictures"]) > 15
        assert all(natural > 0 and shown > 300 for natural, shown, _ in view["pictures"])


def test_a_link_leads_to_its_row(views):
    heading, link = views[1]["jumped"]
    assert heading == link
    assert ": row " in link


def test_the_page_prints_with_every_chart(chromium, page):
    printed = page.with_suffix(".pdf")
    chromium(f"--print-to-pdf={printed}", page.as_uri())
    content = printed.read_bytes()
    assert content.count(b"/Subtype /Image") >= page.read_text("utf-8").count("<img")
    assert 3 <= len(re.findall(rb"/Type /Page\b", content)) <= 12
