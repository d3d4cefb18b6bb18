"""Measuring a model, choosing between models, and finding out what to try next."""

from tinygrad_edu.evaluation.confusion import confusion_matrix
from tinygrad_edu.evaluation.cross_validation import cross_validate
from tinygrad_edu.evaluation.diagnosis import diagnose, diagnose_model
from tinygrad_edu.evaluation.explained import r2_score
from tinygrad_edu.evaluation.importance import permutation_importance
from tinygrad_edu.evaluation.learning_curves import learning_curve
from tinygrad_edu.evaluation.metrics import accuracy, eval_cat_err, eval_mse, f1_score, precision, recall
from tinygrad_edu.evaluation.misclassified import error_analysis
from tinygrad_edu.evaluation.polynomial import PolynomialRegression
from tinygrad_edu.evaluation.roc import auc_error, roc_auc, roc_curve
from tinygrad_edu.evaluation.selection import select_model
from tinygrad_edu.evaluation.splits import split
from tinygrad_edu.evaluation.thresholds import best_threshold, precision_recall_curve

__all__ = [
    "PolynomialRegression",
    "accuracy",
    "auc_error",
    "best_threshold",
    "confusion_matrix",
    "cross_validate",
    "diagnose",
    "diagnose_model",
    "error_analysis",
    "eval_cat_err",
    "eval_mse",
    "f1_score",
    "learning_curve",
    "permutation_importance",
    "precision",
    "precision_recall_curve",
    "r2_score",
    "recall",
    "roc_auc",
    "roc_curve",
    "select_model",
    "split",
]
