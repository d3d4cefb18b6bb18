"""A program written for a release keeps working, and a model saved by one keeps opening."""

import functools
import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import tinygrad_edu as tg
from tests.released import program, record
from tinygrad_edu import compat

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))


def recorded(what):
    return [
        pytest.param(release, name, content, id=f"{release.name} {name}")
        for release in RELEASES
        for name, content in json.loads((release / f"{what}.json").read_text()).items()
    ]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_name_remains_with_its_parameters_and_defaults(release):
    for path, before in json.loads((release / "names.json").read_text()).items():
        root, *names = path.split(".")
        now = record.parameters(functools.reduce(getattr, names, {"tg": tg, "compat": compat}[root]))
        # One that only passed everything on to its parent is held to the parent's own entry.
        if before is None or (len(before) == 2 and all(kind.startswith("VAR") for _, kind, _ in before)):
            continue
        by_position = [each for each in before if each[1].startswith("POSITIONAL")]
        assert [each[:2] for each in now[: len(by_position)]] == [each[:2] for each in by_position], path
        defaults = {name: default for name, kind, default in now if not kind.startswith("VAR")}
        for name, kind, default in before:
            if kind.startswith("VAR"):
                assert kind in [each[1] for each in now], path
            else:
                assert default in (None, defaults.pop(name)), f"{path}: {name}"
        assert None not in defaults.values(), f"{path} has a new parameter with no default"


@pytest.mark.parametrize(("release", "name", "expected"), recorded("results"))
def test_a_users_program_gives_the_same_results(release, name, expected):
    assert_allclose(program.run(name), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("release", "name", "expected"), recorded("trained-on"))
def test_a_file_saved_in_mid_training_trains_on_to_the_same_weights(release, name, expected, tmp_path):
    model = tg.load(release / f"{name}.safetensors", [program.SlowAdam])
    model.save(tmp_path / "again")
    for each in model, tg.load(tmp_path / "again", [program.SlowAdam]):
        assert_allclose(record.carry_on(each), expected, rtol=1e-8, atol=1e-10)
