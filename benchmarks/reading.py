"""How much of the source one small step crosses: the files and functions that a reader would have to open."""

import sys
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

import tinygrad_edu as tg

PACKAGE = Path(tg.__file__).parent


def crossed(action: Any) -> set[tuple[str, str]]:
    """Comprehensions and lambdas count as part of the function that they stand in."""
    seen = set()

    def note(frame: FrameType, event: str, argument: Any) -> None:
        code, path = frame.f_code, Path(frame.f_code.co_filename)
        if event == "call" and path.is_relative_to(PACKAGE) and not code.co_name.startswith("<"):
            seen.add((str(path.relative_to(PACKAGE)), code.co_qualname))

    sys.setprofile(note)
    action()
    sys.setprofile(None)
    return seen


if __name__ == "__main__":
    w, x, b = tg.Tensor(2.0, True), tg.Tensor(3.0), tg.Tensor(1.0, True)
    model = tg.Sequential([tg.nn.Dense(3, "relu"), tg.nn.Dense(1)])
    model.compile("adam", "mse")
    for name, action in {
        "(w*x+b).backward(); Adam().step([w, b])": lambda: (
            (w * x + b).backward(),
            tg.nn.Adam().step([w, b]),
        ),
        "fit": lambda: model.fit(np.eye(2), np.ones(2), verbose=0),
    }.items():
        seen = crossed(action)
        files = sorted({file for file, _ in seen})
        print(f"{name}: {len(files)} files, {len(seen)} functions\n  {' '.join(files)}")
