"""Topics of descriptions, or of detected concepts, by latent Dirichlet allocation.

Blei, Ng and Jordan, JMLR 2003, fitted by batch variational Bayes with both priors at 1 / topics.
Kofler et al. (2015) use it to sort uploaders' stated reasons (section III-A), and to group the
concepts whose mean score in a video is above 0.55 (section IV-B). They give no number of topics.

A video's row is its share of each topic, or zeros if it has no known word or no concept.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.special import digamma

from vidtarget.errors import DataError, UsageError, counted
from vidtarget.features import bags, frames, pooling, tfidf
from vidtarget.features.kinds import Corpus
from vidtarget.store.keys import texts
from vidtarget.store.step import Step
from vidtarget.store.table import Table, dense, stack

TOPICS = 12
MOST_TOPICS = 500
WORDS = 10_000
MOST_VIDEOS = 20_000
PRESENT = 0.55
LEARNING_ROUNDS = 30
FOLDING_ROUNDS = 100
SETTLED = 1e-3


def settings(kind: str) -> dict[str, Any]:
    return {"rounds": FOLDING_ROUNDS} | ({"threshold": PRESENT} if kind == "concept-topics" else {})


def learn(corpus: Corpus) -> Step:
    size = TOPICS if corpus.size is None else corpus.size
    if not 2 <= size <= MOST_TOPICS:
        raise UsageError(f"--size is {size:,}. Choose from 2 to {MOST_TOPICS:,} topics.")
    videos = np.sort(np.random.default_rng(corpus.seed).permutation(corpus.videos)[:MOST_VIDEOS])
    if corpus.kind == "concept-topics":
        what = f"a concept above {PRESENT}"
        words = texts(corpus.source.read(np.arange(0)).columns)
        counts = stack([present_concepts(chunk) for chunk in corpus.source.chunks(videos)])
    else:
        what = "words in the description"
        described = corpus.source.keys.videos.take(videos).described()
        found = tfidf.documents(described, "description")
        words, _ = bags.vocabulary(found, WORDS, corpus.source.path, what)
        positions = {word: position for position, word in enumerate(words)}
        counts = bags.counts(tfidf.documents(described, "description"), positions)
    if (usable := int(np.count_nonzero(np.diff(counts.indptr)))) < size:
        raise DataError(
            f"{corpus.source.path} has {counted(usable, 'video')} with {what}, too few for "
            f"{size:,} topics. Add videos, or lower --size."
        )
    topics = fit(counts, size, seed=corpus.seed)
    leading = [", ".join(words[np.argsort(-topic, kind="stable")[:8]]) for topic in topics]
    notes = {"videos": usable, "topics": dict(zip(_columns(topics), leading, strict=True))}
    arrays = {"words": words, "topics": topics}
    return Step("codebook", {"kind": corpus.kind, "size": size}, arrays, notes=notes)


def extract(block: Table, step: Step) -> Table:
    codebook = step.parts["codebook"]
    if step.settings["kind"] == "concept-topics":
        counts = present_concepts(block)
    else:
        documents = tfidf.documents(block.keys.videos.described(), "description")
        counts = bags.counts(documents, bags.positions_in(codebook))
    topics = codebook.arrays["topics"]
    return Table(block.keys.at("video"), _columns(topics), fold_in(counts, topics), step)


def present_concepts(scores: Table) -> csr_array:
    """1 where a concept's mean score in a video is above the threshold: (videos, concepts)."""
    means = dense(pooling.pool(scores.values, scores.keys.video_bounds, "mean"))
    return csr_array(means > PRESENT, dtype=np.float32)


def fit(counts: csr_array, size: int, *, seed: int = 0) -> np.ndarray:
    """Each topic's Dirichlet parameters, float32 (size, words), largest topic first.

    Each topic starts near one document, which separates short texts far better than noise does.
    """
    rng = np.random.default_rng(seed)
    topics = rng.gamma(100, 0.01, (size, counts.shape[1]))
    topics += counts[rng.choice(np.flatnonzero(np.diff(counts.indptr)), size, False)].toarray()
    for _ in range(LEARNING_ROUNDS):
        topics = 1 / size + _expect(counts, topics)[1].T
    return topics[np.argsort(-topics.sum(axis=1))].astype(np.float32)


def fold_in(counts: csr_array, topics: np.ndarray) -> np.ndarray:
    """Each document's share of each topic: (documents, topics)."""
    return _expect(counts, topics.astype(np.float64))[0]


def _columns(topics: np.ndarray) -> tuple[str, ...]:
    return tuple(frames.numbered("topic", len(topics)))


def _expect(counts: csr_array, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    chances = np.exp(digamma(topics) - digamma(topics.sum(axis=1, keepdims=True)))
    by_word = np.ascontiguousarray(chances.T)
    starts, words = counts.indptr.astype(np.int64), counts.indices.astype(np.int64)
    return _assign(starts, words, counts.data.astype(np.float64), by_word)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _assign(
    starts: np.ndarray, words: np.ndarray, counts: np.ndarray, by_word: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The E step: each document's topic shares, and each word's expected count in each topic."""
    size = by_word.shape[1]
    shares, totals = np.zeros((len(starts) - 1, size)), np.zeros(by_word.shape)
    weights, support = np.empty(size), np.empty(size)
    for document in range(len(shares)):
        if starts[document] == starts[document + 1]:
            continue
        gamma, settled = np.ones(size), False
        for done in range(FOLDING_ROUNDS + 1):
            last = settled or done == FOLDING_ROUNDS
            for topic in range(size):
                weights[topic], support[topic] = math.exp(_digamma(gamma[topic])), 0.0
            for at in range(starts[document], starts[document + 1]):
                chances, expected = by_word[words[at]], 1e-300
                for topic in range(size):
                    expected += weights[topic] * chances[topic]
                into, ratio = totals[words[at]] if last else support, counts[at] / expected
                for topic in range(size):
                    into[topic] += ratio * weights[topic] * chances[topic]
            if last:
                break
            change = 0.0
            for topic in range(size):
                change += abs(support[topic] + 1 / size - gamma[topic])
                gamma[topic] = support[topic] + 1 / size
            settled = change < SETTLED * size
        total = gamma.sum()
        for topic in range(size):
            shares[document, topic] = gamma[topic] / total
    return shares, totals


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _digamma(x: float) -> float:
    """By its asymptotic series, after stepping up to where that is good to 1e-9."""
    below = 0.0
    while x < 6:
        below, x = below + 1 / x, x + 1
    r = 1 / (x * x)
    return math.log(x) - 0.5 / x - r * (1 / 12 - r * (1 / 120 - r * (1 / 252 - r / 240))) - below
