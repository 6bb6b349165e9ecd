"""Replacing a file in one step, so that a failure leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a path that cannot take a file."""
    if path.exists() and not path.is_file():
        raise ValueError(f"Cannot write to {path}: it exists and is not a file. Give a file name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write to {path}: the folder {path.parent} does not exist.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise PermissionError(f"Cannot write to {path}: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` if the block succeeds."""
    final = path.resolve()  # through a link, not over it
    with TemporaryDirectory(prefix=".paribus-", dir=final.parent) as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if final.exists():
            shutil.copymode(final, scratch)
        scratch.replace(final)
