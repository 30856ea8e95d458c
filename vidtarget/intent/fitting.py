"""Fitting the parts of the built-in model. `scripts/build_intent.py` gathers their examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from vidtarget.intent import terms, text
from vidtarget.intent.typology import COLUMNS, INTENTS, REACHES
from vidtarget.store.step import Step

VIEWS = {
    ("title", "tags", "description", "categories"): 0.6,
    ("title", "tags", "description"): 0.2,
    ("title",): 0.2,
}
"""Each example is shown with these fields and weights, so that missing fields do little harm."""
LEAST_EXAMPLES = 2
"""A term is kept if this many examples have it."""
TEXT_COST = 2.0
FRAMES_COST = 4.0


@dataclass(frozen=True, eq=False)
class Example:
    metadata: terms.Metadata
    intent: str
    reach: str
    weight: float = 1.0
    source: int = 0
    """Sources other than 0 get a bias of their own, which is not kept: so the mix of intents in
    an added set of examples does not become the model's."""


def fit_text(
    examples: Sequence[Example],
    embeddings: np.ndarray,
    cue_groups: Sequence[Sequence[str]],
    *,
    cost: float = TEXT_COST,
) -> Step:
    """The text part. `embeddings` are those of the examples' headlines, from `text.embed`."""
    cues, first = np.unique(
        terms.phrase_codes(cue for group in cue_groups for cue in group), return_index=True
    )
    groups = np.repeat(np.arange(len(cue_groups)), list(map(len, cue_groups)))[first]
    views = [_find(examples, fields, cues, groups) for fields in VIEWS]
    buckets, holders = np.unique(np.concatenate([f.buckets for f in views[0]]), return_counts=True)
    buckets, holders = buckets[holders >= LEAST_EXAMPLES], holders[holders >= LEAST_EXAMPLES]
    rarity = (1 + np.log(len(examples) / holders)).astype(np.float16)
    rows = sparse.vstack([_matrix(view, buckets, rarity, len(examples)) for view in views], "csr")

    shares = list(VIEWS.values())
    quick, _, quick_bias = _regress(examples, rows, embeddings[:, :0], shares, cost)
    full, dense, full_bias = _regress(examples, rows, embeddings, shares, cost)
    arrays = {
        "cues": cues,
        "groups": groups.astype(np.uint8),
        "buckets": buckets.astype(np.int32),
        "rarity": rarity,
        "weights": np.hstack([quick, full]).astype(np.float16),
        "sentence": np.ascontiguousarray(dense.T, np.float32),
        "bias": np.concatenate([quick_bias, full_bias]).astype(np.float32),
        "base": _log_rates([example for example in examples if not example.source]),
    }
    return Step("intent-text", arrays=arrays)


def fit_frames(
    examples: Sequence[Example], means: np.ndarray, blanks: np.ndarray, *, cost: float = FRAMES_COST
) -> Step:
    """The frames part, from each example's `model.mean_frames`, and embeddings of blank images."""
    nothing = sparse.csr_array((len(examples), 0), dtype=np.float32)
    _, weights, bias = _regress(examples, nothing, means, [1.0], cost, whiten=False)
    arrays = {
        "weights": np.ascontiguousarray(weights.T, np.float32),
        "bias": bias.astype(np.float32),
        "base": _log_rates([example for example in examples if not example.source]),
        "blanks": blanks,
    }
    return Step("intent-frames", arrays=arrays)


def _find(
    examples: Sequence[Example], fields: Sequence[str], cues: np.ndarray, groups: np.ndarray
) -> list[terms.Terms]:
    videos: list[Mapping[str, Any]] = [
        {field: value for field, value in example.metadata.items() if field in fields}
        for example in examples
    ]
    categories = [terms.categories_of(video) for video in videos]
    return terms.find_terms([terms.read_fields(v) for v in videos], categories, cues, groups)


def _matrix(
    families: list[terms.Terms], buckets: np.ndarray, rarity: np.ndarray, count: int
) -> sparse.csr_array:
    matrix = sparse.csr_array((count, len(buckets)), dtype=np.float32)
    for found in families:
        columns = np.searchsorted(buckets[:-1], found.buckets)
        values = found.values(np.where(buckets[columns] == found.buckets, rarity[columns], 0.0))
        matrix += sparse.csr_array((values, (found.videos, columns)), matrix.shape, np.float32)
    return matrix


def _targets(examples: Sequence[Example]) -> np.ndarray:
    targets = np.zeros((len(examples), len(COLUMNS)), np.float32)
    for row, example in zip(targets, examples, strict=True):
        row[[INTENTS.index(example.intent), len(INTENTS) + REACHES.index(example.reach)]] = 1
    return targets


def _log_rates(examples: Sequence[Example]) -> np.ndarray:
    return np.log((_targets(examples).sum(axis=0) + 1) / len(examples))


def _regress(
    examples: Sequence[Example],
    rows: sparse.csr_array,
    dense: np.ndarray,
    shares: Sequence[float],
    cost: float,
    *,
    whiten: bool = True,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Multinomial logistic regression of intent and of reach, with an L2 penalty of 1 / `cost`.

    `rows` has all the examples in each view in turn, and `dense` a row per example for all views.
    Returns the weights of each, (columns, 8), and the bias.
    """
    centre = dense.mean(axis=0)
    spread = dense.std(axis=0) + 1e-3 if whiten else np.ones(dense.shape[1])
    scaled = (dense - centre) / spread
    length = np.sqrt((scaled**2).sum(axis=1).mean()) or 1.0
    sources = np.array([example.source for example in examples])
    biases = np.eye(sources.max() + 1)[sources]
    biases[:, 0] = 1
    shared = np.hstack([scaled / length, biases]).astype(np.float32)
    targets = np.tile(_targets(examples), (len(shares), 1))
    weights = np.outer(shares, [example.weight for example in examples]).reshape(-1, 1)
    edge, transposed = rows.shape[1], rows.T.tocsr()
    penalty = np.full((edge + shared.shape[1], len(COLUMNS)), 1 / cost)
    penalty[-biases.shape[1] :] = 1e-2
    # Personal videos are nearly all added ones, so for reach a source's own bias is held at 0.
    free = np.ones_like(penalty)
    free[len(free) - biases.shape[1] + 1 :, len(INTENTS) :] = 0

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        line = flat.reshape(penalty.shape)
        single = line.astype(np.float32)
        logits = rows @ single[:edge] + np.tile(shared @ single[edge:], (len(shares), 1))
        chances = text.probabilities(logits)
        errors = (weights * (chances - targets)).astype(np.float32)
        by_example = errors.reshape(len(shares), len(examples), -1).sum(axis=0)
        slope = np.vstack([transposed @ errors, shared.T @ by_example]) + penalty * line
        misfit = -np.sum(weights * targets * np.log(chances + 1e-30))
        return misfit + np.sum(penalty * line**2) / 2, (slope * free).ravel()

    options = {"maxiter": 150, "ftol": 1e-6, "maxcor": 6}
    found = minimize(loss, np.zeros(penalty.size), jac=True, method="L-BFGS-B", options=options)
    sparse_weights, dense_weights, bias = np.split(
        found.x.reshape(penalty.shape), [edge, edge + dense.shape[1]]
    )
    dense_weights = dense_weights / (spread * length)[:, None]
    return sparse_weights, dense_weights, bias[0] - centre @ dense_weights
