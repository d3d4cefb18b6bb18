"""Going through a graph forward and then backward. Each step has one sentence, and reveals one result."""

import re
from collections import Counter
from collections.abc import Iterator

from tinygrad_edu.compiler.terms import constant
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.viz.graphs import questions
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.diagram import Edge
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.glossary import meanings_in
from tinygrad_edu.viz.graphs.notation import factor, figure, symbol
from tinygrad_edu.viz.graphs.panels import summary
from tinygrad_edu.viz.graphs.trace import is_scalar
from tinygrad_edu.viz.graphs.wording import addends, contents, counted, equation
from tinygrad_edu.viz.script import Step

MOST_SHARES = 8  # that a sentence lists


class Narrator:
    def __init__(self, labels: CardLabels) -> None:
        self.labels, self.diagram, self.trace = labels, labels.diagram, labels.trace
        self.names = self.diagram.names
        self.computed = [card for card in self.diagram.cards if card.node.op]

    def steps(self, title: str, ending: str) -> list[Step]:
        forward = list(map(self._forward, self.computed))
        first, *near = [*forward[0].near, forward[0].card] if forward else self.names.values()
        steps = [Step("start", f"{title}. Only the inputs are known so far.", first, near=near), *forward]
        if self.trace.has_gradients:
            steps += self._backward()
        if self.labels.scale and self.labels.layer_sizes:
            steps.append(self._sizes())
        if ending:
            steps.append(Step("end", ending, steps[-1].card))
        return steps

    def _forward(self, card: Card) -> Step:
        trace, node, name = self.trace, card.node, self.names[card]
        what, value = equation(trace, card), trace.value(node)
        if card.title and not card.is_penalty:
            sentence = f"Compute {what} ({contents(card)}){_gives(value, exactly=False)}."
        elif is_scalar(node) and not card.title and (arithmetic := trace.arithmetic(node)):
            sentence = f"Compute {what} = {arithmetic}{_gives(value)}."
        else:
            sentence = f"Compute {what}{_gives(value, exactly=False)}."
        edges = filter(self.diagram.is_drawn, self.diagram.incoming[card])
        inputs, question = (
            [self.names[edge.source] for edge in edges],
            questions.about_a_value(self.labels, card),
        )
        return Step(
            "forward", sentence, name, f"{name}-value", inputs, note=_glossary(what), question=question
        )

    def _backward(self) -> Iterator[Step]:
        trace, diagram, last = self.trace, self.diagram, self.names[self.diagram.card_of[self.trace.root]]
        start = f"{trace.derivative(trace.root)} = {_describe(trace.gradient(trace.root))}"
        if trace.was_seeded:
            start += ", which was given to backward()"
        yield Step("backward", f"Now go back, starting from {start}.", last, f"{last}-gradient")

        # A gradient is complete, and is revealed, only once every use has sent its share.
        totals, arrived = Counter(edge.source for edge in diagram.edges if edge.uses), Counter[Card]()
        for card in (card for card in reversed(self.computed) if card.node.needs_grad):
            if card.is_penalty:
                sentence = "The penalty sends each of its weights a share, which pulls that weight towards 0."
                yield Step("backward", sentence, self.names[card])
            for edge in (edge for edge in diagram.incoming[card] if edge.source.node.needs_grad):
                if not edge.uses:
                    yield self._into_a_fold(edge)
                    continue
                arrived[edge.source] += 1
                number, total = arrived[edge.source], totals[edge.source]
                if not card.is_penalty or total == 1:
                    yield self._back_along(edge, number, total)
                if number == total > 1:
                    yield self._sum(edge.source)

    def _into_a_fold(self, edge: Edge) -> Step:
        through = f"Back through {equation(self.trace, edge.target)}"
        sentence = f"{through}: a share goes to a tensor that is folded into {edge.source.title}."
        return Step("backward", sentence, self.names[edge.source], "", [self.names[edge.target]], edge.name)

    def _back_along(self, edge: Edge, number: int, total: int) -> Step:
        """The `number`th of `total` shares. One that is alone is the whole gradient."""
        trace, source, target = self.trace, self.names[edge.source], self.names[edge.target]
        derivative = trace.derivative(edge.source.node)
        if total == 1:
            share, result = trace.gradient(edge.source.node), f"{source}-gradient"
            subject, asked = f"{derivative} =", derivative
        else:
            share, result = self.diagram.share(edge), ""
            subject = f"share {number:,} of {total:,} for {derivative} is"
            asked = f"the share of {derivative} that comes back through this step"
            if edge.source.host:  # the weight's own row may be on another example's neuron
                source = target
        working, note = self._working(edge, share)
        sentence = f"Back through {equation(trace, edge.target)}: {subject} {working}."
        question = questions.about_a_share(self.labels, edge, asked, share)
        return Step("backward", sentence, source, result, [target], edge.name, note, question)

    def _working(self, edge: Edge, share: Array) -> tuple[str, str]:
        """How a share is found, and a note on what that is made of."""
        trace, source, target = self.trace, edge.source.node, edge.target.node
        if edge.use is None:
            where = "among the folded steps" if edge.target.title else "in this step"
            uses = f"{counted(len(edge.uses), 'use')} {where}"
            if share is None:
                return f"what comes from {uses}", ""
            if share.size != 1:
                return f"what comes from {uses}: {_describe(share)}", ""
            return f"{figure(share.item())}, from {uses}", ""
        g, local = trace.gradient(target), trace.local_derivative(edge.use)
        if g is None or local is None:
            rule = trace.rule(edge.use, symbol("g"))
            note = f"g stands for {trace.derivative(target)}. {_glossary(rule)}".strip()
            return rule if share is None else rule + _gives(share), note
        slope = f"∂{trace.names[target]}/∂{trace.names[source]} = {trace.rule(edge.use, constant(1))}"
        note = f"That is {trace.derivative(target)} times the local derivative, {slope}."
        return f"{figure(g.item())} × {factor(local)} = {figure(g.item() * local)}", note

    def _sum(self, card: Card) -> Step:
        trace, name, shares = self.trace, self.names[card], self.diagram.shares_of(card)
        g, derivative = trace.gradient(card.node), trace.derivative(card.node)
        uses = len(trace.uses[card.node])
        why = f"{trace.names[card.node]} is used {'twice' if uses == 2 else f'{uses:,} times'}"
        if len(shares) < uses:
            why += ", some of them folded together"
        if any(edge.target.is_penalty for edge in self.diagram.outgoing[card]):
            why += ", counting the penalty"
        total, question = f"{derivative} is {_describe(g)}", None
        if is_scalar(card.node) and len(shares) <= MOST_SHARES and all(x is not None for x in shares):
            total = f"{derivative} = {' + '.join(addends(shares))}{_gives(g)}"
            question = questions.about_a_sum(why, derivative, g, shares)
        sentence = f"{why}, so add its {len(shares):,} shares: {total}."
        return Step("backward", sentence, name, f"{name}-gradient", question=question)

    def _sizes(self) -> Step:
        (first, at_first), *_, (last, at_last) = self.labels.layer_sizes.items()
        change = f"from {figure(at_last, 2)} for {last} to {figure(at_first, 2)} for {first}"
        return Step("end", f"On the way back, the gradient's mean size went {change}.", "sizes", "sizes")


def _glossary(formula: str) -> str:
    return " ".join(meanings_in([formula]))


def _gives(array: Array, exactly: bool = True) -> str:
    """The end of a sentence that has just given a formula."""
    is_number = array is not None and array.size == 1
    return f" = {_describe(array)}" if exactly and is_number else f", which gives {_describe(array)}"


def _describe(array: Array) -> str:
    if array is None:
        return "an array that backward() has freed"
    if array.size == 1:
        return figure(array.item())
    spread = re.sub(r"^(\S+) … ", r"from \1 to ", summary(array))
    return f"an array of shape {array.shape}, {spread or 'which is empty'}"
