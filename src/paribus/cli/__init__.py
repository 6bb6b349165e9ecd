"""The `paribus` command. Heavy libraries load inside the commands, so `--help` is quick."""

from paribus.cli.running import main

__all__ = ["main"]
