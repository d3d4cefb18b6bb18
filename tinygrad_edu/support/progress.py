"""Showing progress: one bar for a person who is watching, a few plain lines for a log."""

import math
import sys
from typing import Any, Self

from tinygrad_edu.support.packages import require
from tinygrad_edu.support.printing import in_notebook, printable

MOST_LINES = 20


class Progress:
    """Counts `rounds` (epochs, candidates, trees) of `steps` each.

    `verbose` is 0 for silence, 1 for a bar in a terminal or notebook and otherwise lines, and
    2 for lines everywhere.
    """

    def __init__(self, unit: str, rounds: int, verbose: int | str = 1, steps: int = 1) -> None:
        if verbose not in (0, 1, 2, "auto"):
            raise ValueError(f"verbose must be 0 (silent), 1 (a bar) or 2 (lines), not {verbose!r}.")
        self.unit, self.rounds, self.verbose, self.steps = unit, rounds, verbose, steps
        self.done, self.unprinted = 0, ""
        self.bar: Any = None
        if verbose in (1, "auto") and (sys.stdout.isatty() or in_notebook()):
            require("tqdm")
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}%|{bar:16}| {elapsed}<{remaining}{postfix}"
            self.bar = tqdm(total=rounds * steps, desc=self._count(), bar_format=layout, file=sys.stdout)

    def _count(self) -> str:
        return f"{self.unit} {self.done:>{len(str(self.rounds))}}/{self.rounds}"

    def step(self, count: int = 1) -> None:
        if self.bar is not None:
            self.bar.update(count)

    def finish_round(self, news: str = "") -> None:
        self.done, news = self.done + 1, printable(news)
        if self.bar is not None:
            self.bar.set_description_str(self._count(), refresh=False)
            self.bar.set_postfix_str(news, refresh=False)
            self.bar.update(self.done * self.steps - self.bar.n)
        elif self.verbose:
            self.unprinted = f"{self._count()}  {news}".rstrip()
            if self.done == 1 or self.done % math.ceil(self.rounds / MOST_LINES) == 0:
                self._print()

    def _print(self) -> None:
        if self.unprinted:
            print(self.unprinted, flush=True)
        self.unprinted = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._print()
        if self.bar is not None:
            self.bar.close()
