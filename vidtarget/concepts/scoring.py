"""Scoring concepts by name, with no training: the op `concepts`."""

from collections.abc import Sequence

import numpy as np

from vidtarget.concepts import vocabulary
from vidtarget.concepts.presence import is_blank, logits, presence
from vidtarget.errors import UsageError
from vidtarget.features import kinds
from vidtarget.learn.probabilities import softmax
from vidtarget.readers.concepts import Concept
from vidtarget.store.keys import texts
from vidtarget.store.step import Step
from vidtarget.store.table import Table

SEEN = 0.5
"""The presence score from which a concept counts as seen."""
_BLOCK_ROWS = 512


def build(
    concepts: Sequence[Concept] | None = None,
    *,
    exclusive: bool = False,
    embeddings: np.ndarray | None = None,
) -> Step:
    """The step that scores a list, or else the built-in concepts, which need no text encoder.

    Its arrays `names`, `iab` and `children` have an entry for each column. `embeddings` are
    those of `embed_concepts(concepts)`, for a list that ships with them.
    """
    arrays = {}
    if concepts is None:
        concepts = vocabulary.built_in().concepts
    elif len(concepts) < 1 + exclusive:
        raise UsageError("give a concept, or at least two for --exclusive to choose between.")
    else:
        from vidtarget.concepts.prompts import embed_concepts

        arrays["texts"] = embed_concepts(concepts) if embeddings is None else embeddings
    return Step(
        "concepts",
        {"exclusive": exclusive, "built_in": not arrays},
        {
            "names": texts(concept.name for concept in concepts),
            "iab": texts(concept.iab for concept in concepts),
            "children": np.array([concept.children for concept in concepts]),
            **arrays,
        },
        inputs=(kinds.build("embedding"),),
        parts={"background": vocabulary.background()},
    )


def apply(step: Step, table: Table) -> Table:
    """Score each row of a table of embeddings."""
    return Table(table.keys, tuple(step.arrays["names"]), score(step, table.values), step)


def score(step: Step, embeddings: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1: (rows, 768) to (rows, concepts).

    In a blank frame nothing is present, and exclusive concepts are all equally likely.
    """
    scores = np.empty((len(embeddings), len(step.arrays["names"])), np.float32)
    for start in range(0, len(embeddings), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        scores[rows] = _score_block(step, embeddings[rows])
    return scores


def _score_block(step: Step, embeddings: np.ndarray) -> np.ndarray:
    background = step.parts["background"]
    built_in = step.settings["built_in"]
    own = logits(embeddings, background if built_in else step)
    shown = ~is_blank(embeddings, background)[:, None]
    if step.settings["exclusive"]:
        return softmax(own * shown)
    return presence(own, own if built_in else logits(embeddings, background)) * shown
