"""Which exercises there are. Each is a text in `texts/` and a file of the same name in `solutions/`."""

import functools
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tinygrad_edu.support.errors import suggestion

PACKAGE = Path(__file__).parent.parent
TEXTS = Path(__file__).with_name("texts")
SOLUTIONS = Path(__file__).with_name("solutions")
TRACKS = {"c": "course", "e": "engine"}


@dataclass(frozen=True, eq=False)
class Exercise:
    module: str  # such as "e03_node"
    title: str
    text: str
    write: list[str]  # the functions and methods that the stub leaves blank
    hints: list[str]
    learnt: str
    library: dict[str, str]  # where the library does the same: a file, and a name in it

    @property
    def number(self) -> str:
        return self.module.partition("_")[0]

    @property
    def name(self) -> str:
        return self.module.partition("_")[2]

    @property
    def file(self) -> str:
        return f"{self.module}.py"

    def files_in(self, folder: Path) -> list[Path]:
        """Its file or, if that is missing, any that a download has renamed, such as "C1_dense (1).py"."""
        if (folder / self.file).is_file():
            return [folder / self.file]
        return sorted(path for path in folder.glob("[!.]*.py") if self.module in path.name.lower())

    def path_in(self, folder: Path) -> Path:
        found = self.files_in(folder)
        return found[0] if len(found) == 1 else folder / self.file

    @property
    def track(self) -> str:
        return TRACKS[self.module[0]]

    @property
    def parts(self) -> list[str]:
        """The functions and classes that are checked, in the order in which they are checked."""
        return list(dict.fromkeys(blank.partition(".")[0] for blank in self.write))

    @property
    def lesson(self) -> str:
        """What a pass has taught, and where to see the library do the same."""
        places = (f"    {name}, in {PACKAGE / file}" for file, name in self.library.items())
        return "\n".join([self.learnt, "", "The library does the same here:", *places])


@functools.cache
def all_exercises() -> tuple[Exercise, ...]:
    """Every exercise, in the order in which to do them."""
    paths = sorted(TEXTS.glob("*.toml"))
    return tuple(Exercise(path.stem, **tomllib.loads(path.read_text("utf-8"))) for path in paths)


def find(name: str) -> Exercise:
    """The exercise with this name, number or file.

    >>> find("node") is find("e03") is find("e3") is find("work/e03_node.py")
    True
    """
    wanted = Path(name.strip()).name.lower().removesuffix(".py").replace("-", "_")
    for each in all_exercises():
        if wanted in (each.name, each.module, each.number, each.number.replace("e0", "e")):
            return each
    if wanted in TRACKS.values():
        raise ValueError(f"{wanted} is a whole track. Name one of its exercises, such as {wanted[0]}1.")
    names = (each.name for each in all_exercises())
    raise ValueError(f"There is no exercise called {name!r}. {suggestion(wanted, names)}")


def select(names: list[str]) -> list[Exercise]:
    """The exercises that some names stand for, in order. A track's name stands for all of its exercises."""
    tracks = set(TRACKS.values()) & set(names)
    named = [find(name) for name in names if name not in tracks]
    return [each for each in all_exercises() if not names or each.track in tracks or each in named]
