"""Whether a figure is better when it is higher or when it is lower, as far as its name tells."""

import re

HIGHER = {"accuracy", "acc", "precision", "recall"}
LOWER = {"loss", "cost", "error", "err", "mse", "mae", "rmse", "mape", "crossentropy"}
PROBABLY_HIGHER = {"auc", "auroc", "r2", "f1", "iou", "dice"}
REVERSING = {"neg", "negative", "minus", "inverse", "not"}


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def higher_is_better(name: str) -> bool | None:
    """None if the name does not settle it.

    >>> [higher_is_better(name) for name in ("val_accuracy", "error_rate", "neg_mse", "sharpness")]
    [True, False, None, None]
    """
    words = _words(name)
    rises, falls = bool(words & HIGHER) or name.endswith("f1_score"), bool(words & LOWER)
    return None if rises == falls or words & REVERSING else rises


def is_probably_a_score(name: str) -> bool:
    """The best guess at whether higher is better."""
    if (known := higher_is_better(name)) is not None:
        return known
    words = _words(name)
    rises = bool(words & PROBABLY_HIGHER) or name.endswith(tuple(HIGHER))
    return bool(words & LOWER) if words & REVERSING else rises and not words & LOWER
