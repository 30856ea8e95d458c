"""Average precision of scores against what is true."""

from __future__ import annotations

import numpy as np


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    """The mean, over the true rows, of the precision among all rows that score as high or higher.

    Rows with equal scores are retrieved together, so their order never matters, and a constant
    score gets exactly the share of true rows. NaN if no row is true.
    """
    positive = np.sort(scores[np.asarray(truth, bool)])
    if not len(positive):
        return float("nan")
    hits = len(positive) - np.searchsorted(positive, positive)
    retrieved = len(scores) - np.searchsorted(np.sort(scores), positive)
    return float(np.mean(hits / retrieved))
