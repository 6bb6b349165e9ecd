"""Reading a report without a browser. Each function takes its path, or the report itself."""

import html
import json
import re


def source_of(page):
    return page.html if hasattr(page, "html") else page.read_text("utf-8")


def markup_of(page):
    """The body, without its scripts."""
    return source_of(page).partition("<body>")[2].partition("<script")[0]


def text_of(page):
    """The words on the page."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup_of(page))).split())


def summary_of(page):
    """The words under "In short"."""
    return text_of(page).rpartition("In short")[2].partition("These charts describe the model")[0]


def anchors_of(page):
    return re.findall(r' id="([^"]*)"', markup_of(page))


def content_of(page):
    """What the page's script is given."""
    return json.loads(re.search(r'id="content">(.*?)</script>', source_of(page), re.S)[1])


def drawings_of(page, anchor):
    """The data and the table of each chart in a card or a section."""
    pattern = rf'<(\w+)[^>]* id="{anchor}".*?(?=<details class="feature"|</section>)'
    part, drawings = re.search(pattern, markup_of(page), re.S)[0], content_of(page)["drawings"]
    return [drawings[int(each)] for each in re.findall(r'data-drawing="(\d+)"', part)]
