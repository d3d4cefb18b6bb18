"""A suspect is something that looks wrong in a reading: one forward and backward pass through a copy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tinygrad_edu.autograd.op import Function
from tinygrad_edu.checkups.trials import Bench, Change, Setup
from tinygrad_edu.training.stages import Stage
from tinygrad_edu.training.vitals import forward_and_backward


@dataclass(frozen=True, eq=False)
class Suspect:
    """It becomes a finding only if its `change` helps in a trial. `cure` tells the user how to make that."""

    kind: str
    layer: str | None
    evidence: str
    cure: str
    change: Change | None = None  # None where we cannot make it, as inside the user's own code
    brief: str = ""  # the change in a few words, to follow "with"
    is_mild: bool = False  # whether it may only slow training down


def changes_for(suspects: Sequence[Suspect]) -> list[Change]:
    return [suspect.change for suspect in suspects if suspect.change]


class Reading:
    def __init__(self, bench: Bench, setup: Setup) -> None:
        self.setup, self.model, self.examples = setup, setup.model, setup.prepared(bench.patient.examples)
        self.possible_gain, self.column_names = bench.possible_gain, bench.patient.column_names
        self.outputs, self.stages, gradients = forward_and_backward(self.model, self.examples)
        self.gradients = {stage.name: g for stage, g in zip(self.stages, gradients, strict=True)}
        self.trainable = [stage for stage in self.stages if stage.weight.value.requires_grad]
        self.hidden = [stage for stage in self.trainable if stage is not self.stages[-1]]

    @property
    def predicts_quantities(self) -> bool:
        """A loss of the user's own may not say. Then the targets must look like the outputs."""
        y, task = self.examples.y, self.model.loss.task
        is_alike = y[0].size == self.outputs.size // len(self.outputs)
        return task == "regression" or (task is None and is_alike and len(np.unique(y)) > 2)

    def setting_activation(self, stages: Sequence[Stage], activation: Function) -> Change | None:
        """A change for any copy, which has its own layers under the same names. None if they have none."""
        layers = {stage.a.scope.layer for stage in stages}
        paths = [path for path, layer in self.model.named_layers().items() if layer in layers]

        def change(setup: Setup) -> None:
            for path in paths:
                setup.model.named_layers()[path].activation = activation

        return change if layers and all(hasattr(layer, "activation") for layer in layers) else None
