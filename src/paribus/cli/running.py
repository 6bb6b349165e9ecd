"""Running a command, so that whatever goes wrong is one line on standard error."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from paribus.cli.commands import app
from paribus.cli.wording import in_options, printable
from paribus.data.arguments.messages import Urgent

_LONGEST_MESSAGE = 700


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status: 1 for a failure, 2 for wrong usage."""
    given = list(sys.argv[1:] if arguments is None else arguments)
    notes: list[str] = []

    def show(warning: Any, *_: Any) -> None:
        """Notes wait until the end, so that a failure shows its cause alone."""
        if any(isinstance(part, Urgent) for part in warning.args):
            _say("note", in_options(warning))
        else:
            notes.append(in_options(warning))

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show  # type: ignore[assignment]
            warnings.simplefilter("default", UserWarning)
            warnings.simplefilter("ignore", DeprecationWarning)  # for developers of the libraries
            status = app(given or ["--help"], prog_name="paribus", standalone_mode=False)
    except Exception as error:
        if os.environ.get("PARIBUS_TRACEBACK"):
            raise
        _say("error", _describe(error))
        return int(getattr(error, "exit_code", 1))
    for message in dict.fromkeys(notes):
        _say("note", message)
    return int(status or 0)


def _describe(error: Exception) -> str:
    if hasattr(error, "format_message"):  # Typer's usage errors have no public base class
        command = getattr(getattr(error, "ctx", None), "command_path", "paribus")
        return f"{error.format_message()} See '{command} --help'."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, ValueError | TypeError | ImportError | OSError):
        return in_options(error)
    return f"{type(error).__name__}: {error}"


def _say(kind: str, message: str) -> None:
    line = " ".join(message.partition("Stack trace:")[0].split())
    cut = "..." if len(line) > _LONGEST_MESSAGE else ""
    print(f"paribus: {kind}: {printable(line[:_LONGEST_MESSAGE])}{cut}", file=sys.stderr)
