"""Choosing the few concepts that best describe a video."""

import numpy as np

from vidtarget.concepts.scoring import SEEN

FAINT = 0.1
"""A built-in concept with a lower score is not worth listing."""


def leading(scores: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """The columns to list, from the highest score, for (rows, concepts) and the rows' weights.

    Each scene's leading concept is chosen first, so that the near-synonyms of one scene do not
    crowd out the others.
    """
    highest = scores.max(axis=0)
    leads = np.bincount(scores.argmax(axis=1), weights * (scores.max(axis=1) >= SEEN), len(highest))
    chosen = np.lexsort((-(highest + weights @ scores), -leads))[:count]
    return chosen[np.argsort(-highest[chosen], kind="stable")]
