"""What vl-convert does for the page: it bundles Vega, and it draws charts beforehand."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import vl_convert

from paribus.report.parts import Columns, Drawing

_FIRST_PROCESS = os.getpid()
_PROGRAM = """import json, sys, vl_convert
name, calls = json.load(sys.stdin)
json.dump([getattr(vl_convert, name)(**each) for each in calls], sys.stdout)"""


@cache
def vega_bundle() -> str:
    return _convert("javascript_bundle", [{}])[0]


def as_svgs(drawings: Iterable[tuple[Drawing, int]]) -> list[str]:
    """Each drawing at a width."""
    calls = []
    for drawing, width in drawings:
        datasets = {name: _records(columns) for name, columns in drawing.data.items()}
        spec = {**drawing.spec, "width": width, "height": drawing.height, "datasets": datasets}
        calls.append({"vl_spec": spec, "allowed_base_urls": []})
    return _convert("vegalite_to_svg", calls)


def _records(columns: Columns) -> list[dict[str, Any]]:
    """As `records` in the page's script."""
    cells = zip(*columns.values(), strict=True)
    return [{"index": i, **dict(zip(columns, each, strict=True))} for i, each in enumerate(cells)]


def _convert(name: str, calls: list[dict[str, Any]]) -> list[str]:
    if os.getpid() == _FIRST_PROCESS:
        return [getattr(vl_convert, name)(**each) for each in calls]
    # A fork has lost vl-convert's thread, and would wait for it for ever.
    command, given = [sys.executable, "-c", _PROGRAM], json.dumps([name, calls])
    texts: list[str] = json.loads(subprocess.check_output(command, input=given, text=True))
    return texts
