"""What a list of campaigns looks for in pictures: their topics, and children's content.

A topic that is the name of a built-in concept is that concept. Any other is scored by its name. A
general word such as `weapons` scores lower than the thing that is seen, so a topic to avoid also
takes in the built-in concepts that are nearest to it in meaning.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidtarget.concepts import vocabulary
from vidtarget.concepts.prompts import embed_concepts, prompts_of
from vidtarget.encoders import siglip
from vidtarget.encoders.cache import cached, keep_newest
from vidtarget.errors import DataError
from vidtarget.readers.campaigns import Campaign
from vidtarget.readers.concepts import Concept
from vidtarget.store.step import digest

_RELATED_COSINE = 0.45
_RIVAL = 0.75
"""A related concept has at least this share of the nearest one's cosine: `dog` is not `cats`."""
_MOST_RELATED = 8
_CACHED_LISTS = 32


@dataclass(frozen=True, eq=False)
class Topics:
    """Concepts in groups. A group is seen in a keyframe as clearly as its clearest concept."""

    names: list[str]
    """The built-in concepts, then the other topics."""
    vectors: np.ndarray
    """The embedding of each name and then of each blank: float32 (rows, 768)."""
    groups: list[np.ndarray]
    """Positions in `names`. Group 0 is empty."""
    wanted: np.ndarray
    """Each campaign's group of wanted topics."""
    avoided: np.ndarray
    children: int
    """The group that marks children's content; 0 if no campaign is age-restricted."""
    related: dict[str, list[int]]
    """The positions in `names` that each topic to avoid stands for."""


def gather(campaigns: Sequence[Campaign]) -> Topics:
    built_in = vocabulary.built_in().concepts
    known = {concept.name for concept in built_in}
    for campaign in campaigns:
        _check_legible(campaign)
    own = sorted({topic for one in campaigns for topic in (*one.topics, *one.avoid)} - known)
    names = [*(concept.name for concept in built_in), *own]
    place = {name: at for at, name in enumerate(names)}
    shipped = vocabulary.background().arrays
    vectors = np.vstack([shipped["texts"], _embed(own), shipped["blanks"]]).astype(np.float32)
    avoided = sorted({topic for campaign in campaigns for topic in campaign.avoid})
    nearest = _related(vectors[[place[topic] for topic in avoided]], vectors[: len(built_in)])
    related = {topic: [place[topic], *more] for topic, more in zip(avoided, nearest, strict=True)}

    groups: dict[tuple[int, ...], int] = {(): 0}

    def group(positions: list[int]) -> int:
        return groups.setdefault(tuple(sorted(set(positions))), len(groups))

    wanted = [group([place[topic] for topic in one.topics]) for one in campaigns]
    shunned = [group([at for topic in one.avoid for at in related[topic]]) for one in campaigns]
    restricted = any(campaign.age_restricted for campaign in campaigns)
    children = group([at for at, one in enumerate(built_in) if one.children and restricted])
    return Topics(
        names,
        vectors,
        [np.array(positions, np.int64) for positions in groups],
        np.array(wanted),
        np.array(shunned),
        children,
        related,
    )


def _check_legible(campaign: Campaign) -> None:
    """The encoder would give an unreadable topic a score too, and that would pass for an answer."""
    for topic in (*campaign.topics, *campaign.avoid):
        if topic.isascii():
            words = [topic]
        else:
            from vidtarget.features.words import tokens

            words = tokens(topic)
        if not all(map(str.isascii, words)) or not any(map(str.isalnum, "".join(words))):
            raise campaign.error(f"the topic {topic!r} cannot be read. Write it in English words.")


def _embed(topics: list[str]) -> np.ndarray:
    """Embeddings (topics, 768). They take longer than matching does, so each list's are cached."""
    if not topics:
        return np.zeros((0, siglip.DIMENSIONS), np.float16)
    concepts = [Concept(topic) for topic in topics]
    prefix = f"{siglip.IDENTITY}-topics-"

    def build(folder: Path) -> None:
        np.save(folder / "topics.npy", embed_concepts(concepts))
        keep_newest(prefix, _CACHED_LISTS - 1)

    try:
        entry = cached(prefix + digest([prompts_of(concept) for concept in concepts]), build)
        return np.load(entry / "topics.npy")
    except (DataError, FileNotFoundError) as error:
        if isinstance(error, DataError) and not isinstance(error.__cause__, OSError):
            raise
        # A cache that is shared may be read-only, or have just dropped this entry.
        return embed_concepts(concepts)


def _related(topics: np.ndarray, concepts: np.ndarray) -> list[list[int]]:
    """The concepts nearest to each topic, once what all texts have in common is taken off."""
    centre = concepts.mean(axis=0)
    first, second = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True)
        for rows in (topics - centre, concepts - centre)
    )
    cosines = first.astype(np.float64) @ second.T
    floors = np.maximum(_RELATED_COSINE, _RIVAL * cosines.max(axis=1))
    return [
        [at for at in np.argsort(-row)[:_MOST_RELATED].tolist() if row[at] >= floor]
        for row, floor in zip(cosines, floors, strict=True)
    ]
