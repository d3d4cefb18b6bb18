"""Checks of cutting out patches, of its rule, and of convolution against a sliding filter."""

import numpy as np
from numpy.random import Generator

from tinygrad_edu.exercises.checks.case import Case, likely
from tinygrad_edu.exercises.checks.compare import Function, compare, numbers
from tinygrad_edu.exercises.checks.nodes import compare_on_nodes, piece
from tinygrad_edu.exercises.checks.rules import compare_rule, rule_case
from tinygrad_edu.support.arrays import Array


def true_patches(images: Array, size: int) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(images, (size, size), axis=(1, 2))
    return windows.reshape(*windows.shape[:3], size * size)


OVERLAPPING = [((1, 2, 3), 2), ((1, 3, 3), 2), ((2, 4, 5), 3)]
APART = [((1, 2, 2), 2), ((1, 2, 3), 1), ((2, 3, 3), 3)]


def check_patches_forward(forward: Function, rng: Generator) -> None:
    cases = [Case({"images": numbers(rng, *shape), "size": size}) for shape, size in APART[:2] + OVERLAPPING]
    compare(forward, cases, true_patches)


def check_patches_rule(rule: Function, rng: Generator) -> None:
    overlaps = likely(
        "overlaps are overwritten. This is the first input whose patches share pixels, and a shared pixel "
        "must get the sum of its gradients. Use += in place of =."
    )
    cases = [
        rule_case(rng, true_patches, {"images": numbers(rng, *shape)}, note, size=size)
        for pairs, note in [(APART, ""), (OVERLAPPING, overlaps)]
        for shape, size in pairs
    ]
    compare_rule(rule, true_patches, cases)


def check_convolve(convolve: Function, rng: Generator) -> None:
    def slide(images: Array, filters: Array) -> Array:
        size, (m, height, width) = len(filters), images.shape
        result = np.zeros((m, height - size + 1, width - size + 1, filters.shape[2]))
        for example, i, j, k in np.ndindex(result.shape):
            result[example, i, j, k] = np.sum(images[example, i : i + size, j : j + size] * filters[:, :, k])
        return result

    shapes = [((1, 2, 2), (2, 2, 1)), ((1, 2, 3), (2, 2, 2)), ((2, 4, 5), (3, 3, 2))]
    inputs = [{"images": numbers(rng, *a), "filters": numbers(rng, *b)} for a, b in shapes]
    compare_on_nodes(convolve, piece(convolve, "e03_node", "Node"), inputs, slide, {})
