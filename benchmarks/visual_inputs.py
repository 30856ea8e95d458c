"""Codebooks and tables of the classical visual features, made once for all benchmarks."""

from pathlib import Path

from benchmarks import harness
from vidtarget.features.registry import KINDS


def codebook(collection: str, kind: str) -> Path:
    """The default codebook of a kind, learned without labels from a whole real collection."""
    source = _source(collection, kind)
    return harness.made(
        f"{collection}/{kind}-codebook.h5",
        lambda out: harness.vt("codebook", source, "--kind", kind, "-o", out),
    )


def table(collection: str, kind: str) -> Path:
    """One kind of feature for the default keyframes of a real collection."""
    needed = KINDS[kind].codebook
    options = ["--kind", kind, *(["--codebook", codebook(collection, needed)] if needed else [])]
    source = _source(collection, kind)
    return harness.made(
        f"{collection}/{kind}.h5", lambda out: harness.vt("features", source, *options, "-o", out)
    )


def _source(collection: str, kind: str) -> Path:
    return table(collection, "visual-words") if kind == "plsa" else harness.keyframes(collection)
