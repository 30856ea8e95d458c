"""The text side of the built-in model: logistic regression on terms and the title's embedding.

It has two sets of weights. The quick one reads the terms alone. The full one adds a sentence
embedding of the title, which takes most of the time, and so is used only for the videos about
whose intent the quick one is unsure.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from vidtarget import cores
from vidtarget.encoders import sentence
from vidtarget.intent import terms
from vidtarget.intent.typology import COLUMNS, INTENTS
from vidtarget.store.step import Step

SURE = 0.8
"""The probability of one intent from which the quick weights' answer stands."""
TOKENS = 32
_PREFIX = "query: "  # E5 was trained with this in front of every short text.


def logits(part: Step, videos: Sequence[terms.Metadata], *, sure: float) -> np.ndarray:
    """Unnormalised log probabilities, (videos, 8)."""
    fields = [terms.read_fields(video) for video in videos]
    quick, full = np.hsplit(_term_sums(part, fields, videos), 2)
    headlines = [headline(video) for video in fields]
    unsure = probabilities(quick)[:, : len(INTENTS)].max(axis=1) < sure
    unsure = np.flatnonzero(unsure & np.array([bool(text) for text in headlines], bool))
    embeddings = embed([headlines[video] for video in unsure])
    # Unlike a BLAS product, this sums each row in the same order whatever the batch.
    quick[unsure] = full[unsure] + np.einsum("vd,cd->vc", embeddings, part.arrays["sentence"])
    return quick


def probabilities(logits: np.ndarray) -> np.ndarray:
    """A softmax over the intents and another over the reaches: (videos, 8)."""
    groups = np.hsplit(logits, [len(INTENTS)])
    powers = [np.exp(group - group.max(axis=1, keepdims=True)) for group in groups]
    return np.hstack([power / power.sum(axis=1, keepdims=True) for power in powers])


def headline(fields: Mapping[str, str]) -> str:
    """What is embedded: the title, or else whatever text there is."""
    return fields["title"] or fields["description"] or fields["tags"]


def embed(headlines: Sequence[str]) -> np.ndarray:
    texts = [_PREFIX + text for text in headlines]
    threads = cores.available()
    return sentence.embed_sentences(texts, threads=threads, max_tokens=TOKENS, model=sentence.E5)


def knows_category(part: Step, video: terms.Metadata) -> bool:
    return any(_knows(part, name) for name in terms.categories_of(video))


@lru_cache(1024)
def _knows(part: Step, category: str) -> bool:
    return bool(_tables(part)[0][terms.category_buckets([category])[0]])


def _term_sums(
    part: Step, fields: Sequence[Mapping[str, str]], videos: Sequence[terms.Metadata]
) -> np.ndarray:
    """Bias plus weighted terms, for the quick weights and then the full ones: (videos, 16)."""
    row_of, rarity, weights = _tables(part)
    categories = [terms.categories_of(video) for video in videos]
    sums = np.zeros((len(videos), 2 * len(COLUMNS))) + part.arrays["bias"]
    for found in terms.find_terms(fields, categories, part.arrays["cues"], part.arrays["groups"]):
        rows = row_of[found.buckets]
        products = weights[rows] * found.values(rarity[rows]).astype(np.float32)[:, None]
        starts = np.flatnonzero(np.diff(found.videos, prepend=-1))
        sums[found.videos[starts]] += np.add.reduceat(products, starts)
    return sums


@lru_cache(2)
def _tables(part: Step) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bucket's row, and each row's rarity and weights. Row 0, for unknown terms, is zeros."""
    buckets = part.arrays["buckets"]
    row_of = np.zeros(terms.BUCKETS, np.min_scalar_type(len(buckets)))
    row_of[buckets] = np.arange(1, len(buckets) + 1)
    rarity = np.pad(part.arrays["rarity"], (1, 0)).astype(np.float32)
    return row_of, rarity, np.pad(part.arrays["weights"], ((1, 0), (0, 0))).astype(np.float32)
