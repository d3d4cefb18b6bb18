"""run.py, with a stand-in for the environment that it would install."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_an_interrupt_of_the_script_alone_ends_its_command_quietly(tmp_path, interruptible):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    shutil.copy(ROOT / "run.py", tmp_path)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / ".venv/installed-serve").touch()
    python = tmp_path / ".venv/bin/python"
    python.write_text("#!/bin/sh\nsleep 0.5\necho started\nexec sleep 30\n")
    python.chmod(0o755)
    command = [sys.executable, tmp_path / "run.py", "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        assert run.stdout.readline() == "started\n"
        run.send_signal(signal.SIGINT)  # as an editor's Stop button does
        assert (run.stdout.read(), run.wait()) == ("", 130)
