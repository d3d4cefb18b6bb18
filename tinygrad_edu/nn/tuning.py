"""A quicker `step` for hand-written loops. You need not understand it; tests hold it to the plain one.

On a small array a NumPy call costs more than its arithmetic, so small weights are laid end to end and
stepped as one. On a large one each pass over memory counts, so Adam has a kernel.
An optimizer with an `update` of your own gets neither: it is given each weight by itself.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops.tuned import LARGE
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.kernels import adam
from tinygrad_edu.support.arrays import Array

MOST_PACKED = 16_384  # elements in a weight that joins the pack


def apply(optimizer: Any, parameters: Sequence[Tensor], gradients: Sequence[Array]) -> None:
    """`Optimizer.apply`, for a formula that treats each element by itself."""
    if not (optimizer._pack and optimizer._pack.serves(parameters)):
        optimizer.load_states(optimizer.states())
        optimizer._pack = Pack(parameters, optimizer)
    pack = optimizer._pack
    packed_gradient = np.concatenate([gradients[i].ravel() for i in pack.inside])
    np.concatenate([p._data.ravel() for p in pack.stretches], out=pack.weight._data)
    update = partial(update_by_size, optimizer) if pack.any_large else optimizer._formula
    optimizer._move(pack.stepped, [packed_gradient, *map(gradients.__getitem__, pack.outside)], update)
    for parameter, new in pack.views:
        parameter._data[...] = new
        parameter._mark_written()


def update_by_size(optimizer: Any, w: Array, g: Array, t: int, *averages: Array) -> Any:
    """Adam's kernel works in place, so it is given copies: a step that fails must change nothing."""
    if w.size <= LARGE or not adam.suits(optimizer) or type(w) is not np.ndarray:
        return optimizer._formula(w, g, t, *averages)
    w, m, v = (array.copy() for array in (w, *averages))
    kernel = adam.AdamInPlace(w.ravel(), g.ravel(), m.ravel(), v.ravel())
    kernel.follow(optimizer)
    kernel(t)
    return w, m, v


class Pack:
    """One long weight, which stands for the small ones that have the same dtype, device and step count."""

    def __init__(self, parameters: Sequence[Tensor], optimizer: Any) -> None:
        self.nodes = [parameter._node for parameter in parameters]  # a new dtype or device brings new ones
        small = [p for p in parameters if p.size <= MOST_PACKED] or parameters[:1]
        states = {p: optimizer._state_of(p) for p in small}
        kinds = {p: (state.steps, p.dtype, type(p._data)) for p, state in states.items()}
        members = [p for p in states if kinds[p] == kinds[small[0]]]
        ends = np.cumsum([p.size for p in members]).tolist()
        self.stretches = {p: slice(end - p.size, end) for p, end in zip(members, ends, strict=True)}
        self.weight = Tensor._wrap(np.concatenate([p._data.ravel() for p in members]))
        self.views = list(self.split(self.weight._data).items())
        places = {p: i for i, p in enumerate(parameters)}
        self.inside = [places.pop(p) for p in members]  # where the members are, among the parameters
        self.outside = list(places.values())
        self.stepped = [self.weight, *places]
        self.any_large = any(p.size > LARGE for p in self.stepped)
        by_kind = zip(*(states[p].averages for p in members), strict=True)
        averages = [np.concatenate([average.ravel() for average in kind]) for kind in by_kind]
        if states[small[0]].steps:
            optimizer._states[self.weight] = states[small[0]]._replace(averages=averages)

    def serves(self, parameters: Sequence[Tensor]) -> bool:
        return self.nodes == [parameter._node for parameter in parameters]

    def split(self, packed: Array) -> dict[Tensor, Array]:
        return {p: packed[stretch].reshape(p.shape) for p, stretch in self.stretches.items()}

    def unpacked(self, states: dict[Tensor, Any]) -> dict[Tensor, Any]:
        """The same states, with one for each member in place of the pack's."""
        if state := states.pop(self.weight, None):
            pieces = [self.split(average) for average in state.averages]
            states |= {p: state._replace(averages=[kind[p] for kind in pieces]) for p in self.stretches}
        return states

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"nodes": [], "views": []}  # copied views would come loose, so a copy packs anew
