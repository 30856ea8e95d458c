"""The query bank: descriptions of all kinds of web video, against which a query is measured.

It shows what queries have in common, which `whiten` plays down, and which pictures answer to
almost any query. scripts/build_search_bank.py makes it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

PATH = Path(__file__).parents[1] / "data" / "search_bank.npz"


@dataclass(frozen=True, eq=False)
class Bank:
    encoder: str
    descriptions: list[str]
    queries: np.ndarray
    """The whitened embeddings of the first descriptions: (queries, 768)."""
    centre: np.ndarray
    axes: np.ndarray
    """The directions in which the descriptions vary most, scaled by the root of their shrinkage."""

    def whiten(self, embeddings: np.ndarray) -> np.ndarray:
        """Centre text embeddings (n, 768), and shrink them along the bank's main axes."""
        centred = embeddings - self.centre
        return centred - centred @ self.axes.T @ self.axes


@cache
def load() -> Bank:
    with np.load(PATH) as stored:
        return Bank(
            str(stored["encoder"]),
            stored["descriptions"].tobytes().decode().split("\n"),
            stored["queries"] * stored["steps"][:, None],
            stored["centre"],
            stored["axes"].astype(np.float32),
        )
