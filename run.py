"""Set up and run, with nothing but Python: `python run.py COMMAND`.

The commands are `playground`, `demo`, `learn`, `notebooks`, `manual` and `test`, and also `draw` and `serve`.
It makes a virtual environment in .venv and installs this folder into it. Further arguments go to the
command: `python run.py test -k trees`, or `python run.py draw "x^2" x=3`.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def install(extra: str) -> None:
    """Install unless it has been done since pyproject.toml last changed."""
    receipt, settings = ENVIRONMENT / f"installed-{extra}", (ROOT / "pyproject.toml").read_bytes()
    if receipt.exists() and receipt.read_bytes() == settings:
        return
    print("Installing into .venv; this happens once.", flush=True)
    if not (ENVIRONMENT / "pyvenv.cfg").exists():
        venv.create(ENVIRONMENT, with_pip=True)
    command = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable"]
    if subprocess.run([*command, f".[{extra}]" if extra else "."], cwd=ROOT).returncode:
        sys.exit("The installation failed; pip's message is above. To start afresh, delete .venv.")
    receipt.write_bytes(settings)


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    name, *arguments = sys.argv[1:]
    install({"test": "test", "serve": "serve", "notebooks": "serve", "manual": "docs"}.get(name, ""))
    if name == "test":
        sys.exit(
            subprocess.run([PYTHON, "-m", "pytest", "-q", "-n", "auto", *arguments], cwd=ROOT).returncode
        )
    if name == "manual":
        sys.exit(subprocess.run([PYTHON, ROOT / "docs/site/build.py"]).returncode)
    # So that advice on what to type next names this script.
    os.environ["TINYGRAD_EDU_COMMAND"] = f"{Path(sys.executable).stem} {sys.argv[0]}"
    try:
        sys.exit(subprocess.run([PYTHON, "-m", "tinygrad_edu", name, *arguments]).returncode)
    except KeyboardInterrupt:  # Ctrl-C is how watching and serving end, so it needs no traceback
        sys.exit(130)
