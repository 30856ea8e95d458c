"""From several raters' votes to labels and their agreement (Kofler et al. 2015, III-D and VI).

Every function takes `counts`, (videos, classes): how many raters chose each class.
"""

import numpy as np


def majority(counts: np.ndarray) -> np.ndarray:
    """The class with more than half of each video's votes, or -1 where there is none."""
    return np.where(2 * counts.max(axis=1) > counts.sum(axis=1), counts.argmax(axis=1), -1)


def shares(counts: np.ndarray) -> np.ndarray:
    """Each class's share of a video's votes: the paper's oracle vector."""
    return counts / counts.sum(axis=1, keepdims=True)


def fleiss_kappa(counts: np.ndarray) -> float:
    """Agreement beyond chance (Fleiss 1971), over the videos that have two votes or more.

    Videos may have different numbers of votes, and each counts alike. NaN if no video has two
    votes, or if all votes are for one class.
    """
    counts = counts[counts.sum(axis=1) > 1]
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return float("nan")
    votes = counts.sum(axis=1)
    agreement = np.mean((counts * (counts - 1)).sum(axis=1) / (votes * (votes - 1)))
    chance = np.sum(shares(counts).mean(axis=0) ** 2)
    return float((agreement - chance) / (1 - chance))
