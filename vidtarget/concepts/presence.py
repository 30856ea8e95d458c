"""From embeddings to scores, on arrays.

The encoder's own sigmoid is no usable probability: it stays low even for the true concept, and its
level moves from frame to frame. So a concept's logit is measured against the frame's response to a
fixed background, and that margin goes through a logistic curve.
"""

from functools import lru_cache

import numpy as np

from vidtarget.encoders.siglip import LOGIT_SCALE
from vidtarget.store.step import Step

# The background level is a soft mean of the logits. With a hard maximum, one prominent concept
# would hide all others in the frame.
_SOFTNESS = 4.0
# The curve, fitted to whether people's captions of web clips mention a word: the margin at which a
# concept scores 0.5, and the log odds for each further logit.
_MIDPOINT = 8.6
_SLOPE = 0.6
# A frame at least this similar to a generated blank shows nothing.
_BLANK_COSINE = 0.83


def logits(embeddings: np.ndarray, step: Step, name: str = "texts") -> np.ndarray:
    """Scaled cosines to one of a step's arrays of embeddings: (rows, 768) to (rows, its rows).

    The product is in float64, so that its float32 result does not depend on the number of rows.
    """
    rows = embeddings.astype(np.float64)
    rows *= LOGIT_SCALE / np.fmax(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return (rows @ _transposed(step, name)).astype(np.float32)


def is_blank(embeddings: np.ndarray, background: Step) -> np.ndarray:
    """Whether each row is of a flat colour, a gradient, a test pattern or noise: (rows,)."""
    return looks_blank(logits(embeddings, background, "blanks")) | ~embeddings.any(axis=1)


def looks_blank(blank_logits: np.ndarray) -> np.ndarray:
    """`is_blank`, given each row's logits for the generated blanks."""
    return blank_logits.max(axis=1) >= _BLANK_COSINE * LOGIT_SCALE


def presence(concept_logits: np.ndarray, background_logits: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1, each independent of the other concepts: (rows, concepts)."""
    level = _SOFTNESS * np.log(np.exp(background_logits / _SOFTNESS).mean(axis=1, keepdims=True))
    return 1 / (1 + np.exp((_SLOPE * (level + _MIDPOINT - concept_logits)).clip(max=80)))


@lru_cache(maxsize=8)
def _transposed(step: Step, name: str) -> np.ndarray:
    return step.arrays[name].astype(np.float64).T
