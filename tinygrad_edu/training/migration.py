"""Opening a network that was saved in format version 1."""

from collections.abc import Mapping
from typing import Any

from tinygrad_edu.nn import Adam
from tinygrad_edu.nn.optimizer import State
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.training import file_names, saving
from tinygrad_edu.training.metrics import ALIASES


def restore_version_1(
    description: Mapping[str, Any], arrays: Mapping[str, Array], custom: Mapping[str, Any]
) -> Any:
    # It named ResNet's block as it did a user's own classes, and kept one optimizer and no attributes.
    custom = {"ResidualBlock": file_names.BY_NAME["ResidualBlock"], **custom}
    optimizers = {"optimizer": {"steps": description["optimizer_steps"]}}
    model = saving.restore(
        {**description, "attributes": {}, "checksums": {}, "optimizers": optimizers}, arrays, custom
    )
    # It stored every kind of accuracy as one.
    model.metrics = {
        name: ALIASES[name.strip()] if isinstance(m, str) else m for name, m in model.metrics.items()
    }
    if isinstance(adam := model.optimizer, Adam):
        # Its m and v were weighted sums, m = β₁·m + g. The paper's are averages, m = β₁·m + (1 - β₁)·g.
        adam.load_states(
            {
                weight: State(steps, [(1 - adam.beta_1) * m, (1 - adam.beta_2) * v])
                for weight, (steps, (m, v)) in adam.states().items()
            }
        )
    return model
