"""Feature kinds as steps: making the step for a kind, and applying it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from vidtarget.errors import DataError, UsageError
from vidtarget.features.pooling import unpooled
from vidtarget.features.registry import KINDS, Kind
from vidtarget.learn.problem import Map
from vidtarget.store.reading import Rows
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, Table


@dataclass(frozen=True, eq=False)
class Corpus:
    """What a codebook is learned from."""

    kind: str
    source: Rows[Any]
    videos: np.ndarray
    """Positions of the videos that may be used."""
    size: int | None = None
    """The number of words or topics; None for the kind's default."""
    seed: int = 0
    categories: list[np.ndarray] | None = None
    """With labels: the source's rows for each label, and last those with no label."""
    map: Map = map
    max_failures: str | None = None


def build(kind: str = "embedding", codebook: Step | None = None) -> Step:
    """The step that computes one kind of feature."""
    if kind not in KINDS:
        raise UsageError(f"there is no feature kind {kind!r}. Choose from: {', '.join(KINDS)}.")
    needed, given = KINDS[kind].codebook, codebook.settings["kind"] if codebook else None
    if needed != given:
        remedy = f"Learn one with `vt codebook --kind {needed}`, and name it with --codebook."
        needs = f"a {needed} codebook" if needed else "no codebook"
        raise UsageError(
            f"{kind} features need {needs}, but {f'a {given} one' if given else 'none'} was "
            f"given. {remedy if needed else 'Leave out --codebook.'}"
        )
    module = KINDS[kind].load()
    if hasattr(module, "build"):
        return module.build(kind)
    if codebook:
        return Step(
            "feature", _settings(kind), inputs=codebook.inputs, parts={"codebook": codebook}
        )
    return Step("feature", _settings(kind))


def kind_of(step: Step) -> Kind:
    """The kind that a stored step computes, if this release still computes it the same way."""
    kind = step.settings["kind"]
    if kind not in KINDS or _settings(kind) != step.settings:
        raise DataError(
            f"the model was trained on {kind} features that this vidtarget does not compute in "
            "the same way. Use the release that made it, or train it again."
        )
    return KINDS[kind]


def is_embedding(step: Step) -> bool:
    """Whether a table holds the default feature, pooled or not, from any release of the encoder."""
    return unpooled(step).settings.get("kind") == "embedding"


def apply(step: Step, block: Keyframes | Table) -> Table:
    return kind_of(step).load().extract(block, step)


def _settings(kind: str) -> dict[str, Any]:
    module = KINDS[kind].load()
    return {"kind": kind, **(module.settings(kind) if hasattr(module, "settings") else {})}
