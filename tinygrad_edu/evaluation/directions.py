"""Whether a figure is better when it is higher or when it is lower, as far as its name tells."""

import re

HIGHER = ("accuracy", "acc", "precision", "recall")
LOWER = ("loss", "cost", "error", "err", "mse", "mae", "rmse", "mape", "crossentropy")
PROBABLY_HIGHER = ("auc", "auroc", "r2", "f1", "iou", "dice")
REVERSING = {"neg", "negative", "minus", "inverse", "not"}


def _words(name: str) -> list[str]:
    """Without those that say nothing, so that the last one is what is measured."""
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
    return [word for word in words if word not in ("score", "rate") and not word.isdigit()] or [""]


def higher_is_better(name: str) -> bool | None:
    """None if the name does not settle it.

    >>> [higher_is_better(name) for name in ("val_accuracy", "error_rate", "neg_mse", "accuracy_gap")]
    [True, False, None, None]
    """
    words = _words(name)
    if REVERSING.intersection(words):
        return None
    if words[-1] in HIGHER or name.endswith("f1_score"):
        return True
    return False if words[-1] in LOWER else None


def is_probably_a_score(name: str) -> bool:
    """The best guess at whether higher is better."""
    words = _words(name)
    measured, is_reversed = words[-1], bool(REVERSING.intersection(words))
    if is_reversed:
        return measured in LOWER
    return measured.endswith(HIGHER) or measured in PROBABLY_HIGHER


def is_probably_an_error_rate(name: str) -> bool:
    """Whether it names a share of mistakes, and not their size, as a mean squared error does."""
    words = _words(name)
    return words[-1] in ("error", "err", "share") and {"squared", "absolute"}.isdisjoint(words)
