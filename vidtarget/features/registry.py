"""Every feature kind. A new kind is one module and one line here.

A kind's module has `extract(block, step) -> Table`, for a block of whole videos. It may have
`settings(kind) -> dict`, for all that decides its numbers, and must have
`learn(corpus) -> Step` if the kind has a codebook of its own. A kind that is made of other steps
has `build(kind) -> Step` instead. This module imports nothing heavy, because `--help` reads it.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Literal


@dataclass(frozen=True)
class Kind:
    module: str
    source: Literal["frames", "text", "table"]
    """What it is computed from: keyframes, the metadata or transcripts in any keys, or a table."""
    codebook: str | None = None
    """The kind of codebook that it needs."""
    transcripts: bool = False
    """Whether it reads what is said in each shot."""

    def load(self) -> ModuleType:
        return import_module(f"vidtarget.{self.module}")


KINDS = {
    "embedding": Kind("features.embedding", "frames"),
    "correlogram": Kind("features.correlogram", "frames"),
    "visual-words": Kind("features.visual_words", "frames", "visual-words"),
    "plsa": Kind("features.plsa", "table", "plsa"),
    "edge-pyramid": Kind("features.edge_pyramid", "frames"),
    "colour-pyramid": Kind("features.colour_pyramid", "frames"),
    "visterms": Kind("features.visterms", "frames", "visterms"),
    "visterm-pyramid": Kind("features.visterms", "frames", "visterms"),
    "word-clusters": Kind("features.word_clusters", "text", "word-clusters", transcripts=True),
    "colour-sift": Kind("features.colour_sift", "frames", "colour-sift"),
    "trajectories": Kind("features.trajectories", "frames", "trajectories"),
    "object-bank": Kind("concepts.banks", "frames"),
    "sentiment-bank": Kind("concepts.banks", "frames"),
    "title": Kind("features.tfidf", "text", "title"),
    "tags": Kind("features.tfidf", "text", "tags"),
    "description": Kind("features.tfidf", "text", "description"),
    "text": Kind("features.tfidf", "text", "text"),
    "genre": Kind("features.genre", "text", "genre"),
    "sentence": Kind("features.sentence", "text"),
    "description-topics": Kind("features.lda", "text", "description-topics"),
    "concept-topics": Kind("features.lda", "table", "concept-topics"),
}
CODEBOOKS = [name for name, kind in KINDS.items() if kind.codebook == name]
