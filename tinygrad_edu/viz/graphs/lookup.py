"""The numbers behind each card, for the web page to look up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops.convolution import conv
from tinygrad_edu.autograd.ops.pooling import avg_pool, max_pool
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.wording import equation

MOST_NUMBERS = 1_000_000  # in one page, where each takes 5 or 11 bytes
WINDOWS = {conv: "conv", max_pool: "largest", avg_pool: "mean"}


def details(labels: CardLabels) -> dict[str, dict[str, Any]]:
    trace, found = labels.trace, {}
    arrays = {
        card: {"value": trace.value(card.node), "gradient": trace.gradient(card.node)}
        for card in labels.diagram.cards
    }
    most = _fair_share([x.size for parts in arrays.values() for x in parts.values() if x is not None])
    for card, name in labels.diagram.names.items():
        node = card.node
        symbols = {"value": trace.names[node], "gradient": trace.derivative(node)}
        shape = f"shape {node.shape}" if node.shape else "one number"
        found[name] = {
            "title": equation(trace, card),
            "about": f"{trace.role(node)}, {shape}, {node.dtype}",
            "shape": node.shape,
            "view": labels.views[node]._asdict(),
            "block": labels.blocks.get(node),
            "window": _window(labels, card),
            "parts": {
                part: {"symbol": symbols[part], "numbers": _first(array, most)}
                for part, array in arrays[card].items()
                if array is not None
            },
        }
    return found


def _fair_share(sizes: Sequence[int]) -> int:
    """The most numbers to keep of any one array. Small ones are kept whole, and the rest share the room."""
    room = MOST_NUMBERS
    for i, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - i)):
            return share
        room -= size
    return MOST_NUMBERS


def _first(array: Array, most: int) -> Array:
    """A copy, since the tensor may be updated before the page is written."""
    return np.asarray(array).flat[:most].astype("<f4" if array.dtype == np.float32 else "<f8")


def _window(labels: CardLabels, card: Card) -> dict[str, Any] | None:
    """For a convolution or a pooling: where each output's window lies, and on which cards its inputs are."""
    node, diagram = card.node, labels.diagram
    inputs = [diagram.card_showing(parent) for parent in node.parents]
    if card.title or node.op not in WINDOWS or None in inputs[:2]:
        return None
    window = node.options["window"]
    return {
        "kind": WINDOWS[node.op],
        "inputs": [each and diagram.names[each] for each in inputs],
        "size": window.size,
        "strides": window.strides,
        "dilation": window.dilation,
        "padding": [before for before, _ in window.padding],
    }
