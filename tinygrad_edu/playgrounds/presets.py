"""Settings that show a classic way for training to go wrong, each with what to look for and what to try."""

from dataclasses import replace
from typing import NamedTuple

from tinygrad_edu.playgrounds.settings import Settings


class Preset(NamedTuple):
    title: str
    settings: Settings
    story: str


WELCOME = (
    "From nothing but where each point lies, the network must learn to tell its colour. The shading behind "
    "the points is its answer. Play trains it."
)
PRESETS = [
    Preset(
        "Underfitting",
        Settings(data="ring", layers=(2,)),
        "Each hidden unit draws one straight line, and two lines cannot fence a disc in. So both losses stay "
        "high, however long you wait: the network is too simple. Give its hidden layer a third unit.",
    ),
    Preset(
        "Overfitting",
        Settings(
            data="ring", points=120, noise=0.35, layers=(8, 8, 8), activation="relu", rate=0.01, batch=32
        ),
        "There are few points, and they are noisy. The boundary twists round single training points, so the "
        "training loss falls while the cross-validation loss climbs. Set λ to 0.01, or give it more points.",
    ),
    Preset(
        "Dead units",
        Settings(data="ring", layers=(8, 8), activation="relu", rate=1.0, batch=32),
        "The steps are so large that they push ReLU units below 0 for every point. Such a unit, marked ×, "
        "gets no gradient, so it stops learning. Set the rate to 0.01, and press Reset.",
    ),
    Preset(
        "Vanishing gradients",
        Settings(data="ring", layers=(6,) * 6, activation="sigmoid", optimizer="sgd", rate=0.1, batch=32),
        "A sigmoid's slope is at most ¼, and going backward each layer multiplies the gradient by it. The "
        "bars under the network show how little reaches layer 1. Change the activation to tanh.",
    ),
]


def stories_for(settings: Settings) -> list[str]:
    """Going by the settings, so that a preset's words come with its link, and go once they no longer hold."""
    stories = {Settings(): WELCOME} | {each.settings: f"{each.title}. {each.story}" for each in PRESETS}
    plain = replace(settings, painted=(), across=0, up=1)  # made-up data does not use these
    return [stories[plain]] if plain in stories else []
