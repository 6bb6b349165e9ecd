"""Running a measurement on the source of another checkout, named by `PARIBUS_BASELINE`.

This module must not import paribus: the other process has to choose its source first.
"""

import multiprocessing
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

CHECKOUT = os.environ.get("PARIBUS_BASELINE")


def run(function, *arguments):
    """`function(*arguments)` under the other checkout's paribus, or None if there is none."""
    return _process().submit(function, *arguments).result() if CHECKOUT else None


@cache
def _process():
    source = Path(CHECKOUT, "src").resolve()
    if not (source / "paribus").is_dir():
        sys.exit(f"PARIBUS_BASELINE must be a checkout of Paribus, but {source} has none.")
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prefer, (str(source),))


def _prefer(source):
    sys.path.insert(0, source)
    warnings.simplefilter("ignore")
    import paribus

    assert paribus.__file__.startswith(source), paribus.__file__
