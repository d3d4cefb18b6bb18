"""Deciding which file `from e03_node import Node` reads: the learner's own, or the reference."""

import contextlib
import importlib.util
import sys
from collections.abc import Collection, Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from tinygrad_edu.exercises.catalogue import SOLUTIONS, all_exercises


class FreshLoader(SourceFileLoader):
    """Python's cache of compiled files would miss a save in the same second that kept the file's length."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class Finder:
    def __init__(self, folder: Path, unfinished: Collection[str]) -> None:
        self.paths = {
            each.module: each.path_in(SOLUTIONS if each.module in unfinished else folder)
            for each in all_exercises()
        }
        self.stood_in: set[str] = set()  # the modules for which the reference was in fact imported

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name not in self.paths:
            return None
        if self.paths[name].parent == SOLUTIONS:
            self.stood_in.add(name)
        path = str(self.paths[name])
        return importlib.util.spec_from_file_location(name, path, loader=FreshLoader(name, path))


@contextlib.contextmanager
def importing_from(folder: Path, unfinished: Collection[str] = ()) -> Iterator[Finder]:
    """Inside this, exercises are imported from the folder, and the unfinished ones from the reference."""
    finder, before = Finder(folder, unfinished), set(sys.modules)
    sys.meta_path.insert(0, finder)
    sys.path.append(str(folder))  # for the learner's own helper files
    try:
        yield finder
    finally:
        sys.path.remove(str(folder))
        sys.meta_path.remove(finder)
        for name in set(sys.modules) - before:
            if Path(getattr(sys.modules[name], "__file__", None) or "").parent in (folder, SOLUTIONS):
                del sys.modules[name]
