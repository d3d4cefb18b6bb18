"""Writing a file without ever losing the old one."""

import os
from pathlib import Path
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


def write_file(path: PathLike, content: bytes) -> None:
    """Write beside the destination and then swap the new file in, so that a failure harms nothing."""
    destination = Path(path).expanduser()
    if destination.exists() and not destination.is_file():  # a pipe or a device must not be replaced
        destination.write_bytes(content)
        return
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    draft = destination.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with draft.open("wb") as file:
            if destination.exists():
                draft.chmod(destination.stat().st_mode)  # a private file stays private
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(destination)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # not the draft's name
    finally:
        draft.unlink(missing_ok=True)
