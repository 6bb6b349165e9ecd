"""How Sphinx makes the site from docs/: `make docs`."""

import re
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert
from sphinx import addnodes

from paribus import __version__

project, release = "Paribus", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
exclude_patterns = ["site"]
templates_path = [str(Path(__file__).with_name("templates"))]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_google_docstring = napoleon_use_rtype = False
napoleon_use_ivar = True

html_theme = "furo"
html_title = f"Paribus {release}"
html_show_copyright = html_copy_source = False
html_math_renderer = "mathml"


def add_contents(app, name, source):
    """Make the side bar from the lists of links in index.md, which reads as a plain file too."""
    if name != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        title = section.partition("\n")[0]
        pages = "\n".join(re.findall(r"^- \[.*?\]\((\S+)\.(?:md|rst)\)", section, re.MULTILINE))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{pages}\n```\n"


def link_only_classes(app, page):
    """In a type such as "array of shape (rows, features)", those words name no attributes."""
    for link in list(page.findall(addnodes.pending_xref)):
        if link.get("reftype") == "class" and link["reftarget"].islower():
            link.replace_self(link.children)


def as_mathml(display):
    """Browsers draw MathML themselves, so formulas need no script from elsewhere."""

    def visit(translator, node):
        formula = convert(node.astext(), display=display)
        is_block = display == "block"
        translator.body.append(f'<div class="math">{formula}</div>' if is_block else formula)
        raise nodes.SkipNode

    return visit, None


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("doctree-read", link_only_classes)
    app.add_html_math_renderer("mathml", as_mathml("inline"), as_mathml("block"))
