"""The words round a graph's cards: the layers' labels, the remarks and the legend."""

import math
from collections.abc import Sequence

from tinygrad_edu.nn import Dense, Layer
from tinygrad_edu.nn.activations import linear
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.names import Layers
from tinygrad_edu.viz.graphs.panels import colour_key, is_printed
from tinygrad_edu.viz.graphs.trace import Trace
from tinygrad_edu.viz.markup import legend, text


def band_label(layer: Layer, layers: Layers) -> str:
    if layer not in layers.counted:
        return f"<{text(str(layer), 13, bold=True)}>"
    facts = [*layer_facts(layer), f"{layer.count_params():,} parameters"]
    title = text(f"Layer {layers.numbers[layer]}", 13, bold=True)
    return f"<{title}{text('   ' + ', '.join(facts), 11, style.FAINT)}>"


def layer_facts(layer: Layer) -> list[str]:
    facts = [str(layer)]
    if isinstance(layer, Dense):
        facts.append(f"{layer.kernel.shape[0]} → {layer.units}")
    elif isinstance(layer, Conv):
        facts.append(f"{layer.filters} filters of {'×'.join(map(str, layer.kernel_size))}")
    if isinstance(layer, Dense | Conv) and layer.activation != linear:
        facts.append(getattr(layer.activation, "__name__", "activation"))
    return facts


def remarks(trace: Trace, cards: Sequence[Card], budget: int) -> list[str]:
    """What the picture does not show, and how to see it."""
    found = []
    if hidden := sum(len(card.nodes) - 1 + len(card.leaves) for card in cards if not card.is_penalty):
        by_layer = "unfold=[layer], or " if any(card.layer for card in cards) else ""
        found.append(
            f"{hidden:,} tensors are folded away. To open them, draw with {by_layer}max_cards above {budget}."
        )
    nodes = [card.node for card in cards]
    lost_gradient = trace.has_gradients and any(n.needs_grad and trace.gradient(n) is None for n in nodes)
    if any(node.freed for node in nodes) and (lost_gradient or any(trace.value(n) is None for n in nodes)):
        found.append("backward() freed the large arrays. To draw them, call backward(retain_graph=True).")
    if trace.root.op is None:
        found.append("It has no history: it is an input, or was computed under no_grad().")
    return [text(remark, 12, style.FAINT) for remark in found]


def key(trace: Trace, cards: Sequence[Card], is_chain: bool) -> list[str]:
    """How to read the arrows and the colours."""
    arrows = text("Values flow along the solid arrows.", 12)
    if trace.has_gradients:
        way = "along the dashed ones" if is_chain else "against them and add up where they meet"
        numbers_only = all(math.prod(card.node.shape) == 1 for card in cards)
        how = "× is the local derivative" if numbers_only else "g is the gradient of the card they leave"
        arrows += text(f"  Gradients flow back {way}; {how}.", 12, style.GRADIENT)
    roles = {"folded" if card.title else trace.role(card.node) for card in cards}
    scale = ""
    if not all(is_printed(card.node.shape, trace.role(card.node)) for card in cards):
        scale = text("  negative ", 12) + colour_key() + text(" positive (each map has its own scale)", 12)
    return [arrows, legend({role: colour for role, colour in style.ROLES.items() if role in roles}) + scale]
