"""Make docs/images/report.png: a part of the demo's page. Needs Chromium on PATH.

Run it from the project's root: `python -m examples.report_picture`.
"""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from paribus.cli import main
from tests.report.browser import chromium

PICTURE = Path(__file__).parent.parent / "docs/images/report.png"

if __name__ == "__main__":
    with TemporaryDirectory() as folder, chromium() as tab:
        page = Path(folder, "demo.html")
        main(["demo", "-o", str(page)])
        tab.open(page, "#feature=body mass index", width=1360, height=960)
        tab.act("$('.feature:has(:focus) .others').open = true"), tab.act("")
        tab.run("$('.feature:has(:focus) .plot').focus()")
        for _ in range(6):
            tab.press("ArrowRight")
        Image.open(BytesIO(tab.screenshot())).convert("RGB").quantize(128).save(
            PICTURE, optimize=True
        )
