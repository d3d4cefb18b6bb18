"""Record a release, so that `test_promises.py` can hold every later one to it.

Run it once, when the release is made: `python -m tests.released.record tests/released/<commit>`.
Further arguments name members that are not public. What it writes is never edited or recorded again.
"""

import inspect
import json
import re
import sys
from pathlib import Path

import numpy as np

import tinygrad_edu as tg
from tests.released import program
from tinygrad_edu import compat, nn

OPTIMIZERS = {
    "sgd": lambda: nn.SGD(0.05),
    "momentum": lambda: nn.SGD(0.05, momentum=0.8),
    "nesterov": lambda: nn.SGD(0.05, momentum=0.8, nesterov=True),
    "rmsprop": lambda: nn.RMSprop(0.01, rho=0.8),
    "adam": lambda: nn.Adam(0.01, beta_1=0.8, beta_2=0.95),
    "keras-adam": lambda: compat.tf.keras.optimizers.Adam(0.01),
    "own-adam": lambda: program.SlowAdam(0.7),
}


def parameters(thing):
    """Each parameter's name, kind and default; or None for what is not called."""
    if not callable(thing):
        return None
    try:
        found = inspect.signature(thing.__init__ if isinstance(thing, type) else thing).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        [p.name, p.kind.name, None if p.default is p.empty else re.sub(" at 0x.*", "", repr(p.default))]
        for p in found
        if p.name != "self"
    ]


def public_names(internal=()):
    """Everything that the packages export, and the public members of their classes."""
    found, modules = {}, [("tg", tg), ("tg.autograd", tg.autograd), ("compat", compat)]
    for path, module in modules:
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.ismodule(thing):
                modules.append((f"{path}.{name}", thing))
                continue
            found[f"{path}.{name}"] = parameters(thing)
            if isinstance(thing, type) and not issubclass(thing, tuple | Warning):
                for member in dir(thing):
                    if not member.startswith("_") and member not in internal:
                        found[f"{path}.{name}.{member}"] = parameters(getattr(thing, member))
    return found


def examples():
    rng = np.random.default_rng(0)
    return rng.normal(size=(24, 4, 4, 1)), rng.integers(3, size=24)


def carry_on(model):
    """Thaw everything and train on, which is right only if each weight's averages and step count are."""
    model.trainable = True
    model.fit(*examples(), batch_size=8, epochs=2, shuffle=False, verbose=0)
    return np.concatenate([weight.ravel() for weight in model.get_weights()]).tolist()


def save_in_mid_training(optimizer, path):
    tg.set_seed(0)
    block = tg.pretrained.resnet.ResidualBlock(2, strides=2)
    head = nn.Dense(3, kernel_regularizer=nn.L2(0.01))
    model = tg.Sequential([nn.Conv2D(2, 2, activation="tanh"), block, nn.Flatten(), head]).astype("float64")
    model.compile(optimizer, nn.SparseCategoricalCrossentropy(from_logits=True), ["accuracy"])
    for frozen in False, True:  # so that the step counts differ
        model.layers[0].trainable = not frozen
        model.fit(*examples(), batch_size=8, verbose=0)
    model.save(path)


if __name__ == "__main__":
    folder, internal = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(exist_ok=True)
    trained_on = {}
    for name, make in OPTIMIZERS.items():
        save_in_mid_training(make(), path := folder / f"{name}.safetensors")
        trained_on[name] = carry_on(tg.load(path, [program.SlowAdam]))
    results = {name: program.run(name) for name in program.PARTS}
    for name, content in ("names", public_names(internal)), ("results", results), ("trained-on", trained_on):
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
