"""Images and texts as unit vectors in one space, by SigLIP on onnxruntime.

The model is that of Zhai, Mustafa, Kolesnikov and Beyer, "Sigmoid Loss for Language Image
Pre-Training" (ICCV 2023), with its linear layers quantised to 8 bits. Each image or text is run
on its own, so its embedding depends neither on its batch nor on the number of threads.
"""

from __future__ import annotations

import shutil
import string
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidtarget.encoders.cache import cached
from vidtarget.encoders.hub import Source, fetch
from vidtarget.encoders.runtime import Network, run_each
from vidtarget.messages import log

if TYPE_CHECKING:
    from sentencepiece import SentencePieceProcessor

SOURCE = Source(
    repository="google/siglip-base-patch16-224",
    revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    megabytes=813,
    variable="VT_ENCODER",
    files={
        "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
        "spiece.model": "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
    },
)
GRAPH_VERSION = 1
IDENTITY = f"{SOURCE.name}-v{GRAPH_VERSION}"
STATISTICS = Path(__file__).parents[1] / "data" / "siglip_statistics.npz"

DIMENSIONS = 768
MAX_TOKENS = 64
# The model's own factor from the cosine of an image and a text to their logit.
LOGIT_SCALE = float(np.exp(4.7649970054626465))

_END = 1
_NO_PUNCTUATION = str.maketrans("▁", " ", string.punctuation)


def load_images() -> None:
    """Load the image tower now, so that `embed_images` need not."""
    _IMAGES.load()


def embed_images(images: Iterable[np.ndarray], *, threads: int = 1) -> np.ndarray:
    """Embed RGB images, uint8 (height, width, 3) of any size, as unit rows, float32 (n, 768)."""
    pixels = map(np.ascontiguousarray, images)
    return _unit_rows(run_each(_IMAGES.load(), pixels, threads=threads))


def embed_texts(texts: Iterable[str], *, threads: int = 1) -> np.ndarray:
    """Embed texts as unit rows, float32 (n, 768). Only a text's first 64 tokens are read."""
    tokens = [tokenise(text)[None] for text in texts]
    if not tokens:
        return _unit_rows([])
    distinct, places = np.unique(tokens, axis=0, return_inverse=True)
    return _unit_rows(run_each(_TEXTS.load(len(distinct)), distinct, threads=threads))[places]


def count_tokens(text: str) -> int:
    """The tokens in a text, with the one that ends it. Past `MAX_TOKENS`, the rest is not read."""
    return len(_pieces(text)) + 1


def tokenise(text: str) -> np.ndarray:
    """The model's input for a text, int32 (64,): cut or padded, and ending in the end token."""
    pieces = _pieces(text)[: MAX_TOKENS - 1]
    return np.array(pieces + [_END] * (MAX_TOKENS - len(pieces)), np.int32)


def _unit_rows(outputs: Iterable[np.ndarray]) -> np.ndarray:
    rows = (output[0] / np.sqrt(np.square(output).sum()) for output in outputs)
    return np.fromiter(rows, np.dtype((np.float32, DIMENSIONS)))


def _pieces(text: str) -> list[int]:
    plain = " ".join(text.lower().translate(_NO_PUNCTUATION).split())
    return _tokeniser().encode(plain.encode(errors="ignore"))


@cache
def _tokeniser() -> SentencePieceProcessor:
    from sentencepiece import SentencePieceProcessor

    name = "spiece.model"
    entry = cached(
        f"{SOURCE.name}-tokens", lambda to: shutil.copyfile(fetch(SOURCE)[name], to / name)
    )
    return SentencePieceProcessor(model_proto=(entry / name).read_bytes())


def _build(kind: str, folder: Path, signed: bool) -> None:
    from vidtarget.encoders.graph import Graph
    from vidtarget.encoders.towers import Tower
    from vidtarget.encoders.weights import Weights

    files = fetch(SOURCE)
    log.info(f"Preparing the {kind} encoder for this machine, this once.")
    with Graph(folder) as graph, np.load(STATISTICS) as statistics:
        tower = Tower(graph, statistics, signed)
        write = tower.write_image if kind == "image" else tower.write_text
        write(Weights(files["model.safetensors"]))


_IMAGES = Network(f"{IDENTITY}-image", partial(_build, "image"))
_TEXTS = Network(f"{IDENTITY}-text", partial(_build, "text"))
