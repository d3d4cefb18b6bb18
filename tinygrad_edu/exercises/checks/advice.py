"""What the errors that beginners meet most often really mean."""

import re

ADVICE = {  # a pattern in the error's name and words, and what to say about it
    "^SystemExit": (
        "Something calls exit(), which ends the program. A function hands back its answer with return."
    ),
    "^EOFError": "Nobody is there to answer input(). A function gets all that it needs from its arguments.",
    r"^\w*MemoryError": "It ran out of memory. Look for a loop that never ends, or for an enormous array.",
    "'ellipsis'|single ellipsis": (
        "There is still a ... in the code. Each one stands for something that you are to write."
    ),
    "^(Type|Attribute)Error.*'Node'": (
        "A node is not an array. Its array is node.value, which is what ops, rules and NumPy's functions "
        "need, and its shape is node.value.shape. On nodes themselves, use only the operators + - * / and "
        "**, and your own functions that call record."
    ),
    "truth value of an array": (
        "Python's if, and, or and max need a single True or False, and here there is one for each element. "
        "any() and all() are seldom the cure. To choose element by element, use np.where or np.maximum. To "
        "combine two conditions, use & with brackets round each: (a == 1) & (b == 1)."
    ),
    r"bitwise_xor|for \^": "In Python, ^ is not a power. Write x ** 2.",
    "arrays can be converted to Python scalars": (
        "float() and the functions of math take one number. For arrays, use NumPy's, such as np.exp."
    ),
    "slice indices must be integers|'float' object cannot be interpreted": (
        "A position or a size must be a whole number, and 3.0 is not one. Divide with //, or use int()."
    ),
    "arrays used as indices must be of integer": (
        "An array of floats cannot pick elements, and np.array makes floats of an empty list. Keep the row "
        "numbers in a plain list, or write np.array(rows, dtype=int)."
    ),
    r"missing \d+ required positional": (
        "If you have the arguments in a list, spread them out with a star: f(*values), not f(values)."
    ),
}


def advice_on(error: BaseException) -> str:
    words = f"{type(error).__name__}: {error}"[:500]
    return next((advice for pattern, advice in ADVICE.items() if re.search(pattern, words)), "")
