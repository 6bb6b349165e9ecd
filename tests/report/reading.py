"""Reading a report as text."""

import html
import re


def text_of(path):
    """The words on the page, without tags, styles or pictures."""
    body = path.read_text("utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def anchors_of(path):
    return re.findall(r' id="([^"]*)"', path.read_text("utf-8"))
