"""The playground as files that any web host can serve, with the engine running in the visitor's browser.

The page is the same. Beside it go Pyodide, which is Python compiled for browsers; Viz.js, which is Graphviz
compiled so; and one archive of this library with the packages that it needs.
"""

import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tinygrad_edu.playgrounds.server import PAGE
from tinygrad_edu.support.files import write_file


class Pin(NamedTuple):
    name: str
    version: str
    licence: str
    sha256: str


# NumPy's wheel must be the one for this Pyodide, so change these three together.
PYODIDE = Pin(
    "pyodide", "314.0.8", "MPL-2.0", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
WHEEL_TAGS = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
WHEELS = [
    Pin("numpy", "2.6.0", "BSD-3-Clause", "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"),
    Pin("graphviz", "0.21", "MIT", "54f33de9f4f911d7e84e4191749cac8cc5653f815b06738c54db9a15ab8b1e42"),
    Pin(
        "threadpoolctl",
        "3.8.0",
        "BSD-3-Clause",
        "f1b49c82704d50f13ffae019c727b0fa4f6791a58f48f06a09c45face1be66da",
    ),
]
VIZ_JS = Pin(
    "@viz-js/viz", "3.31.0", "MIT", "7dc0189874849cca2fed7cbe88bf334cd0e6e012db16657794a812ad6f2b8c70"
)
PYODIDE_FILES = [
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
]

LIBRARY = Path(__file__).parents[1]
# A visitor is spared what cannot be of use in a browser.
UNUSED_OF_OURS = re.compile(r"(cli|exercises|tutorials|playgrounds/page)/|.*__pycache__")
UNUSED_OF_THEIRS = re.compile(r".*/(tests|f2py|include|_examples)/|.*\.(pyi|pxd|a)$")
SIZES = "engine/sizes.json"  # from which the page knows how far its loading has come


def build_site(folder: Path) -> None:
    """Nothing is written until everything has been fetched."""
    if folder.exists() and any(folder.iterdir()) and not (folder / SIZES).exists():
        raise FileExistsError(f"{folder} already holds other files. Choose a new folder, or an empty one.")
    if not (npm := shutil.which("npm")):
        raise FileNotFoundError(
            "Building the playground as a site fetches Pyodide with npm, which is missing. Install "
            "Node.js, which has it. The playground on your own computer needs neither."
        )
    print("Fetching Pyodide, NumPy and Viz.js", flush=True)
    engine = {
        **_from_npm(npm, PYODIDE, {name: name for name in PYODIDE_FILES}),
        **_from_npm(npm, VIZ_JS, {"viz.js": "dist/viz.js"}),
        "packages.zip": _packages(),
    }
    files = {SIZES: json.dumps({name: len(content) for name, content in engine.items()}).encode()}
    files |= {f"engine/{name}": content for name, content in engine.items()}
    files |= {"engine/third-party.txt": _credits().encode()}
    files |= {file.name: file.read_bytes() for file in PAGE.iterdir() if file.is_file()}
    files["index.html"] = files["index.html"].replace(b'data-engine="server"', b'data-engine="browser"')
    for name, content in files.items():
        write_file(folder / name, content)


def _from_npm(npm: str, pin: Pin, wanted: dict[str, str]) -> dict[str, bytes]:
    package = _fetched(pin, [npm, "pack", "--ignore-scripts", f"{pin.name}@{pin.version}"])
    with tarfile.open(fileobj=package) as archive:
        members = {name: archive.extractfile(f"package/{path}") for name, path in wanted.items()}
        return {name: member.read() for name, member in members.items() if member}


def _fetched(pin: Pin, command: list[str]) -> io.BytesIO:
    """npm and pip do the fetching, as they know this computer's mirrors and proxies, and keep a cache."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise OSError(
                f"Could not fetch {pin.name} {pin.version}. Is the network up?\n{done.stderr[-2000:]}"
            )
        content = next(Path(folder).iterdir()).read_bytes()
    if hashlib.sha256(content).hexdigest() != pin.sha256:
        raise OSError(
            f"What came as {pin.name} {pin.version} is not the file that was pinned. Check your mirror."
        )
    return io.BytesIO(content)


def _packages() -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in _python_files():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated, so builds agree
    return packed.getvalue()


def _python_files() -> Iterator[tuple[str, bytes]]:
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:", *WHEEL_TAGS]
    for pin in WHEELS:
        with zipfile.ZipFile(_fetched(pin, [*download, f"{pin.name}=={pin.version}"])) as wheel:
            names = [
                name for name in wheel.namelist() if ".dist-info/" in name or not UNUSED_OF_THEIRS.match(name)
            ]
            yield from ((name, wheel.read(name)) for name in names)
    for file in sorted(LIBRARY.rglob("*")):
        if file.is_file() and not UNUSED_OF_OURS.match(name := file.relative_to(LIBRARY).as_posix()):
            yield f"tinygrad_edu/{name}", file.read_bytes()


def _credits() -> str:
    return "\n".join(
        [
            "This folder holds the following, by their own authors and under their own licences.",
            *(f"    {pin.name} {pin.version}: {pin.licence}" for pin in (PYODIDE, VIZ_JS, *WHEELS)),
            "Pyodide contains Python (PSF-2.0), and its source is at https://github.com/pyodide/pyodide",
            "Viz.js contains Graphviz (EPL) and Expat (MIT), and its source is at "
            "https://github.com/mdaines/viz-js",
            "The others are in packages.zip, each with the text of its licence.\n",
        ]
    )
