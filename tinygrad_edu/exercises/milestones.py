"""The milestones: the learner's code does a real job, and there is something to look at."""

import codecs
import functools
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from tinygrad_edu import data
from tinygrad_edu.exercises import pictures, plots
from tinygrad_edu.exercises.checks.arrays import true_softmax
from tinygrad_edu.exercises.checks.backpropagation import README_GRAPH
from tinygrad_edu.exercises.checks.case import Case, Wrong, likely
from tinygrad_edu.exercises.checks.describe import brief
from tinygrad_edu.exercises.checks.formulas import first_wrong
from tinygrad_edu.exercises.checks.nodes import piece
from tinygrad_edu.exercises.checks.trees import tree_fault
from tinygrad_edu.exercises.finding import Finding
from tinygrad_edu.support.arrays import Array

ANIMAL_FEATURES = ["pointy ears", "a round face", "whiskers"]
TEN_ANIMALS = ["1111", "0011", "0100", "1010", "1111", "1101", "0000", "1101", "0100", "0100"]  # then: a cat?
ALPHABET = ".abcdefghijklmnopqrstuvwxyz"  # the full stop marks both the start and the end of a word
# Made-up words that contain these are not shown to a class. ROT13 keeps them out of sight here too.
RUDE = codecs.decode(
    "nany nahf nefr nff ovgpu puvax pbpx pbba penc phpx phz phag qvpx snt shpx tbbx xvxr anmv "
    "avt cnxv cravf cvff cbb cbea encr frk fuvg fyhg fcvp gvg gjng jnax jube",
    "rot13",
).split()


def _run(job: Callable[[], Any]) -> Any:
    return Case({}).run(job)


def _trained(learn: Callable[..., Any], X: Array, y: Array, rng: Generator) -> tuple[Any, list[float]]:
    got = _run(lambda: learn(X, y, rng))
    if not isinstance(got, list | tuple) or len(got) != 2:
        raise Wrong(f"needs {learn.__name__} to return two things: the network, and the history from train")
    if not np.isfinite(got[1]).all():
        raise Wrong(
            f"found that the cost became inf or nan, at step {np.isfinite(got[1]).argmin() + 1}",
            cause=likely("a learning rate that is far too high, or a rule that divides by zero."),
        )
    return got[0], got[1]


def ten_animals(work: Any, rng: Generator) -> Finding:
    table = np.array([list(map(int, animal)) for animal in TEN_ANIMALS])
    X, y, rows = table[:, :3], table[:, 3], list(range(10))
    tree = _run(lambda: work.build_tree(X.copy(), y.copy(), list(rows), 2))
    if fault := tree_fault(tree, X, y, rows, 2):
        return Finding(False, f"The tree for the ten animals is wrong. {fault[0]}")
    summary = (
        f"Your tree, {brief(tree)}, tells all five cats (1) from all five dogs (0). The features 0, 1 and 2 "
        f"say whether an animal has: {', '.join(ANIMAL_FEATURES)}."
    )
    return Finding(True, summary, functools.partial(pictures.draw_tree, tree, X, y, ANIMAL_FEATURES))


def readme_graph(work: Any, rng: Generator) -> Finding:
    given, Node = {"w": 2.0, "x": -2.0, "b": 8.0, "y": 2.0}, piece(work.backward, "e03_node", "Node")
    nodes = _run(lambda: README_GRAPH.evaluate({name: Node(value) for name, value in given.items()}))
    _run(lambda: work.backward(nodes["J"]))
    cards = README_GRAPH.cards(given, {name: node.grad for name, node in nodes.items()})
    for card in cards:
        card.value = nodes[card.name].value
    found = ", ".join(f"dJ/d{name} = {brief(nodes[name].grad)}" for name in "wb")
    summary = f"For J = (w * x + b - y) ** 2 / 2, your engine finds J = {brief(nodes['J'].value)}, {found}."
    return Finding(not first_wrong(cards), summary, functools.partial(pictures.draw_graph, cards, "backward"))


def _accuracy(
    right: Array, goal: float, what: str, history: list[float], picture: Callable[[], Any]
) -> Finding:
    summary = (
        f"Your network is right about {right.sum()} of {len(right)} {what} that it has never seen: "
        f"{right.mean():.1%}. The goal is {goal:.0%}."
    )
    passed = bool(right.mean() >= goal)
    if not passed and len(history) and np.mean(history[-10:]) > 0.7 * history[0]:
        summary += "\n\nThe cost hardly fell. " + likely(
            "a learning rate that is too high or too low, or a part of the cost that is worked out only "
            "once. Work all of it out inside your cost function, so that each batch has a new graph."
        )
    return Finding(passed, summary, picture)


def coffee(work: Any, rng: Generator) -> Finding:
    X, y = data.make_coffee_roasting(1500, seed=int(rng.integers(2**31)))
    mean, std = X[:500].mean(axis=0), X[:500].std(axis=0)
    network, history = _trained(work.learn_coffee, (X[:500] - mean) / std, y[:500], rng)

    def good(roasts: Array) -> Array:
        scores = _run(lambda: network((roasts - mean) / std).value)
        return np.exp(scores[:, 1] - np.logaddexp(scores[:, 0], scores[:, 1]))

    grid = np.stack(np.meshgrid(*np.linspace(X.min(axis=0), X.max(axis=0), 100).T), axis=-1)
    picture = functools.partial(plots.coffee, history, X[:500], y[:500], grid, good(grid.reshape(-1, 2)))
    return _accuracy((good(X[500:]) > 0.5) == y[500:], 0.9, "roasts", history, picture)


def _digits(learn: Callable[..., Any], shape: tuple[int, ...], rng: Generator) -> tuple[Any, ...]:
    """Train on four pictures in five. The rest are always the same, so that no seed makes the goal hard."""
    X, y = data.load_digits()
    X, unseen = X.reshape(shape) / 16, np.arange(len(X)) % 5 == 0
    network, history = _trained(learn, X[~unseen], y[~unseen], rng)
    return network, history, X[unseen], y[unseen], _run(lambda: network(X[unseen]).value).argmax(axis=1)


def digits(work: Any, rng: Generator) -> Finding:
    _, history, X, y, read = _digits(work.learn_digits, (-1, 64), rng)
    return _accuracy(
        read == y, 0.95, "handwritten digits", history, functools.partial(plots.digits, history, X, y, read)
    )


def filters(work: Any, rng: Generator) -> Finding:
    network, history, X, y, read = _digits(work.learn_filters, (-1, 8, 8), rng)
    shown = X[[np.flatnonzero(y == digit)[0] for digit in (0, 4, 7)]]
    maps = _run(lambda: work.convolve(piece(work.convolve, "e03_node", "Node")(shown), network.filters).value)
    picture = functools.partial(plots.filters, network.filters.value, shown, maps)
    return _accuracy(read == y, 0.93, "handwritten digits", history, picture)


def words(work: Any, rng: Generator) -> Finding:
    names = Path(__file__).with_name("animals.txt").read_text("utf-8").split()
    width = max(map(len, names)) + 2
    spelt = np.array([[ALPHABET.index(c) for c in f".{name}".ljust(width, ".")] for name in names])
    X, y = spelt[:, :-1], spelt[:, 1:]
    model, history = _trained(work.learn_words, X, y, rng)

    made = np.zeros((60, 1), int)
    while made.shape[1] < width:
        chances = true_softmax(_run(lambda made=made: model(made).value)[:, -1])  # type: ignore[misc]
        made = np.column_stack([made, rng.multinomial(1, np.nan_to_num(chances)).argmax(axis=1)])
    spoken = ("".join(ALPHABET[k] for k in row).split(".")[1] for row in made)
    new = [word for word in dict.fromkeys(spoken) if len(word) > 3 and word not in names]
    new = [word for word in new if not any(part in word for part in RUDE)][:12]

    example = spelt[[names.index("butterfly")], :10]
    weights = _run(lambda: _attention_weights(work, model, example))
    cost, goal = float(np.mean(history[-10:])), _best_cost_without_looking_back(X, y)
    summary = (
        f"Your model's cost fell to {cost:.2f}. The goal is to get below {goal:.2f}, which no model can "
        f"without looking back.\nSome animals that it made up: {', '.join(new)}."
    )
    return Finding(
        cost < goal,
        summary,
        functools.partial(plots.words, history, goal, ".butterfly", weights, new),
    )


def _attention_weights(work: Any, model: Any, word: Array) -> Array:
    """With an identity matrix as the values, attention returns its own weights."""
    E = model.embed(word)
    arrays = E.value @ model.W_query.value, E.value @ model.W_key.value, np.eye(word.size)[None]
    return work.causal_attention(*map(type(E), arrays)).value[0]


def _best_cost_without_looking_back(X: Array, y: Array) -> float:
    """The cross-entropy of the best possible guess from only the present letter and its position."""
    seen = [(position, X[word, position], y[word, position]) for word, position in np.ndindex(X.shape)]
    followed, situations = Counter(seen), Counter(each[:2] for each in seen)
    return float(-np.mean([np.log(followed[each] / situations[each[:2]]) for each in seen]))


MILESTONES: dict[str, Callable[[Any, Generator], Finding]] = {
    "tree": ten_animals,
    "backward": readme_graph,
    "training": coffee,
    "adam": digits,
    "convolution": filters,
    "attention": words,
}
