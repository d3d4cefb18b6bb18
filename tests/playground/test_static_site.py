"""Building the static site. `test_page.py` opens it."""

import sys

import pytest

from tinygrad_edu.playgrounds import static_site
from tinygrad_edu.playgrounds.static_site import Pin, build_site

pytestmark = pytest.mark.native
SHA_256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # from the standard


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(FileExistsError, match="already holds other files"):
        build_site(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_without_npm_it_says_so_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=r"Install Node\.js"):
        build_site(tmp_path / "site")
    assert list(tmp_path.iterdir()) == []


def test_only_the_pinned_file_is_accepted():
    def fetched(code):
        return static_site._fetched(Pin("thing", "1", "MIT", SHA_256_OF_ABC), [sys.executable, "-c", code])

    assert fetched("open('thing', 'w').write('abc')").read() == b"abc"
    with pytest.raises(OSError, match="not the file that was pinned"):
        fetched("open('thing', 'w').write('abd')")
    with pytest.raises(OSError, match=r"Could not fetch thing 1\.(.|\n)*no route"):
        fetched("raise SystemExit('no route')")
