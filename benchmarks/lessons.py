"""How long each lesson takes as a script, from starting Python to saving its last picture."""

import functools
import subprocess
import sys
import tempfile

from measure import median_seconds

from tinygrad_edu.cli.notebooks import lessons

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for lesson in lessons():
            command = [sys.executable, lesson]
            run = functools.partial(subprocess.run, command, cwd=folder, capture_output=True, check=True)
            print(f"{lesson.stem:28} {median_seconds(run, runs=3):5.1f} s", flush=True)
