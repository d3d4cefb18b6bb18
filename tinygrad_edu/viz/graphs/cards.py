"""The card for one tensor: its equation, then its value, then its gradient, always in the same places."""

import math

import numpy as np

from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.text import shorten
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs import panels, sizes
from tinygrad_edu.viz.graphs.alarms import first_non_finite
from tinygrad_edu.viz.graphs.diagram import Diagram
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.notation import factor, figure
from tinygrad_edu.viz.graphs.trace import is_scalar
from tinygrad_edu.viz.graphs.views import Views
from tinygrad_edu.viz.graphs.wording import addends, contents, equation
from tinygrad_edu.viz.markup import cell, part, stack, table, text, wrapped

ALL_CELLS, MOST_CELLS = 12_000, 800  # in a picture's heat-maps, and in one array's
MOST_TERMS = 4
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
        for node in [node for node in mapped if trace.role(node) == "data"][
            :2
        ]:  # the input must be recognised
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
        for term in node.op.terms:
            parents = [node.parents[i] for i in term]
            names = (
                trace.names[p] if p else factor(node.inputs[i]) for i, p in zip(term, parents, strict=True)
            )
            row = cell(text(shorten(" · ".join(names), 30), 11), align="left", port=f"term{term[0]}")
            weight = next(
                (self.diagram.card_of[p] for p in parents if p and self.diagram.card_of[p].host), None
            )
            if weight is None:
                rows.append(row + cell(colspan=1 + self.has_gradients))
                continue
            is_home = weight.host is card and weight not in seen  # a shared weight has its gradient there
            seen.add(weight)
            rows.append(row + self._weight(weight, is_home))
        return table(rows, cellpadding=3)

    def _weight(self, weight: Card, is_home: bool) -> str:
        trace, node, name = self.trace, weight.node, self.diagram.names[weight]
        value = text(f"{trace.names[node]} = {_number(trace.value(node))}", 11)
        value = part(name, self._with_alarm(weight, "value", value)) if is_home else value
        cells = cell(value, bgcolor=style.ROLES["parameter"])
        if not self.has_gradients:
            return cells
        g = BLANK if self.blank else _number(trace.gradient(node))
        gradient = self._with_alarm(
            weight, "gradient", text(f"{trace.derivative(node)} = {g}", 11, style.GRADIENT)
        )
        return cells + cell(
            part(f"{name}-gradient", gradient) if is_home else "", bgcolor=style.GRADIENT_TINT
        )

    def _value(self, card: Card) -> str:
        trace, node, value = self.trace, card.node, self.trace.value(card.node)
        is_blank = "value" in self.blank and node.op is not None
        if not is_scalar(node) or (value is None and not is_blank):
            caption = text("value", 10, style.FAINT) if self.has_gradients and node.needs_grad else ""
            return stack(caption, self._array(card, "value", value, is_blank), self._footer(card, False))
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
            return stack(caption, self._array(card, "gradient", g, is_blank), self._footer(card, True))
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

    def _footer(self, card: Card, is_written: bool) -> str:
        """What stands under an array's gradient. Its value has as much empty room, to keep the two level."""
        g, rows = self.trace.gradient(card.node), []
        if g is not None and (summed := self._summed(card)):
            rows.append(text(summed if is_written else " ", 10, style.GRADIENT))
        if g is not None and self.scale:
            size = sizes.typical_size(g)
            rows.append(self.scale.bar(size) if is_written else table([cell(height=sizes.THICKNESS)]))
            rows.append(text(f"mean size {figure(size, 2)}" if is_written else " ", 10, style.GRADIENT))
        return stack(*rows) if rows else ""

    def _summed(self, card: Card) -> str:
        uses, edges = len(self.trace.uses[card.node]), self.diagram.outgoing[card]
        if len(edges) == 2 and any(edge.target.is_penalty for edge in edges):
            return "with the penalty's"
        return f"the sum over {uses:,} uses" if uses > 1 else ""

    def _gradient_arithmetic(self, card: Card) -> list[str]:
        """Such as `= 2 × (−2)`, with a term for each use; or for each arrow, where uses are folded away."""
        trace, uses, shares = self.trace, self.trace.uses[card.node], self.diagram.shares_of(card)
        pairs = [(trace.gradient(use.user), trace.local_derivative(use)) for use in uses[: MOST_TERMS + 1]]
        terms = []
        if len(pairs) <= MOST_TERMS and not any(g is None or local is None for g, local in pairs):
            gradients = addends([g for g, _ in pairs])
            terms = [f"{g} × {factor(local)}" for g, (_, local) in zip(gradients, pairs, strict=True)]
        elif 1 < len(shares) <= MOST_TERMS and all(share is not None for share in shares):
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
