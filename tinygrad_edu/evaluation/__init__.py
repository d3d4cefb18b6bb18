"""Measuring a model, choosing between models, and finding out what to try next."""

from tinygrad_edu.evaluation.confusion import confusion_matrix
from tinygrad_edu.evaluation.diagnosis import diagnose, diagnose_model
from tinygrad_edu.evaluation.metrics import accuracy, eval_cat_err, eval_mse, f1_score, precision, recall
from tinygrad_edu.evaluation.misclassified import error_analysis
from tinygrad_edu.evaluation.polynomial import PolynomialRegression
from tinygrad_edu.evaluation.selection import learning_curve, select_model
from tinygrad_edu.evaluation.splits import split
from tinygrad_edu.evaluation.thresholds import best_threshold, precision_recall_curve

__all__ = [
    "PolynomialRegression",
    "accuracy",
    "best_threshold",
    "confusion_matrix",
    "diagnose",
    "diagnose_model",
    "error_analysis",
    "eval_cat_err",
    "eval_mse",
    "f1_score",
    "learning_curve",
    "precision",
    "precision_recall_curve",
    "recall",
    "select_model",
    "split",
]
