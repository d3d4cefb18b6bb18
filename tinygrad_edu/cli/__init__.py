"""The command `tinygrad-edu`."""

from tinygrad_edu.cli.commands import main

__all__ = ["main"]
