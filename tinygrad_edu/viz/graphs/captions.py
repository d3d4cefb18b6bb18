"""The words round a graph's cards: the layers' labels, the remarks and the legend."""

from tinygrad_edu.nn import Dense, Layer
from tinygrad_edu.nn.activations import linear
from tinygrad_edu.nn.convolutional import Conv
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.folding import MOST_CARDS, cards_needed
from tinygrad_edu.viz.graphs.glossary import meanings_in
from tinygrad_edu.viz.graphs.names import Layers
from tinygrad_edu.viz.graphs.notation import symbol
from tinygrad_edu.viz.graphs.panels import MASKED, colour_key, masked
from tinygrad_edu.viz.graphs.trace import is_scalar
from tinygrad_edu.viz.graphs.wording import counted
from tinygrad_edu.viz.layout.sketch import Sketch
from tinygrad_edu.viz.markup import legend, text


def band_label(layer: Layer, layers: Layers) -> str:
    if layer not in layers.counted:
        return f"<{text(str(layer), 13, bold=True)}>"
    facts = [*layer_facts(layer), counted(layer.count_params(), "parameter")]
    title = text(f"Layer {layers.numbers[layer]}", 13, bold=True)
    return f"<{title}{text('   ' + ', '.join(facts), 11, style.FAINT)}>"


def layer_facts(layer: Layer) -> list[str]:
    facts = [str(layer)]
    if isinstance(layer, Dense):
        facts.append(
            f"{layer.kernel.shape[0]} → {layer.units}" if layer.built else counted(layer.units, "unit")
        )
    elif isinstance(layer, Conv):
        facts.append(f"{counted(layer.filters, 'filter')} of {'×'.join(map(str, layer.kernel_size))}")
    if isinstance(layer, Dense | Conv) and layer.activation != linear:
        facts.append(getattr(layer.activation, "__name__", "activation"))
    return facts


def remarks(labels: CardLabels) -> list[str]:
    """What the picture does not show, and how to see it."""
    trace, cards, found = labels.trace, labels.diagram.cards, []
    if labels.blank:
        order = "forward, then back" if "value" in labels.blank else "back"
        found.append(f"Fill in the blanks: {order} from the end.")
    if hidden := sum(len(card.nodes) - 1 + len(card.leaves) for card in cards if not card.is_penalty):
        needed = cards_needed(trace)
        cure = f"To open them all, draw with max_cards={needed}."
        if needed > MOST_CARDS:
            cure = f"It would take {needed:,} cards to open them, and {MOST_CARDS:,} is the most."
        if any(card.layer for card in cards):
            cure += " To open one layer, use unfold=[layer]."
        found.append(f"{hidden:,} tensors are folded away. {cure}")
    if any(card.is_neuron for card in cards):
        found.append(
            'A neuron and its weights share one card. For every · and +, draw with view="operations".'
        )
    nodes = [card.node for card in cards]
    lost_gradient = trace.has_gradients and any(n.needs_grad and trace.gradient(n) is None for n in nodes)
    if any(node.freed for node in nodes) and (lost_gradient or any(trace.value(n) is None for n in nodes)):
        found.append("backward() freed the large arrays. To draw them, call backward(retain_graph=True).")
    if trace.was_seeded:
        given = trace.derivative(trace.root)
        found.append(
            f"{trace.cost} stands for a cost further on: backward() was given {given} to start from."
        )
    if trace.root.op is None:
        found.append("It has no history: it is an input, or was computed under no_grad().")
    return found


def key(labels: CardLabels, sketch: Sketch) -> list[str]:
    """How to read the arrows, the colours and the words."""
    trace, cards = labels.trace, labels.diagram.cards
    arrows = text("Values flow along the solid arrows.", 12)
    if labels.has_gradients:
        way = "along the dashed ones" if sketch.is_chain else "against them and add up where they meet"
        numbers_only = all(is_scalar(card.node) for card in cards)
        how = "× is the local derivative" if numbers_only else "g is the gradient of the card they leave"
        arrows += text(f"  Gradients flow back {way}; {how}.", 12, style.GRADIENT)

    roles = {"folded" if card.title else trace.role(card.node) for card in cards}
    colours = legend({role: colour for role, colour in style.ROLES.items() if role in roles})
    if labels.blocks:
        colours += (
            text("  negative ", 12) + colour_key() + text(" positive (each map has its own scale)  ", 12)
        )
    if any((value := trace.value(node)) is not None and masked(value).any() for node in labels.blocks):
        colours += legend({"masked": MASKED})

    bars = [text(labels.scale.key(), 12, style.GRADIENT)] if labels.scale else []
    return [arrows, colours, *bars, *(text(line, 11, style.FAINT) for line in _glossary(labels))]


def _glossary(labels: CardLabels) -> list[str]:
    trace, diagram = labels.trace, labels.diagram
    formulas = [trace.formula(card.node) for card in diagram.cards if card.node.op and not card.title]
    if trace.has_gradients and not labels.blank:
        uses = (edge.use for edge in reversed(diagram.edges) if edge.source.node.needs_grad)
        formulas += [trace.rule(use, symbol("g")) for use in uses if use and not trace.all_scalars]
    return meanings_in(formulas)
