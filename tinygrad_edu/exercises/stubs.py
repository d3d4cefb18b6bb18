"""An exercise's file: its text, followed by its solution, whole or with the blanks cut out."""

import ast
import re
from collections.abc import Iterator

from tinygrad_edu.exercises.catalogue import SOLUTIONS, Exercise

BLANK = "raise NotImplementedError  # replace this line with your code"


def solution_of(exercise: Exercise) -> str:
    """A whole file that passes."""
    _, _, code = (SOLUTIONS / exercise.file).read_text("utf-8").partition("\n")  # without its own docstring
    return f'"""{exercise.title}\n\n{exercise.text}"""\n{code}'


def stub_of(exercise: Exercise) -> str:
    """The file that a learner starts from. It is cut from the solution, so the two cannot drift apart."""
    source = solution_of(exercise)
    lines = source.splitlines()
    for name, function in reversed(list(_functions(ast.parse(source).body))):
        if name in exercise.write:
            first = function.body[0]
            start = first.end_lineno if ast.get_docstring(function) else first.lineno - 1
            lines[start : function.end_lineno] = [" " * first.col_offset + BLANK]
    return "\n".join(lines) + "\n"


def given_names(exercise: Exercise) -> list[str]:
    """The functions and classes that the file defines, on which later files rely."""
    statements = ast.parse(solution_of(exercise)).body
    return [each.name for each in statements if isinstance(each, ast.FunctionDef | ast.ClassDef)]


def given_rules(exercise: Exercise) -> dict[str, str]:
    """The name of each op that the file enters in RULES, and the name of its rule."""
    entry = r"([\w.]+)(?:\] =|:) (\w+_rule),?$"  # RULES[op] = op_rule, or a dictionary's op: op_rule
    return dict(re.findall(entry, solution_of(exercise), re.MULTILINE))


def _functions(statements: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for statement in statements:
        if isinstance(statement, ast.FunctionDef):
            yield prefix + statement.name, statement
        elif isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, f"{statement.name}.")
