"""Keeping a learner's code at arm's length, so that a crash or an endless loop costs only one check."""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from tinygrad_edu.exercises.checks.describe import place
from tinygrad_edu.exercises.finding import Finding

GRACE = 30  # seconds beyond the limit, for starting and drawing, after which the process is ended from here
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Worker(contextlib.AbstractContextManager["Worker"]):
    """A process that checks one folder. If it dies, the next question starts another."""

    def __init__(self, folder: Path, megabytes: int) -> None:
        self.folder, self.megabytes = folder.resolve(), megabytes
        self.process: Any = None
        self.cleanup = contextlib.ExitStack()

    def ask(self, seconds: float, **request: Any) -> Finding:
        if self.process is None:
            self._start()
        deadline = threading.Timer(seconds + GRACE, self.process.kill)
        deadline.start()
        try:
            with contextlib.suppress(OSError):  # it has died already, which the empty answer will show
                self.process.stdin.write(json.dumps(request | {"seconds": seconds}).encode() + b"\n")
            answer = self.process.stdout.readline()
        finally:
            deadline.cancel()
        if answer:
            return Finding(**json.loads(answer))
        self.last_words.seek(0)
        message = self._explain_death(self.last_words.read().decode(errors="replace"), seconds)
        self.close()
        return Finding(False, message)

    def close(self) -> None:
        self.cleanup.close()
        self.process = None

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        keep = self.cleanup.enter_context
        self.last_words = keep(tempfile.TemporaryFile())  # noqa: SIM115
        # The code runs in a folder of its own, so that whatever it writes litters nobody's.
        scratch = keep(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        command = [sys.executable, "-m", f"{__package__}.worker", str(self.folder), str(self.megabytes)]
        paths = os.pathsep.join(str(Path(path).resolve()) for path in sys.path)
        environment = os.environ | ONE_THREAD | {"MPLBACKEND": "Agg", "PYTHONPATH": paths}
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": self.last_words,
        }
        self.process = keep(subprocess.Popen(command, bufsize=0, cwd=scratch, env=environment, **pipes))
        self.cleanup.callback(self.process.kill)

    def _explain_death(self, last_words: str, seconds: float) -> str:
        if not last_words.startswith("Timeout"):
            return (
                "Python itself ended in the middle of the check. Look for a call such as os._exit(), or for "
                f"something that needs more than {self.megabytes} MB of memory.\n{last_words[-2000:]}"
            ).rstrip()
        frames = re.findall(r'File ".*?([^/\\]+\.py)", line (\d+) in (\S+)', last_words)
        own = [(self.folder / file, int(line), name) for file, line, name in frames]
        where = next((place(str(path), line, name) for path, line, name in own if path.is_file()), "")
        return (
            f"The code was still running after {seconds:g} seconds, so it was stopped.\n\n"
            + (f"{where}\n\n" if where else "")
            + "Likely cause: a loop that never ends. Does each pass of the loop bring it nearer to its end?"
        )
