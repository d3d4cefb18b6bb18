"""Decision trees, forests and boosting.

Read `lecture.py` and `recursive.py` first. `growth.py`, `search.py` and `runs.py` do the same quickly, and
`bins.py` and `histograms.py` more quickly still, by trying fewer thresholds.
"""

from tinygrad_edu.trees.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from tinygrad_edu.trees.forest import RandomForestClassifier, RandomForestRegressor
from tinygrad_edu.trees.lecture import (
    compute_entropy,
    compute_information_gain,
    get_best_split,
    split_dataset,
)
from tinygrad_edu.trees.tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "compute_entropy",
    "compute_information_gain",
    "get_best_split",
    "split_dataset",
]
