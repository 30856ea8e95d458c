"""Rebuild the query bank of `vt search`: `python scripts/build_search_bank.py`.

It draws descriptions from the patterns in search_bank.txt and embeds them.
"""

import random
import re
from pathlib import Path

import numpy as np

from vidtarget.encoders import siglip
from vidtarget.search import bank

PATTERNS = Path(__file__).with_name("search_bank.txt")
PER_PATTERN = 40
QUERIES = 1024
"""So many descriptions are kept as embeddings. All of them go into the whitening."""
AXES = 128
RIDGE = 0.01
"""Axes with much less variance than this are left as they are."""


def descriptions(per_pattern: int = PER_PATTERN, seed: int = 0) -> list[str]:
    """Distinct texts, up to `per_pattern` from each pattern."""
    lines = [line for line in PATTERNS.read_text("utf-8").splitlines() if line[:1] not in ("", "#")]
    lists = dict(line.split(" = ") for line in lines if " = " in line)
    chance = random.Random(seed)

    def choose(found: re.Match[str]) -> str:
        return expand(chance.choice((found[1] or lists[found[2]]).split("|")))

    def expand(pattern: str) -> str:
        return re.sub(r"\{([^{}]*)\}|\$(\w+)", choose, pattern)

    patterns = [line for line in lines if " = " not in line]
    drawn = (" ".join(expand(line).split()) for _ in range(per_pattern) for line in patterns)
    return list(dict.fromkeys(drawn))


def save(texts: list[str], embeddings: np.ndarray) -> None:
    variances, axes = np.linalg.eigh(np.cov(embeddings.T))
    shrinkage = 1 - (1 + variances[-AXES:] / RIDGE) ** -0.5
    axes = (axes[:, -AXES:] * np.sqrt(shrinkage)).T.astype(np.float16)
    centre = embeddings.mean(axis=0)
    queries = bank.Bank("", texts, embeddings, centre, axes).whiten(embeddings[:QUERIES])
    steps = np.abs(queries).max(axis=1) / 127
    np.savez_compressed(
        bank.PATH,
        encoder=siglip.IDENTITY,
        descriptions=np.frombuffer("\n".join(texts).encode(), np.uint8),
        queries=np.round(queries / steps[:, None]).astype(np.int8),
        steps=steps.astype(np.float32),
        centre=centre,
        axes=axes,
    )


if __name__ == "__main__":
    drawn = descriptions()
    save(drawn, siglip.embed_texts(drawn))
