"""Going through a graph forward and then backward. Each step has one sentence, and reveals one result."""

from collections import Counter
from collections.abc import Iterator

from tinygrad_edu.compiler.terms import constant
from tinygrad_edu.support.arrays import Array, all_finite
from tinygrad_edu.viz.graphs.cards import CardLabels
from tinygrad_edu.viz.graphs.diagram import Edge
from tinygrad_edu.viz.graphs.folding import Card
from tinygrad_edu.viz.graphs.glossary import meanings_in
from tinygrad_edu.viz.graphs.notation import factor, figure, symbol
from tinygrad_edu.viz.graphs.panels import summary
from tinygrad_edu.viz.graphs.trace import is_scalar
from tinygrad_edu.viz.graphs.wording import addends, contents, counted, equation
from tinygrad_edu.viz.script import Question, Step

MOST_SHARES = 8  # that a sentence lists


class Narrator:
    def __init__(self, labels: CardLabels) -> None:
        self.labels, self.diagram, self.trace = labels, labels.diagram, labels.trace
        self.names = self.diagram.names
        self.computed = [card for card in self.diagram.cards if card.node.op]

    def steps(self, title: str, moral: str) -> list[Step]:
        """`moral` is what the picture's heading concludes, which must wait until the end."""
        forward = list(map(self._forward, self.computed))
        inputs = [*forward[0].near, forward[0].card] if forward else list(self.names.values())
        steps = [
            Step("start", f"{title}. Only the inputs are known so far.", inputs[0], near=inputs[1:]),
            *forward,
        ]
        if self.trace.has_gradients:
            steps += self._backward()
        if self.labels.scale and (sizes := self.labels.layer_sizes):
            (first, small), *_, (last, large) = sizes.items()
            ends = f"from {figure(large, 2)} for {last} to {figure(small, 2)} for {first}"
            steps.append(
                Step("end", f"On the way back, the gradient's mean size went {ends}.", "sizes", ["sizes"])
            )
        return [*steps, Step("end", moral, steps[-1].card)] if moral else steps

    def _forward(self, card: Card) -> Step:
        trace, node, name = self.trace, card.node, self.names[card]
        what, value = equation(trace, card), trace.value(node)
        arithmetic = trace.arithmetic(node) if is_scalar(node) and not card.title else None
        if arithmetic:
            sentence = f"Compute {what} = {arithmetic} = {_describe(value)}."
        else:
            hidden = f" ({contents(card)})" if card.title and not card.is_penalty else ""
            sentence = f"Compute {what}{hidden}, which gives {_describe(value)}."
        inputs = [
            self.names[edge.source] for edge in self.diagram.incoming[card] if self.diagram.is_drawn(edge)
        ]
        question = self._question(f"{what}. What is", trace.names[node], value, card)
        return Step("forward", sentence, name, [f"{name}-value"], inputs, "", _glossary(what), question)

    def _backward(self) -> Iterator[Step]:
        trace, diagram, last = self.trace, self.diagram, self.names[self.diagram.card_of[self.trace.root]]
        start = f"{trace.derivative(trace.root)} = {_describe(trace.gradient(trace.root))}"
        start += ", which was given to backward()" * trace.was_seeded
        yield Step("backward", f"Now go back, starting from {start}.", last, [f"{last}-gradient"])

        # A gradient is complete, and is revealed, only once every use has sent its share.
        totals = Counter(edge.source for edge in diagram.edges if edge.uses)
        arrived = Counter[Card]()
        for card in (card for card in reversed(self.computed) if card.node.needs_grad):
            edges = [edge for edge in diagram.incoming[card] if edge.source.node.needs_grad]
            if card.is_penalty:
                sentence = (
                    "The penalty sends each of its weights a share of the gradient, which pulls it to 0."
                )
                yield Step("backward", sentence, self.names[card])
            for edge in edges:
                arrived[edge.source] += bool(edge.uses)
                number, total = arrived[edge.source], totals[edge.source]
                if not card.is_penalty or total == 1:
                    yield self._back_along(edge, number, total)
                if edge.uses and number == total > 1:
                    yield self._total(edge.source)

    def _back_along(self, edge: Edge, number: int, total: int) -> Step:
        """The `number`th of `total` shares. One that is alone is the whole gradient."""
        trace, source, target = self.trace, self.names[edge.source], self.names[edge.target]
        through, derivative = (
            f"Back through {equation(trace, edge.target)}",
            trace.derivative(edge.source.node),
        )
        reveals, is_whole = [f"{edge.name}-label", f"{edge.name}-back"], total == 1
        if not edge.uses:
            sentence = f"{through}: a share goes to a tensor that is folded into {edge.source.title}."
            return Step("backward", sentence, source, reveals, [target], edge.name)

        share = trace.gradient(edge.source.node) if is_whole else self.diagram.share(edge)
        working, note = self._working(edge, share)
        if is_whole:
            sentence, asked = f"{through}: {derivative} = {working}.", derivative
            reveals.insert(0, f"{source}-gradient")
        else:
            sentence = f"{through}: share {number:,} of {total:,} for {derivative} is {working}."
            asked = f"the share of {derivative} that comes back along this arrow"
        question = self._question(f"{through}. What is", asked, share, edge.target)
        return Step("backward", sentence, source, reveals, [target], edge.name, note, question)

    def _working(self, edge: Edge, share: Array) -> tuple[str, str]:
        """How a share is found, and a note on what that is made of."""
        trace, target, is_number = self.trace, edge.target.node, share is not None and share.size == 1
        if edge.use is None:
            uses = f"{counted(len(edge.uses), 'use')} among the folded steps"
            return f"{figure(share.item())}, from {uses}" if is_number else f"what comes from {uses}", ""
        g, local = trace.gradient(target), trace.local_derivative(edge.use)
        if g is None or local is None:
            rule = trace.rule(edge.use, symbol("g"))
            result = (
                ""
                if share is None
                else f" = {_describe(share)}"
                if is_number
                else f", which gives {_describe(share)}"
            )
            return rule + result, f"g stands for {trace.derivative(target)}. {_glossary(rule)}".strip()
        step = (
            f"∂{trace.names[target]}/∂{trace.names[edge.source.node]} = {trace.rule(edge.use, constant(1))}"
        )
        note = f"That is {trace.derivative(target)} times the local derivative, {step}."
        return f"{figure(g.item())} × {factor(local)} = {figure(g.item() * local)}", note

    def _total(self, card: Card) -> Step:
        trace, name, shares = self.trace, self.names[card], self.diagram.shares_of(card)
        g, derivative = trace.gradient(card.node), trace.derivative(card.node)
        is_listed = is_scalar(card.node) and len(shares) <= MOST_SHARES and all(x is not None for x in shares)
        uses = len(trace.uses[card.node])
        why = f"{trace.names[card.node]} is used {'twice' if uses == 2 else f'{uses:,} times'}"
        why += ", counting the penalty" * any(edge.target.is_penalty for edge in self.diagram.outgoing[card])
        written = " + ".join(addends(shares)) if is_listed else ""
        result = (
            f"= {written} = {_describe(g)}"
            if is_listed
            else f"{'=' if is_scalar(card.node) else 'is'} {_describe(g)}"
        )
        sentence = f"{why}, so add its {len(shares):,} shares: {derivative} {result}."
        prompt = f"{why}, and its shares are {written.replace(' + ', ', ')}. What is {derivative}?"
        question = Question(prompt, g.item()) if is_listed and g is not None and all_finite(g) else None
        return Step("backward", sentence, name, [f"{name}-gradient"], question=question)

    def _question(self, start: str, what: str, answer: Array, step: Card) -> Question | None:
        """A question is fair only if every number that it needs is printed. Of an array, it asks for one."""
        needed = [step.node, *filter(None, step.node.parents)]
        if step.title or answer is None or not answer.size or not all_finite(answer):
            return None
        if any(not self.diagram.card_showing(node) or node in self.labels.blocks for node in needed):
            return None
        place = "" if answer.size == 1 else f"element {[0] * answer.ndim} of "
        return Question(f"{start} {place}{what}?", float(answer.flat[0]))


def _glossary(formula: str) -> str:
    return " ".join(meanings_in([formula]))


def _describe(array: Array) -> str:
    if array is None:
        return "an array that backward() has freed"
    return figure(array.item()) if array.size == 1 else f"an array of shape {array.shape}, {summary(array)}"
