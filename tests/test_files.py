"""Every file goes through one writer, which never loses the old one."""

import errno
import os
import re
import stat
import sys
from pathlib import Path

import pytest

import tinygrad_edu as tg
from tinygrad_edu import nn


def model():
    return tg.Sequential([nn.Input((2,)), nn.Dense(1)])


WRITERS = {
    "model.safetensors": lambda path: model().save(path),
    "model.onnx": lambda path: tg.deploy.export_onnx(model(), path),
    "graph.dot": lambda path: tg.draw(tg.Tensor(1.0) * 2).save(path),
    "steps.pdf": lambda path: tg.draw(tg.Tensor(1.0) * 2).save_slides(path),
    "steps.html": lambda path: tg.draw(tg.Tensor(1.0) * 2).step_through().save(path),
    "step.py": lambda path: tg.to_python(tg.Tensor(1.0) * 2).save(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_write_leaves_the_old_file_and_a_private_one_stays_private(name, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    (path := tmp_path / name).write_text("old")
    path.chmod(0o600)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full_disk)
        WRITERS[name](path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    WRITERS[name](path)
    assert path.read_bytes() != b"old"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 or sys.platform == "win32"


@pytest.mark.skipif(sys.platform == "win32", reason="it has no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "step.py")
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    WRITERS["step.py"](path)
    assert b"forward_and_backward" in os.read(reader, 9999)
    os.close(reader)


def test_nothing_else_in_the_library_writes_a_file():
    writes = re.compile(
        r"""write_(bytes|text)\(|open\([^)]*["'][wax]b?\+?["']|np\.save|save_file|\.savefig\(\w+\)[^`]"""
    )
    sources = Path(tg.__file__).parent.rglob("*.py")
    assert [file.name for file in sources if writes.search(file.read_text(encoding="utf-8"))] == ["files.py"]


def test_a_failure_names_the_file_that_was_asked_for(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space left on device: '[^']*mine\.py'$"):
        WRITERS["step.py"](tmp_path / "mine.py")
