"""Draw the pictures of docs/shap.md, by running the code on that page."""

import re
from pathlib import Path

import matplotlib

DOCS = Path(__file__).resolve().parent.parent / "docs"


def main():
    matplotlib.use("Agg")
    page = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / "shap.md").read_text("utf-8"), re.S):
        exec(block, page)
    values = page["values"]
    pictures = {
        "shap_waterfall": values.waterfall(0),
        "shap_beeswarm": values.beeswarm(),
        "shap_dependence": values.dependence("age"),
        "shap_interactions": page["pairs"].plot(),
    }
    for name, ax in pictures.items():
        ax.figure.savefig(DOCS / "images" / f"{name}.png", dpi=90)


if __name__ == "__main__":
    main()
