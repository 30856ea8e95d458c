"""A query as one embedding: the mean over several ways of putting it.

The encoder was trained on the captions of still images, and tends to read only a part of a long
one. So a query is also put as a caption, as its bare words, and as its two overlapping halves.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from vidtarget import cores
from vidtarget.encoders import siglip
from vidtarget.errors import some
from vidtarget.features.words import STOP_WORDS, tokens
from vidtarget.messages import log, progress

TEMPLATES = ("{}", "a video of {}", "a photo of {}", "{} video still")
_TEMPLATE_TOKENS = 4
_HALVED_FROM_WORDS = 5
_HALF = 0.6


def embed_queries(queries: Sequence[str]) -> np.ndarray:
    """Unit rows, float32 (queries, 768)."""
    rows = []
    with progress("queries", len(queries), unit="query", delay=2) as bar:
        for query in queries:
            rows.append(_embed(query))
            bar.update()
    return np.array(rows, np.float32).reshape(len(queries), siglip.DIMENSIONS)


@lru_cache(maxsize=1024)
def _embed(query: str) -> np.ndarray:
    total = siglip.embed_texts(phrasings(query), threads=cores.available()).sum(axis=0)
    return total / np.linalg.norm(total)


def phrasings(query: str) -> list[str]:
    """The texts that stand for a query. One that is too long for the encoder is read in parts."""
    words = query.split()
    parts = _parts(words)
    if len(parts) > 1:
        log.info(
            f"{some([query])!r} is long for the encoder, which reads {siglip.MAX_TOKENS} tokens at "
            f"a time. It is searched as the mean of {len(parts)} parts."
        )
        return parts
    texts = [template.format(query) for template in TEMPLATES]
    texts.append(" ".join(word for word in words if word.lower() not in STOP_WORDS) or query)
    if len(words) >= _HALVED_FROM_WORDS:
        half = round(_HALF * len(words))
        texts += [" ".join(words[:half]), " ".join(words[-half:])]
    return texts


def legible(query: str) -> bool:
    """Whether the encoder can read any of a query. Warns of the words that it cannot."""
    words = {word: tokens(word) for word in query.split()}
    unread = [word for word, parts in words.items() if not all(map(str.isascii, parts))]
    if unread:
        log.warning(
            f"the picture encoder reads English, and cannot read {some(unread)}. "
            "Such words are found only in transcripts."
        )
    return any(part.isascii() for parts in words.values() for part in parts)


def _parts(words: list[str]) -> list[str]:
    text = " ".join(words)
    if len(words) < 2 or siglip.count_tokens(text) <= siglip.MAX_TOKENS - _TEMPLATE_TOKENS:
        return [text]
    return _parts(words[: len(words) // 2]) + _parts(words[len(words) // 2 :])
