"""Rebuild the shipped text embeddings of the object bank and the sentiment bank.

    python scripts/embed_banks.py

Run it after changing either list, the prompt templates or the encoder's weights.
"""

import numpy as np

from vidtarget.concepts import banks
from vidtarget.concepts.prompts import embed_concepts


def rounded(embeddings: np.ndarray) -> np.ndarray:
    """Each row's direction in whole numbers, which compress to half the size of float16."""
    rows = embeddings.astype(np.float32)
    return np.rint(rows * 1024).astype(np.int16)


def main() -> None:
    arrays = {kind: rounded(embed_concepts(banks.concepts(kind))) for kind in banks.LISTS}
    np.savez_compressed(banks.EMBEDDINGS, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
