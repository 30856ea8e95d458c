"""From a concept's name or prompts to one text embedding."""

from collections.abc import Sequence

import numpy as np

from vidtarget import cores
from vidtarget.encoders import siglip
from vidtarget.errors import some
from vidtarget.messages import log, progress
from vidtarget.readers.concepts import Concept

TEMPLATES = ("a photo of {}", "a photo of a {}")


def prompts_of(concept: Concept) -> tuple[str, ...]:
    """A concept's own prompts as they are written, or else its name in two captions."""
    words = " ".join(concept.name.translate(str.maketrans("_/-", "   ")).split())
    return concept.prompts or tuple(template.format(words) for template in TEMPLATES)


def embed_concepts(concepts: Sequence[Concept]) -> np.ndarray:
    """The mean embedding of each concept's prompts, as unit rows, float16 (concepts, 768).

    Averaging prompts follows Radford et al., "Learning Transferable Visual Models From Natural
    Language Supervision" (ICML 2021), section 3.1.4.
    """
    rows, cut = [], []
    with progress("reading concepts", len(concepts), unit=" concepts", delay=1) as bar:
        for concept in concepts:
            prompts = prompts_of(concept)
            mean = siglip.embed_texts(prompts, threads=cores.available()).mean(axis=0)
            rows.append(mean / np.linalg.norm(mean))
            if max(map(siglip.count_tokens, prompts)) > siglip.MAX_TOKENS:
                cut.append(concept.name)
            bar.update()
    if cut:
        log.warning(f"only the first {siglip.MAX_TOKENS} tokens of a prompt are read: {some(cut)}")
    return np.array(rows, np.float16)
