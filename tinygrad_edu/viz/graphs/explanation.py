"""The chain rule, written out with one graph's own numbers and checked by a real nudge."""

import html
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from tinygrad_edu.autograd.backward import backpropagate
from tinygrad_edu.autograd.graph import Node, between
from tinygrad_edu.autograd.ops.shapes import astype
from tinygrad_edu.compiler.from_graph import from_graph
from tinygrad_edu.compiler.terms import constant
from tinygrad_edu.support.arrays import Array
from tinygrad_edu.support.devices import on_host
from tinygrad_edu.support.printing import for_printing
from tinygrad_edu.viz import style
from tinygrad_edu.viz.graphs.merging import Use
from tinygrad_edu.viz.graphs.notation import factor, figure, symbol
from tinygrad_edu.viz.graphs.trace import Trace, is_scalar

NUDGE = 0.001
MOST_TERMS = 8  # of one sum


class Derivative(NamedTuple):
    of: str
    by: str

    def __str__(self) -> str:
        return f"∂{self.of}/∂{self.by}"


Line: TypeAlias = Sequence[str | Derivative]


@dataclass(repr=False)
class Explanation:
    """What `tg.explain` gives: text in a terminal, and typeset in a notebook.

    For a tensor, `gradient` is the chain rule's result and `measured` is how far the output moved
    when the graph was run again after the nudge. Either is None if it needs an array that was freed.
    """

    lines: list[Line]
    gradient: Array = None
    measured: float | None = None

    @for_printing
    def __repr__(self) -> str:
        return "\n".join("".join(map(str, line)) for line in self.lines)

    def _repr_html_(self) -> str:
        def typeset(part: str | Derivative) -> str:
            if isinstance(part, str):
                return html.escape(part)
            return (
                f'<span style="display: inline-block; vertical-align: middle; text-align: center; '
                f'line-height: 1.2; color: {style.GRADIENT}">∂<i>{html.escape(part.of)}</i>'
                '<span style="display: block; border-top: '
                f'1px solid">∂<i>{html.escape(part.by)}</i></span></span>'
            )

        rows = "".join(
            f'<div style="margin: 0.4em 0">{"".join(map(typeset, line)) or " "}</div>' for line in self.lines
        )
        # The classes keep a notebook from reading a $ in a name as the start of LaTeX.
        look = 'class="tex2jax_ignore mathjax_ignore" style="font: 1.15em serif; white-space: pre-wrap"'
        return f"<div {look}>{rows}</div>"


class ChainRule:
    """The derivative of a trace's result with respect to one of its nodes."""

    def __init__(self, trace: Trace, wrt: Node) -> None:
        self.trace, self.wrt, self.path = trace, wrt, between([wrt], trace.root)
        on_path = set(self.path)
        self.uses = {node: [use for use in trace.uses[node] if use.user in on_path] for node in self.path}
        self.inputs = {node: trace.inputs(node) for node in self.path[1:]}
        self.is_whole = all(x is not None and node.value is not None for node, x in self.inputs.items())
        # What a backward() with a seed of its own has left are not the result's derivatives.
        self.gradients: dict[Node, Array] = {
            node: None if trace.was_seeded else trace.gradient(node) for node in self.path
        }
        if self.is_whole:
            seed = np.ones_like(trace.root.value if trace.root.op else trace.value(wrt))
            with np.errstate(all="ignore"):
                walk = backpropagate(self.path, seed, lambda node: (node.value, self.inputs.get(node) or ()))
                self.gradients = {node: on_host(g) for node, g in walk}

    def derivative(self, node: Node) -> Derivative:
        return Derivative(self.trace.names[self.trace.root], self.trace.names[node])

    def explanation(self, most_steps: int) -> Explanation:
        trace, path = self.trace, self.path
        lines: list[Line] = [["Forward"]]
        lines += _abridged(self._with_operands(), most_steps, self._forward)
        lines += [[], ["Backward"], ["  ", self.derivative(trace.root), " = 1"]]
        lines += _abridged(path[-2::-1], most_steps, self._backward)
        if product := self.product():
            lines += [[], ["Multiplied along the path: ", *product]]
        meaning, measured = self.nudge()
        return Explanation([*lines, [], [meaning]], self.gradients[self.wrt], measured)

    def _with_operands(self) -> list[Node]:
        """The path, and the other values that its formulas name."""
        named = {parent for node in self.path[1:] for parent in node.parents if parent}
        return sorted(named | set(self.path), key=lambda node: node.time)

    def _forward(self, node: Node) -> Iterator[Line]:
        trace, value = self.trace, self.trace.value(node)
        parts = [trace.names[node]] + ([trace.formula(node)] if node.op else [])
        if is_scalar(node) and value is not None:
            arithmetic = trace.arithmetic(node) if node.op else None
            yield ["  " + " = ".join([*parts, *filter(None, [arithmetic]), figure(value.item())])]
        else:
            yield [f"  {' = '.join(parts)}    shape {node.shape}"]

    def _backward(self, node: Node) -> Iterator[Line]:
        uses, g = self.uses[node], self.gradients[node]
        result = f" = {figure(g.item())}" if g is not None and is_scalar(node) else f"    shape {node.shape}"
        terms = [self._term(use) for use in uses[:MOST_TERMS]]
        if len(uses) == 1:
            (formula, numbers, note), *_ = terms
            result = "" if result == f" = {formula[0]}" else result
            yield [
                "  ",
                self.derivative(node),
                " = ",
                *formula,
                f" = {numbers}" if numbers else "",
                result,
                *note,
            ]
            return
        yield [
            "  ",
            self.derivative(node),
            f" is a sum, as {self.trace.names[node]} is used {len(uses):,} times:",
        ]
        for i, (formula, numbers, note) in enumerate(terms):
            yield ["    + " if i else "      ", *formula, f" = {numbers}" if numbers else "", *note]
        if len(uses) > MOST_TERMS:
            yield [f"    + {len(uses) - MOST_TERMS:,} more terms"]
        yield [f"   {result}"]

    def _term(self, use: Use) -> tuple[Line, str, Line]:
        """One use's share of a gradient: as a formula, in numbers, and where that comes from."""
        trace, g, local = self.trace, self.gradients[use.user], self.trace.local_derivative(use)
        parent = use.user.parents[use.position]
        assert parent
        if local is None or g is None:
            rule = trace.rule(use, symbol("g"))
            return [rule], "", ["    where g = ", self.derivative(use.user), f", shape {use.user.shape}"]
        step = Derivative(trace.names[use.user], trace.names[parent])
        if use.user is trace.root:  # ∂J/∂J is 1, and writing it would make the line look circular
            return [trace.rule(use, constant(1))], "" if len(self.uses[parent]) == 1 else figure(local), []
        note: Line = ["    as ", step, f" = {trace.rule(use, constant(1))}"]
        return [self.derivative(use.user), " × ", step], f"{figure(g.item())} × {factor(local)}", note

    def product(self) -> Line | None:
        """For a single short path of numbers, all of its local derivatives in a row."""
        behind, g = self.path[-2::-1], self.gradients[self.wrt]
        if not 1 < len(behind) <= 12 or g is None or any(len(self.uses[node]) > 1 for node in behind):
            return None
        factors = [self.trace.local_derivative(self.uses[node][0]) for node in behind]
        if None in factors:
            return None
        return [self.derivative(self.wrt), f" = {' × '.join(map(factor, factors))} = {figure(g.item())}"]

    def nudge(self) -> tuple[str, float | None]:
        """Raise the input a little, run the graph again, and compare with what the gradient predicts."""
        g, names = self.gradients[self.wrt], self.trace.names
        start = (
            self.trace.input(self.uses[self.wrt][0]) if self.uses[self.wrt] else self.trace.value(self.wrt)
        )
        if not self.is_whole or not g.size:
            return (
                "To check this with a nudge, the graph must run again, "
                "but backward() has freed arrays that it "
                "needs, or they have changed since. Explain before updating, "
                "after backward(retain_graph=True)."
            ), None
        place = np.unravel_index(np.abs(g).argmax(), g.shape)  # the element that matters most
        nudged = start.astype(np.float64)
        nudged[place] += NUDGE
        with np.errstate(all="ignore"):
            before = self._run_from(start.astype(np.float64))
            measured = self._run_from(nudged) - before
        result, expected = names[self.trace.root], float(g[place]) * NUDGE
        if not np.isfinite(before):
            return f"{result} is not a finite number here, so it has no slope to follow.", measured
        what = names[self.wrt] + (str([int(i) for i in place]) if g.size > 1 else "")
        effect = (
            f"{'falls' if expected < 0 else 'rises'} by about {figure(abs(expected))}"
            if expected
            else "hardly moves"
        )
        effect = effect if np.isfinite(expected) else "has no finite slope to follow"
        if not np.isfinite(measured):
            return (
                f"Raise {what} by {NUDGE} and {result} is no longer a finite number, so a nudge cannot check "
                "the gradient here."
            ), measured
        sentence = f"Raise {what} by {NUDGE} and {result} {effect} (measured: {figure(measured)})."
        if not abs(measured - expected) <= 0.1 * abs(expected) + 10 * NUDGE**2:
            sentence += " They disagree: there is a corner or a sharp bend here, or a rule is wrong."
        return sentence, measured

    def _run_from(self, start: Array) -> float:
        """The result for another value of the input, in float64 so that rounding does not drown the nudge."""
        program, values, settings = from_graph(self.path[1:], self.trace.root)
        arrays = dict(settings)
        for node, recorded in self.inputs.items():
            arrays |= {
                values[parent]: x for parent, x in zip(node.parents, recorded or (), strict=True) if parent
            }
        arrays[values[self.wrt]] = start
        for step in program.steps:
            step.options |= {"dtype": "float64"} if step.op is astype else {}
        given = (arrays[value] for value in program.inputs)
        (result,) = program.run(*(x.astype(np.float64) if x.dtype.kind == "f" else x for x in given))
        return float(np.sum(result))


def _abridged(
    nodes: Sequence[Node], most: int, lines_for: Callable[[Node], Iterator[Line]]
) -> Iterator[Line]:
    hidden = range(most // 2, len(nodes) - (most + 1) // 2)
    for i, node in enumerate(nodes):
        if i not in hidden:
            yield from lines_for(node)
        elif i == hidden.start:
            yield [f"  … {len(hidden):,} more steps; to see them, pass max_steps={len(nodes)} …"]
