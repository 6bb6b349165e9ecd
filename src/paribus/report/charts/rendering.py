"""What vl-convert does for the page: it bundles Vega, and it draws charts beforehand."""

import json
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

from paribus.data.arguments.messages import Argument, Message
from paribus.report.parts import Columns, Drawing

_PROGRAM = """import json, sys
sys.path[:], name, calls = json.load(sys.stdin)
import vl_convert
json.dump([getattr(vl_convert, name)(**each) for each in calls], sys.stdout)"""


@cache
def vega_bundle() -> str:
    """Given a snippet, vl-convert starts no JavaScript engine, and needs little memory."""
    return _convert("javascript_bundle", [{"snippet": "window.vegaEmbed = vegaEmbed;"}])[0]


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
    """In a process of its own: vl-convert aborts where memory is limited, and hangs in a fork."""
    given = json.dumps([list(map(str, sys.path)), name, calls]).encode()
    done = subprocess.run([sys.executable, "-P", "-c", _PROGRAM], input=given, capture_output=True)
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").partition("====")[0].split())
        problem = f"vl-convert could not prepare the charts. It said: {said[-300:]}\nFor "
        remedy = (
            " it reserves many gigabytes of virtual memory. Raise any limit on that (ulimit -v), "
            "or write the interactive page, which needs little."
        )
        raise RuntimeError(Message(problem, Argument("interactive", False), remedy))
    texts: list[str] = json.loads(done.stdout)
    return texts
