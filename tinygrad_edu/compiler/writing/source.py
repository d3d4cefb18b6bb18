"""Writing a program, with its gradients, as the function `forward_and_backward`.

Each named value gets a line. An unnamed one that is used once is written inside the line that uses it,
which is how a product and a bias become `z1 = X @ W1 + b1`.
"""

import ast
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tinygrad_edu.autograd.ops.patches import Window
from tinygrad_edu.compiler.numpy_calls import Draw
from tinygrad_edu.compiler.program import CompileError, Program, Size, Step, Value
from tinygrad_edu.compiler.terms import Term
from tinygrad_edu.compiler.writing import helpers
from tinygrad_edu.compiler.writing.expressions import Expression, as_source, expression_of, literal, written
from tinygrad_edu.compiler.writing.identifiers import Identifiers, is_identifier, one_line

WIDTH = 100  # of a line that we wrap
LONGEST_INSIDE = 90  # characters of a value that is written inside another's line
SHAPES_COLUMN = 48  # as far as a line is padded, to bring the shapes into line
# No text of the user's may go in here: on its first two lines, a comment can set a file's encoding.
TITLE = '"""The forward and backward pass, written out in plain NumPy."""\n'
UNBROKEN = "\N{NO-BREAK SPACE}"
MOST_CONSTANTS = 1_000_000  # numbers written into one program


class Writer:
    """The program's first output is its value, and the others are gradients of its inputs."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.expressions, self.mentions = _needed_expressions(program)
        self.functions = list(
            dict.fromkeys(name for each in self.expressions.values() for name in each.functions)
        )
        self.has_batch = any(isinstance(each, Size) for each in self.mentions)
        reserved = ["np", *self.functions]
        self.identifiers = Identifiers([*reserved, "m", "len"] if self.has_batch else reserved)
        self.names: dict[Any, str] = {}
        for value in sorted(program.inputs, key=lambda value: not is_identifier(value.name or "")):
            self.names[value] = self.identifiers.claim(value.name or "x")
        self.terms: dict[Any, Term] = {value: ast.Name(name) for value, name in self.names.items()}
        self.gradient_names: dict[Any, str] = {}
        self.constants: list[str] = []

    def source(self, notes: Sequence[str] = (), heading: Callable[[Step], str] = lambda step: "") -> str:
        """`notes` become comments at the top of the function, and `heading` one wherever it changes."""
        imports, definitions = helpers.definitions(self._helper_names())
        if imports:
            imports.append("")
        blocks = ["\n".join([TITLE, *imports, "import numpy as np"]), self._function(notes, heading)]
        if definitions:
            blocks += ["# ---- Helpers ----", *definitions]
        if self.constants:
            blocks.append("\n".join(["# ---- Constants ----\n", *self.constants]))
        return "\n\n\n".join(blocks) + "\n"

    def _helper_names(self) -> list[str]:
        names = [name for name in self.functions if name in helpers.HELPERS]
        return [*names, "Window"] if any(isinstance(each, Window) for each in self.mentions) else names

    def _function(self, notes: Sequence[str], heading: Callable[[Step], str]) -> str:
        parameters = [self.names[each] for each in self.program.inputs]
        body = [line for note in notes for line in _wrapped(one_line(note), "# ", "# ")]
        if self.has_batch:
            body.append(f"m = len({parameters[0]})")
        if "rng" in self.functions:
            parameters.append("rng=np.random.default_rng()")
        for is_backward, phase in (False, "Forward"), (True, "Backward"):
            steps = [step for step in self.expressions if step.is_backward == is_backward]
            body += ["", f"# ---- {phase} ----", *self._lines(steps, heading)]

        value, *gradients = self.program.outputs
        pairs = (f'"{self.names[g.gradient_of]}":{UNBROKEN}{self._name(g)}' for g in gradients)
        body += ["", *_wrapped(f"return {self._name(value)}, {{{', '.join(pairs)}}}", "", "    ")]
        header = _wrapped(f"def forward_and_backward({', '.join(parameters)}):", "", " " * 8)
        return "\n".join([*header, textwrap.indent("\n".join(body), "    ")])

    def _lines(self, steps: Sequence[Step], heading: Callable[[Step], str]) -> list[str]:
        statements = [(step, statement) for step in steps if (statement := self._statement(step))]
        width = max((len(each) for _, each in statements if len(each) <= SHAPES_COLUMN), default=0)
        lines, current = [], ""
        for step, statement in statements:
            if heading(step) != current and (current := heading(step)):
                lines.append(f"# {one_line(current)}")
            lines.append(f"{statement:{width}}  # {shape_text(step.result)}")
        return lines

    def _statement(self, step: Step) -> str | None:
        """None for a value that needs no line of its own."""
        value, term = step.result, written(self.expressions[step], self._term)
        source, is_draw = as_source(term), isinstance(step.op, Draw)  # draws must keep their order
        if value.gradient_of in self.names:
            if value.gradient_of not in self.gradient_names:
                self.gradient_names[value.gradient_of] = self.identifiers.claim(
                    f"d{self.names[value.gradient_of]}"
                )
            self.names[value] = self.gradient_names[value.gradient_of]
        elif value.name:
            self.names[value] = self.identifiers.claim(value.name)
        elif value not in self.program.outputs and (
            isinstance(term, ast.Name)
            or (self.mentions[value] == 1 and len(source) <= LONGEST_INSIDE and not is_draw)
        ):
            self.terms[value] = term
            return None
        else:
            self.names[value] = self.identifiers.numbered("random" if is_draw else "t")
        self.terms[value] = ast.Name(self.names[value])
        return f"{self.names[value]} = {source}"

    def _name(self, value: Value) -> str:
        return as_source(self._term(value))

    def _term(self, value: Value | Window) -> Term:
        if value not in self.terms:  # it is a constant, met for the first time
            if isinstance(value, Window):
                name, source = self.identifiers.numbered("window"), repr(value)
            else:
                array = self.program.constants[value]
                numbers = as_source(literal(_as_list(array), self._term))
                shape = f".reshape({array.shape})" * (0 in array.shape)
                name, source = self.identifiers.numbered("c"), f'np.array({numbers}, "{array.dtype}"){shape}'
            line = f"{name} = {source}"
            self.constants += [line] if isinstance(value, Window) else _wrapped(line, "", "    ")
            self.terms[value] = ast.Name(name)
        return self.terms[value]


def _needed_expressions(program: Program) -> tuple[dict[Step, Expression], Mapping[Any, int]]:
    """Going backwards, so that a step which no later text mentions is left out."""
    expressions, mentions = {}, Counter[Any](program.outputs)
    for step in reversed(program.steps):
        if step.result in mentions or isinstance(step.op, Draw):
            expressions[step] = expression_of(step)
            mentions.update(
                each for each in expressions[step].mentions() if isinstance(each, Value | Size | Window)
            )
    if (
        count := sum(array.size for value, array in program.constants.items() if value in mentions)
    ) > MOST_CONSTANTS:
        raise CompileError(
            f"its fixed arrays hold {count:,} numbers, over the limit of {MOST_CONSTANTS:,}. "
            "Make them weights, with add_weight(shape, trainable=False), and they become arguments"
        )
    return dict(reversed(expressions.items())), mentions


def _as_list(array: Any) -> Any:
    """With no more digits than the dtype holds."""
    return array.astype(str).astype(float).tolist() if array.dtype == np.float32 else array.tolist()


def shape_text(value: Value) -> str:
    return repr(value.shape).replace("None", "?") if value.shape else "scalar"


def _wrapped(text: str, first_indent: str, indent: str) -> list[str]:
    lines = textwrap.wrap(
        text,
        WIDTH,
        initial_indent=first_indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(UNBROKEN, " ") for line in lines]
