"""What the words mean that a formula or a rule may use, and that are not NumPy's."""

import re
from collections.abc import Iterable

MEANINGS = {
    "conv": "slides each filter over the input. At each stop it multiplies filter by window, and adds up",
    "max_pool": "keeps the largest number in each window",
    "avg_pool": "keeps the mean of each window",
    "unfold": "cuts out every window that a filter saw, and lays each out as one row of a matrix",
    "fold": "puts each row back where its window came from, and adds where windows overlap",
    "rows": "merges all the axes but the last, which leaves a matrix",
    "to_the_largest": "sends each window's gradient to the number that was largest there. The others get 0",
    "from_the_largest": "reads each window at the place that held the largest number",
    "spread_evenly": "shares each window's gradient equally among the numbers in it",
    "one_hot": "turns each label into a row of zeros, with a 1 at that label's class",
    "batch_mean": "is the mean of each feature, over the examples of the batch",
    "batch_std": "is the standard deviation of each feature, over the examples of the batch",
    "unbroadcast": "adds up along the axes that broadcasting stretched, to get back the input's shape",
    "put_back": "puts each gradient in the place that its value was taken from. Every other place gets 0",
    "sum_of_pieces": "puts each piece in its place in an array of zeros, and adds where they overlap",
    "sum_of_tiles": "adds up the gradients of all the copies",
    "unpad": "cuts the padding off again",
    "resample": "makes each new pixel as a blend of the four old pixels nearest to where it came from",
    "to_the_neighbours": "shares each new pixel's gradient among the old pixels that were blended to make it",
    "product_of_the_others": "gives each number the product of all the rest",
    "normal_cdf": "is the area under the bell curve to the left of a number",
    "normal_density": "is the height of the bell curve",
    "cofactors": "says how fast the determinant changes with each number of the matrix",
    "through_cholesky": "takes the gradient of the triangular factor back to the matrix that was factored",
}


def meanings_in(formulas: Iterable[str]) -> list[str]:
    """A sentence for each such word, in the order in which they come."""
    called = dict.fromkeys(word for formula in formulas for word in re.findall(r"(\w+)\(", formula))
    return [f"{word}() {MEANINGS[word]}." for word in called if word in MEANINGS]
