"""The card for one tensor: its equation, then its value, then its gradient, always in the same places."""

import math

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs import panels, sizes
from tinygrad_edu.viz.graphs.alarms import first_non_finite
from tinygrad_edu.viz.graphs.diagram import Diagram, Edge
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import factor, figure
from tinygrad_edu.viz.graphs.trace import is_scalar
from tinygrad_edu.viz.graphs.views import Views
from tinygrad_edu.viz.graphs.wording import addends, contents, equation
from tinygrad_edu.viz.markup import cell, part, stack, table, text, wrapped

ALL_CELLS, MOST_CELLS = 12_000, 800  # in a picture's heat-maps, and in one array's
MOST_ADDENDS = 4  # written out under a gradient
FOOTER_LINE = 14  # its height, in points
BLANK = "________"


class CardLabels:
    """The markup of a diagram's cards. `blank` holds the parts, "value" or "gradient", left for a student."""

    def __init__(self, diagram: Diagram, blank: frozenset[str]) -> None:
        self.diagram, self.trace, self.blank = diagram, diagram.trace, blank
        trace, nodes = self.trace, [card.node for card in diagram.cards]
        self.has_gradients = trace.has_gradients or bool(blank)
        self.alarm = None if blank else first_non_finite(trace)

        views = Views(trace)
        self.views = {node: views.of(node) for node in nodes}
        mapped = [node for node in nodes if not panels.is_printed(node.shape, trace.role(node))]
        most_cells = min(ALL_CELLS // max(len(mapped) * (1 + trace.has_gradients), 1), MOST_CELLS)
        self.blocks = {node: panels.block_shape(self.views[node], most_cells) for node in mapped}
        inputs = [node for node in mapped if trace.role(node) == "data"]
        for node in inputs[:2]:  # a picture that is fed in must be sharp enough to recognise
            self.blocks[node] = panels.block_shape(self.views[node], MOST_CELLS * self.views[node].shown)

        self.layer_sizes = {} if blank else sizes.by_layer(trace)
        gradients = [g for node in nodes if not is_scalar(node) and (g := trace.gradient(node)) is not None]
        is_worth_comparing = not blank and len(gradients) > 1 and (mapped or self.layer_sizes)
        measured = [*map(sizes.typical_size, gradients), *self.layer_sizes.values()]
        self.scale = sizes.Scale(measured) if is_worth_comparing else None

    def label(self, card: Card) -> str:
        """The value and the gradient have ids, by which the web page reveals them."""
        trace, node = self.trace, card.node
        cells = [self._cell(card, "value", self._value(card), "white")]
        if self.has_gradients and node.needs_grad:
            cells.append(self._cell(card, "gradient", self._gradient(card), style.GRADIENT_TINT))
        colour = style.ROLES["folded" if card.title else trace.role(node)]
        span = 1 if trace.all_scalars else len(cells)
        rows = [cell(self._header(card), bgcolor=colour, colspan=span, cellpadding=5)]
        rows += [cell(self._terms(card))] if card.is_neuron else []
        rows += cells if trace.all_scalars else ["".join(cells)]
        return f"<{table(rows, border=1, color=style.RULE, bgcolor='white')}>"

    def tag(self, card: Card) -> str:
        """A small stand-in for a card that is far away."""
        name = text(self.trace.names[card.node], 13, bold=True)
        colour = style.ROLES["folded" if card.title else self.trace.role(card.node)]
        inside = cell(stack(name, text("again", 10, style.FAINT), padding=0), width=96, cellpadding=5)
        return f"<{table([inside], border=1, style='rounded', color=style.RULE, bgcolor=colour)}>"

    def _cell(self, card: Card, which: str, content: str, colour: str) -> str:
        content = part(f"{self.diagram.names[card]}-{which}", self._with_alarm(card, which, content))
        return cell(content, bgcolor=colour, cellpadding=5, width=104 if self.trace.all_scalars else 120)

    def _with_alarm(self, card: Card, which: str, content: str) -> str:
        if not self.alarm or self.diagram.card_of[self.alarm[0]] is not card:
            return content
        node, found_in = self.alarm
        words = text(f"first NaN or ∞: the {which} of {self.trace.names[node]}", 11, "white", bold=True)
        banner = table([cell(words, bgcolor=style.ALARM, cellpadding=4)])
        return stack(content, banner) if found_in == which else content

    def _header(self, card: Card) -> str:
        trace, node = self.trace, card.node
        step = f"({trace.step_numbers[node]})  " if trace.all_scalars and node.op and not card.title else ""
        notes = [str(node.shape)] * bool(node.shape)
        if not node.op:
            unusual = {("parameter", False): "frozen parameter", ("data", True): "input"}
            notes.append(unusual.get((trace.role(node), node.needs_grad), trace.role(node)))
        words = f"{trace.names[node]} = the sum of" if card.is_neuron else equation(trace, card)
        line = text(step + words, 13, bold=True)
        line += text("  " + "  ".join(notes), 11, style.FAINT) if notes else ""
        is_folded = card.title and not card.is_penalty
        return stack(line, text(contents(card), 10, style.FAINT), padding=0) if is_folded else line

    def _terms(self, card: Card) -> str:
        """A neuron has a row for each term, with its weight's value and gradient. Arrows end at the rows."""
        trace, node, rows, seen = self.trace, card.node, [], set()
        edges = {edge.use.position: edge for edge in self.diagram.incoming[card] if edge.use}
        for term in node.op.terms:
            names = (trace.names[p] if (p := node.parents[i]) else factor(node.inputs[i]) for i in term)
            row = cell(text(shorten(" · ".join(names), 30), 11), align="left", port=f"term{term[0]}")
            edge = next((edges[i] for i in term if i in edges and edges[i].source.host), None)
            if edge is None:
                rows.append(row + cell(colspan=1 + self.has_gradients))
                continue
            rows.append(row + self._weight(edge, edge.source.host is card and edge.source not in seen))
            seen.add(edge.source)
        return table(rows, cellpadding=3)

    def _weight(self, edge: Edge, is_home: bool) -> str:
        """A weight that several examples use has its whole gradient at the first, and a share at the rest."""
        trace, weight, name = self.trace, edge.source, self.diagram.names[edge.source]
        value = text(f"{trace.names[weight.node]} = {_number(trace.value(weight.node))}", 11)
        if is_home:
            value = part(name, self._with_alarm(weight, "value", value))
            g = BLANK if self.blank else _number(trace.gradient(weight.node))
            gradient = text(f"{trace.derivative(weight.node)} = {g}", 11, style.GRADIENT)
            gradient = part(f"{name}-gradient", self._with_alarm(weight, "gradient", gradient))
        else:
            share = BLANK if self.blank else _number(self.diagram.share(edge))
            gradient = part(f"{edge.name}-label", text(f"share {share}", 11, style.GRADIENT))
        cells = cell(value, bgcolor=style.ROLES["parameter"])
        return cells + cell(gradient, bgcolor=style.GRADIENT_TINT) if self.has_gradients else cells

    def _value(self, card: Card) -> str:
        trace, node, value = self.trace, card.node, self.trace.value(card.node)
        is_blank = "value" in self.blank and node.op is not None
        if not is_scalar(node) or (value is None and not is_blank):
            caption = text("value", 10, style.FAINT) if self.has_gradients and node.needs_grad else ""
            return stack(caption, self._array(card, "value", value, is_blank), self._room_for_footer(card))
        arithmetic = trace.arithmetic(node) if node.op and not (card.title or card.is_neuron) else None
        number = text(BLANK, 20, style.RULE) if is_blank else text(figure(value.item()), 20, bold=True)
        working = f"= {arithmetic}" if arithmetic and not is_blank else " "
        return stack(number, wrapped(working, 10, style.FAINT), padding=0)

    def _gradient(self, card: Card) -> str:
        node, g, derivative = card.node, self.trace.gradient(card.node), self.trace.derivative(card.node)
        is_given = node is self.trace.root and self.trace.was_seeded
        is_blank = bool(self.blank) and not is_given
        if not is_scalar(node) or (g is None and not is_blank):
            caption = text(f"gradient {derivative}", 10, style.GRADIENT)
            return stack(caption, self._array(card, "gradient", g, is_blank), self._footer(card))
        result = text(
            f"{derivative} = {BLANK if is_blank else figure(g.item())}", 13, style.GRADIENT, bold=True
        )
        if is_blank:
            return stack(text(" ", 10), result, padding=0)  # with room to write
        if node is self.trace.root:
            working = ["given to backward()" if is_given else "start here"]
        else:
            working = self._gradient_arithmetic(card)
        return stack(result, *(text(line, 10, style.GRADIENT) for line in working), padding=0)

    def _footer(self, card: Card) -> str:
        """What stands under an array's gradient."""
        g, rows = self.trace.gradient(card.node), []
        if g is not None and (summed := self._summed(card)):
            rows.append(text(summed, 10, style.GRADIENT))
        if g is not None and self.scale:
            size = sizes.typical_size(g)
            rows += [self.scale.bar(size), text(f"mean size {figure(size, 2)}", 10, style.GRADIENT)]
        return stack(*rows) if rows else ""

    def _room_for_footer(self, card: Card) -> str:
        """As much empty room under the value, which keeps its map level with the gradient's."""
        if self.trace.gradient(card.node) is None:
            return ""
        height = (FOOTER_LINE if self._summed(card) else 0) + (
            FOOTER_LINE + sizes.THICKNESS + 2 if self.scale else 0
        )
        return table([cell(height=height)]) if height else ""

    def _summed(self, card: Card) -> str:
        uses, edges = len(self.trace.uses[card.node]), self.diagram.outgoing[card]
        if len(edges) == 2 and any(edge.target.is_penalty for edge in edges):
            return "with the penalty's"
        return f"the sum over {uses:,} uses" if uses > 1 else ""

    def _gradient_arithmetic(self, card: Card) -> list[str]:
        """Such as `= 2 × (−2)`, with a term for each use; or for each arrow, where uses are folded away."""
        trace, uses, shares = self.trace, self.trace.uses[card.node], self.diagram.shares_of(card)
        pairs = [(trace.gradient(use.user), trace.local_derivative(use)) for use in uses[: MOST_ADDENDS + 1]]
        terms = []
        if len(pairs) <= MOST_ADDENDS and not any(g is None or local is None for g, local in pairs):
            gradients = addends([g for g, _ in pairs])
            terms = [f"{g} × {factor(local)}" for g, (_, local) in zip(gradients, pairs, strict=True)]
        elif 1 < len(shares) <= MOST_ADDENDS and all(share is not None for share in shares):
            terms = addends(shares)
        if not terms:
            return [f"= {self._summed(card)}" if len(uses) > 1 else " "]
        written = "= " + " + ".join(terms)
        return [written] if len(written) <= 40 else written.replace(" + ", "\n+ ").splitlines()

    def _array(self, card: Card, which: str, array: Array, is_blank: bool) -> str:
        node, colour = card.node, style.INK if which == "value" else style.GRADIENT
        if math.prod(node.shape) == 0:
            return text("empty", 10, style.FAINT)
        if is_blank:
            is_small = node not in self.blocks
            return panels.printed(np.zeros(node.shape if is_small else ()), style.RULE, lambda _: BLANK[:6])
        if array is None:
            has_changed = node.written > node.time and not self.trace.root.freed
            return text("changed since" if has_changed else "freed", 11, style.FAINT)
        if node not in self.blocks:
            return panels.printed(array, colour)
        name = f"{self.diagram.names[card]}-{which}"
        return panels.heat_maps(array, self.views[node], self.blocks[node], name, colour)


def _number(array: Array) -> str:
    return "changed since" if array is None else figure(array.item())
