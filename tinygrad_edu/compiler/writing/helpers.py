"""The functions that a written program needs and NumPy lacks, such as `relu`.

They are copied from the library's own source, so what you read there is what the engine computes.
"""

import ast
import copy
import functools
import inspect
from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple

from tinygrad_edu.autograd.op import Op
from tinygrad_edu.autograd.ops import (
    activations,
    bell_curve,
    convolution,
    cross_entropy,
    linalg,
    normalization,
    patches,
    pooling,
    reductions,
    resampling,
    shapes,
    square_matrices,
)
from tinygrad_edu.compiler.writing import extra_helpers

HELPERS: dict[str, Any] = {
    helper.name if isinstance(helper, Op) else helper.__name__: helper
    for helper in (
        *(activations.relu, activations.leaky_relu, activations.sigmoid, activations.softplus),
        *(activations.elu, activations.gelu, bell_curve.normal_cdf, bell_curve.normal_density),
        *(square_matrices.cofactors, square_matrices.through_cholesky),
        *(square_matrices.sign_of_det, square_matrices.log_abs_det),
        *(activations.softmax, activations.log_softmax, cross_entropy.one_hot),
        *(cross_entropy.softmax_cross_entropy, cross_entropy.soft_cross_entropy),
        *(cross_entropy.sigmoid_cross_entropy, normalization.batch_mean, normalization.batch_std),
        *(convolution.conv, patches.unfold, patches.fold, patches.Window, linalg.rows),
        *(pooling.max_pool, pooling.to_the_largest, pooling.from_the_largest),
        *(pooling.avg_pool, pooling.spread_evenly, resampling.resample),
        *(reductions.norm, reductions.logsumexp, reductions.product_of_the_others),
        *(shapes.unpad, shapes.sum_of_tiles, extra_helpers.unbroadcast, extra_helpers.put_back),
        *(extra_helpers.sum_of_pieces, extra_helpers.to_the_neighbours),
    )
}


class Definitions(NamedTuple):
    imports: list[str]
    sources: list[str]


def definitions(names: Iterable[str]) -> Definitions:
    """These helpers, and all that they use in turn."""
    imports, sources, needed = set(), [], [HELPERS[name] for name in names]
    for helper in needed:  # the list grows as we go
        source, uses = _source(helper.forward if isinstance(helper, Op) else helper)
        sources.append(source)
        for name, used in uses.items():
            if isinstance(used, ModuleType):
                imports |= set() if name == "np" else {f"import {name}"}
            elif not isinstance(used, Op) and not used.__module__.startswith("tinygrad_edu."):
                imports.add(f"from {used.__module__} import {name}")
            elif used not in needed:
                needed.append(used)
    return Definitions(sorted(imports, key=lambda line: (line.startswith("from"), line)), sources)


@functools.cache
def _source(helper: Any) -> tuple[str, dict[str, Any]]:
    """The definition without its type annotations, and without the decorator that made it an op."""
    lines = inspect.getsource(helper).splitlines()
    (tree,) = ast.parse("\n".join(lines)).body
    assert isinstance(tree, ast.FunctionDef | ast.ClassDef)
    first_line = tree.lineno if isinstance(tree, ast.FunctionDef) else 1
    for function in reversed([each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef)]):
        assert function.returns
        arguments = copy.deepcopy(function.args)
        for argument in (*arguments.args, *arguments.kwonlyargs):
            argument.annotation = None
        header = f"{' ' * function.col_offset}def {function.name}({ast.unparse(arguments)}):"
        lines[function.lineno - 1 : function.returns.end_lineno] = [header]
    source = "\n".join(lines[first_line - 1 :])

    parts, module = list(ast.walk(ast.parse(source))), vars(inspect.getmodule(helper))
    own = {part.arg for part in parts if isinstance(part, ast.arg)}
    own |= {part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}
    read = [part.id for part in parts if isinstance(part, ast.Name) and part.id not in own]
    return source, {name: module[name] for name in read if name in module}
