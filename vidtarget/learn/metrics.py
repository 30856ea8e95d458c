"""How good scores are: average precision, divergence of profiles, and a test between systems."""

from __future__ import annotations

import numpy as np


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean, over the true rows, of the precision among all rows that score as high or higher.

    Rows with equal scores are retrieved together, so their order never matters, and a constant
    score gets exactly the share of true rows. NaN if no row is true.
    """
    _, precision = precision_recall(truth, scores)
    return float(precision.mean()) if len(precision) else float("nan")


def precision_recall(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision at the score of each true row, from the highest score down."""
    positive = np.sort(scores[np.asarray(truth, bool)])
    hits = len(positive) - np.searchsorted(positive, positive)
    retrieved = len(scores) - np.searchsorted(np.sort(scores), positive)
    return (hits / max(len(positive), 1))[::-1], (hits / retrieved)[::-1]


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The divergence between distributions on the last axis, in bits: 0 if equal, 1 if disjoint."""

    def entropy(shares: np.ndarray) -> np.ndarray:
        return -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1, dtype=np.float64)

    return np.maximum(entropy((first + second) / 2) - (entropy(first) + entropy(second)) / 2, 0)


def wilcoxon(differences: np.ndarray) -> float:
    """The two-sided p-value of Wilcoxon's signed-rank test. Pairs that are equal are left out."""
    from scipy import stats

    # Rounding keeps ties that floating-point subtraction would break.
    scale = np.abs(differences).max(initial=0) or 1
    rounded = np.round(differences / scale, 10)
    return float(stats.wilcoxon(rounded[rounded != 0]).pvalue) if rounded.any() else 1.0
