"""Make docs/images/report.png: the top of the demo's page. Needs Chromium on PATH."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from paribus.cli import main

PICTURE = Path(__file__).parent.parent / "docs/images/report.png"

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        page, shot = Path(folder, "demo.html"), Path(folder, "shot.png")
        main(["demo", "-o", str(page)])
        command = [
            os.environ.get("PARIBUS_CHROMIUM", "chromium"),
            *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *("--window-size=1280,1000", f"--screenshot={shot}", f"--user-data-dir={folder}/user"),
        ]
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            command.append("--no-sandbox")  # it does not start as root otherwise
        subprocess.run([*command, page.as_uri()], check=True, capture_output=True)
        Image.open(shot).convert("RGB").quantize(128).save(PICTURE, optimize=True)
