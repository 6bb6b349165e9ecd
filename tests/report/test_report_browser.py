"""A report of several classes with awkward names, as a reader uses it in Chromium."""

import os
import re
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from paribus import Explainer
from tests.report.browser import chromium, find_chromium
from tests.report.reading import markup_of, text_of

LONG = "the average balance of the {} account over the last three months"
NAMES = [
    '"></script><script>document.title="ran"</script>',
    "$x$ & $y_1$",
    "年齢",
    LONG.format("current"),
    LONG.format("savings"),
]
CLASSES = ["<b>low</b>", "{{ 7 * 7 }}", "中"]
LEVELS = ["<!--<img src=x>", "constructor", "東京"]
TITLE = "</title><img src=x onerror=alert(1)>"
ROW = "<i>%20 7"
NOTE = "It holds only ten."
WHEN_PRINTED = """window.paper = matchMedia("print"), paper.onchange = () => window.printed ??=
    [...document.querySelectorAll("{}")].filter(each => each.checkVisibility()).length"""
SHOWN = "$$('figure').filter(each => each.checkVisibility())"
SMALLEST_TEXT = """Math.min(...$$('body *')
    .filter(each => [...each.childNodes].some(node => node.nodeType == 3 && node.data.trim()))
    .filter(each => each.checkVisibility())
    .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


def chances(rows):
    score = rows[NAMES[0]] + (rows[NAMES[1]] == "東京") + rows[NAMES[2]].fillna(1) / 3
    score = score + (rows[NAMES[3]] - rows[NAMES[4]]) / 9
    return softmax(np.outer(score, [-2, 0, 2]) + np.array([0, -2, 0]), axis=1)


@pytest.fixture(scope="module")
def explainer():
    random, n = np.random.default_rng(0), 120
    X = pd.DataFrame(random.normal(size=(n, 5)).round(2), [f"<i>%20 {i}" for i in range(n)], NAMES)
    X = X.rename(index={"<i>%20 3": "2"})
    X[NAMES[1]] = pd.Categorical(random.choice(LEVELS, n))
    X.iloc[::9, 2] = np.nan
    y = [random.choice(CLASSES, p=each) for each in chances(X)]
    return Explainer(chances, X, y), X


@pytest.fixture(scope="module")
def page(explainer, tmp_path_factory):
    options = {"title": TITLE, "notes": ["<b>note</b>"], "max_classes": 2, "max_rows": 60}
    options |= {"by": [("a", i % 2) for i in range(120)]}
    path = tmp_path_factory.mktemp("browser") / "page.html"
    return explainer[0].report(path, lookup=range(10), lookup_note=NOTE, **options)


@pytest.fixture(scope="module")
def static(explainer, page):
    options = {"max_classes": 1, "max_features": 2, "max_rows": 30}
    return explainer[0].report(page.with_name("static.html"), interactive=False, **options)


@pytest.fixture(scope="module")
def tab():
    if find_chromium() is None or os.name != "posix":
        report = pytest.fail if os.environ.get("CI") else pytest.skip
        report("needs Chromium: put it on PATH, or set PARIBUS_CHROMIUM")
    with chromium() as opened:
        yield opened


def in_view(tab, selector):
    """The texts of those that the reader sees in the top of the window."""
    return tab.run(
        f"""$$({selector!r}).filter(each => each.checkVisibility()).filter(each => {{
            const {{ top }} = each.getBoundingClientRect();
            return top > 0 && top < 150;
        }}).map(each => each.textContent)"""
    )


def test_the_cap_on_classes_is_stated(page):
    assert "Only the 2 likeliest of the 3 classes" in text_of(page)


def test_charts_are_drawn_only_as_they_come_into_view(tab, page):
    tab.open(page, height=400)
    assert tab.run("$$('#rows svg').length") == 0
    tab.act("$('nav a[href=\"#rows\"]').click()")
    assert tab.run("$$('#rows svg').length") > 0
    assert in_view(tab, "h2") == ["Single rows"]


def test_a_phone_shows_everything_as_readable_text_and_asks_the_network_nothing(tab, page):
    tab.open(page, width=360, height=30_000)
    tab.act("$$('details').forEach(each => each.open = true)")
    assert (
        tab.run(f"{SHOWN}.filter(each => $('svg path', each)).length")
        == tab.run(f"{SHOWN}.length")
        > 15
    )
    assert tab.run("document.documentElement.scrollWidth") == 360
    assert tab.run(SMALLEST_TEXT) >= 11
    assert tab.run("document.title") == TITLE
    assert tab.run("[$$('script').length, $$('b, img, link, iframe, [onerror]').length]") == [3, 0]
    drawn = tab.run("$$('svg text').map(each => each.textContent)")
    assert {*LEVELS, *NAMES[1:3], "missing"} <= set(drawn)
    assert len(tab.requests) == 1
    assert tab.complaints == []


def test_names_that_differ_in_the_middle_get_different_labels(tab, page):
    tab.open(page, "#importance")
    labels = tab.run("$$('#importance .role-axis-label text').map(each => each.textContent)")
    assert [sum(word in each for each in labels) for word in ("current", "savings")] == [1, 1]


def test_a_feature_is_found_by_address_or_search_and_stays_when_the_class_changes(tab, page):
    tab.open(page, f"#feature={quote(NAMES[4])}")
    assert in_view(tab, "[open] h3") == [NAMES[4]]
    tab.search("feature", "The_CURRENTaccount")
    assert in_view(tab, "[open] h3") == [NAMES[3]]
    tab.act("$('#class').selectedIndex = 1; $('#class').dispatchEvent(new Event('change'))")
    assert in_view(tab, "[open] h3") == [NAMES[3]]
    assert tab.run(f"{SHOWN}.some(each => each.closest('#features-0'))") is False
    assert tab.run("$$('#features-2 svg').length") >= 1
    assert tab.run("$('#status').textContent") == "Now showing Class: 中."
    address = tab.run("location.hash")
    assert address == f"#feature={quote(NAMES[3])}&class={quote('中')}"
    tab.open(page, address)
    assert in_view(tab, "#features-2 [open] h3") == [NAMES[3]]
    tab.search("feature", "height")
    assert "No feature" in tab.run("$('#status').textContent")


def test_a_row_is_found_by_label_or_number_with_its_values_and_waterfall(tab, page, explainer):
    X = explainer[1]
    for find in (lambda: tab.open(page, f"#row={quote(ROW)}"), lambda: tab.search("row", "7")):
        find()
        assert in_view(tab, "h3") == [f"Row {ROW} (number 7)"]
    said = re.search(r" is ([\d.]+%)", tab.run("$('#found figcaption').textContent"))[1]
    assert float(said[:-1]) == pytest.approx(100 * chances(X.loc[[ROW]]).max(), abs=0.1)
    values = tab.run("$$('#found .more td').map(each => each.textContent.replace('−', '-'))")
    assert values == list(map(str, X.loc[ROW]))
    assert said in tab.run("$$('#found svg text').map(each => each.textContent)")
    tab.search("row", "no such row")
    assert tab.run("$('#status').textContent") == f"This page holds no row “no such row”. {NOTE}"
    assert tab.run("$('#found').checkVisibility()") is False


def test_a_number_that_names_two_rows_says_which_was_found(tab, page):
    tab.open(page, "#row=2")
    assert in_view(tab, "h3") == ["Row 2 (number 3)"]
    assert tab.run("$('#status').textContent").startswith("Found by its label. Another row")
    tab.search("row", "number 2")
    assert in_view(tab, "h3") == ["Row <i>%20 2 (number 2)"]
    assert tab.run("$('#status').textContent").startswith("Found by its number.")


def test_a_row_that_was_looked_up_prints_alone(tab, page):
    tab.open(page, "#row=2")
    tab.run(WHEN_PRINTED.format("article, details.feature"))
    assert len(re.findall(rb"/Type /Page\b", tab.pdf())) == 1
    assert tab.run("printed") == 1


def test_a_curve_gives_the_same_values_on_hover_by_keyboard_and_as_a_table(tab, page):
    tab.open(page, f"#feature={quote(NAMES[2])}")
    tab.act("window.chart = $('#feature-2-0 figure'); $('.values summary', chart).click()")
    lines = tab.run("$$('tbody tr', chart).map(line => [...line.cells].map(c => c.textContent))")
    readout = "[...$('.readout', chart).children].map(each => each.textContent)"
    tab.run("$('.plot', chart).focus()")
    tab.press("ArrowRight"), tab.press("ArrowRight")
    assert tab.run(readout) == [f"年齢: {lines[1][0]}", f"Effect: {lines[1][1]}"]
    tab.press("End")
    assert tab.run(readout) == ["年齢: missing", f"Effect: {lines[-1][1]}"]
    box = tab.run("$$('.spots_points_marks path', chart)[5].getBoundingClientRect().toJSON()")
    tab.call("Input.dispatchMouseEvent", type="mouseMoved", x=box["x"] + 2, y=box["y"] + 50)
    assert tab.run(readout) == [f"年齢: {lines[5][0]}", f"Effect: {lines[5][1]}"]


def test_the_first_key_offers_to_skip_to_the_findings(tab, page):
    tab.open(page)
    tab.press("Tab", 9), tab.press("Enter", 13, "\r")
    assert tab.run("document.activeElement.textContent") == "In short"


def test_a_features_charts_have_their_ticks_one_above_the_other(tab, page):
    tab.open(page, f"#feature={quote(NAMES[2])}", height=1600)
    tab.act("$('#feature-2-0 .others').open = true"), tab.act("")
    first, *others = tab.run(
        """$$('#feature-2-0 svg').map(svg => $$('.role-axis-label', svg).map(axis =>
            $$('text', axis).map(text => [text.textContent, text.getBoundingClientRect().x]))[0])"""
    )
    assert len(others) >= 2
    assert others == [first] * len(others)


def test_every_control_has_a_name_and_the_findings_fit_one_screen(tab, page):
    tab.open(page, height=720)
    assert tab.run("$('#summary').getBoundingClientRect().bottom") < 720
    nodes = tab.call("Accessibility.getFullAXTree")["nodes"]
    roles = {"link", "button", "combobox", "application", "DisclosureTriangle", "search"}
    controls = [each for each in nodes if each.get("role", {}).get("value") in roles]
    assert len(controls) > 30
    tab.act("$('#importance').scrollIntoView()")
    assert tab.run("[$('#importance .plot').role, $('#importance .plot').ariaLabel]") == [
        "application",
        "Increase in log loss. The arrow keys read its values.",
    ]
    assert all(each["name"]["value"].strip() for each in controls)


def test_charts_follow_a_dark_theme(tab, page):
    def brightness(theme):
        tab.open(page, "#importance", theme=theme)
        paper, ink = tab.run(
            "[getComputedStyle($('body')).backgroundColor,"
            " getComputedStyle($('#importance svg text')).fill]"
        )
        return [np.mean([int(part) for part in re.findall(r"\d+", each)]) for each in (paper, ink)]

    (white, dark_ink), (black, light_ink) = brightness("light"), brightness("dark")
    assert min(white - dark_ink, light_ink - black) > 130


def test_the_page_prints_with_every_chart_of_every_class(tab, page):
    tab.open(page)
    tab.run(WHEN_PRINTED.format("svg, [id^=groups] table"))
    tables = tab.run("$$('[id^=groups] figure').length")
    assert tables > 0
    assert 3 <= len(re.findall(rb"/Type /Page\b", tab.pdf())) <= 25
    assert tab.run("printed") == markup_of(page).count("<figure") - 1 + tables  # one awaits a row


def test_the_static_page_has_no_script_and_every_chart_with_its_table(tab, static):
    tab.open(static, width=360)
    assert tab.run("$$('script, b, img, form, select').length") == 0
    pictures = "$$('svg', each).filter(svg => svg.checkVisibility()).length"
    found = tab.run(f"$$('figure').map(each => [{pictures}, $$('tbody tr', each).length > 0])")
    assert found == [[1, True]] * markup_of(static).count("<figure")
    assert set(LEVELS) <= set(tab.run("$$('svg text').map(each => each.textContent)"))
    assert tab.run("document.documentElement.scrollWidth") == 360
    assert tab.run(SMALLEST_TEXT) >= 11
    assert (len(tab.requests), tab.complaints) == (1, [])


def test_a_notebook_shows_the_page_in_a_frame_of_its_own(tab, explainer, tmp_path):
    shown = explainer[0].report(max_rows=10, max_features=1, max_classes=1)._repr_html_()
    # The frame is let in, so that the test can look.
    notebook = tmp_path / "notebook.html"
    opened = shown.replace('sandbox="', 'sandbox="allow-same-origin ', 1)
    notebook.write_text(f'<meta charset="utf-8">{opened}', "utf-8")
    tab.open(notebook)
    tab.act("frames[0].document.querySelector('a[href=\"#importance\"]').click()")
    tab.act("")
    assert tab.run("frames[0].document.querySelectorAll('#importance svg').length") == 1
    assert tab.run("$$('script, style').length") == 0
