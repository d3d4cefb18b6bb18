"""The program behind a tensor, from the graph that it has recorded."""

from collections.abc import Mapping
from typing import Any

from tinygrad_edu.autograd.graph import ancestors
from tinygrad_edu.autograd.tensor import Tensor
from tinygrad_edu.compiler.differentiation import with_gradients
from tinygrad_edu.compiler.from_graph import from_graph
from tinygrad_edu.compiler.own_ops import check_own_ops
from tinygrad_edu.compiler.program import CompileError
from tinygrad_edu.compiler.writing.source import Writer, shape_text
from tinygrad_edu.viz.code.comments import Headings, on_gradients, on_unchecked_ops
from tinygrad_edu.viz.graphs.names import name_of_copy
from tinygrad_edu.viz.graphs.trace import Trace

MOST_STEPS = 100_000


def tensor_source(tensor: Tensor, variables: Mapping[str, Any]) -> str:
    steps = [node for node in ancestors(tensor._node) if node.op]
    if len(steps) > MOST_STEPS:
        raise CompileError(
            f"it has {len(steps):,} steps, over the limit of {MOST_STEPS:,}. Take an earlier tensor"
        )
    program, values, settings = from_graph(steps, tensor._node)
    trace = Trace(tensor, variables)
    names = {node.time: name for node, name in trace.names.items()}
    for node, value in values.items():
        value.name = names.get(node.time)
    for value, array in settings.items():
        value.name = name_of_copy(array, variables) or ("weights" if value.dtype.kind == "f" else "index")

    unchecked = check_own_ops(program)
    writer = Writer(with_gradients(program, [x for x in program.inputs if x.needs_grad]))
    notes = [on_gradients(writer), *on_unchecked_ops(unchecked)]
    is_held = {node for node in values if node.op or node.needs_grad or node.tensor() is not None}
    outside = [*(x for node, x in values.items() if node not in is_held), *settings]
    notes += [
        f"{writer.names[x]}, {shape_text(x)}, came from outside the graph, so it is an argument."
        for x in outside
    ]
    notes += ["If such an array depends on the others, as a mask does, work it out anew for them."] * bool(
        outside
    )
    given = {node.name: values[node] for node in values if node.name and not node.op}
    notes += [
        f"{writer.names[x]} is the tensor {name!a:.80}."
        for name, x in given.items()
        if writer.names[x] != name
    ]
    return writer.source(
        notes, Headings(trace.layers, outside="Outside the layers" if trace.layers.numbers else "")
    )
