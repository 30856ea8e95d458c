"""One pass over embeddings for all topics, children's content and the built-in prior.

The scores are those of `concepts.scoring`, to within `TOLERANCE`. That module multiplies in
float64, because the last bits of a float32 product depend on a row's place in its batch. Here, for
speed, both sides are rounded to whole numbers whose sums float32 holds exactly, in any order.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from vidtarget.ads.topics import Topics
from vidtarget.audience import prior
from vidtarget.concepts import vocabulary
from vidtarget.concepts.presence import looks_blank, presence
from vidtarget.encoders.siglip import LOGIT_SCALE
from vidtarget.errors import DataError, some
from vidtarget.store.keys import Keys, Level, ranges
from vidtarget.store.step import Step
from vidtarget.store.table import Table

TOLERANCE = 0.01
_BLOCK_ROWS = 256
_LENGTH = 4080
"""Rounding adds at most 14 to a vector's length, so no sum of products passes 2 ** 24."""


@cache
def default_prior() -> Step:
    return prior.build()


@dataclass(frozen=True, eq=False)
class Sightings:
    """What is seen in the rows of a table of embeddings."""

    keys: Keys
    groups: np.ndarray
    """The presence score of each group of topics: (groups, rows)."""
    concepts: np.ndarray
    """The presence score of each concept that is in a group: (concepts, rows)."""
    used: np.ndarray
    """Those concepts' positions in `Topics.names`, ascending."""
    profiles: np.ndarray
    match: np.ndarray
    """As from `prior.estimate`, if that was asked for."""

    def highest(self, level: Level) -> np.ndarray:
        """Each group's best score in each video or shot: (groups, units)."""
        return self._reduce(np.maximum, self.groups, level)

    def mean(self, level: Level) -> np.ndarray:
        """Each group's score over the running time of each video or shot: (groups, units)."""
        weights = self.keys.weights().astype(np.float32)[None]
        sums = self._reduce(np.add, self.groups * weights, level)
        return sums / self._reduce(np.add, weights, level)

    def audience(self, level: Level) -> Table:
        return prior.per_unit(default_prior(), self.profiles, self.match, self.keys, level)

    def evidence(
        self, topics: Topics, groups: np.ndarray, units: np.ndarray, level: Level
    ) -> tuple[np.ndarray, np.ndarray]:
        """For pairs of a group and a unit: its clearest concept, and when that is seen.

        An empty group gives -1 and NaN, and so does the time in a table of pooled rows.
        """
        concepts, times = np.full(len(units), -1), np.full(len(units), np.nan)
        pairs = np.flatnonzero(groups)
        if not len(pairs):
            return concepts, times
        bounds = self.keys.bounds(level)
        sizes = np.diff(bounds)[units[pairs]]
        rows, firsts = ranges(bounds[units[pairs]], sizes), np.cumsum(sizes) - sizes
        scores = self.groups[np.repeat(groups[pairs], sizes), rows]
        leading = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        best = rows[leading[np.searchsorted(leading, firsts)]]
        order = np.argsort(groups[pairs], kind="stable")
        for run in np.split(order, np.flatnonzero(np.diff(groups[pairs][order])) + 1):
            members = topics.groups[groups[pairs[run[0]]]]
            within = self.concepts[np.searchsorted(self.used, members)[:, None], best[run]]
            concepts[pairs[run]] = members[within.argmax(axis=0)]
        if self.keys.level == "keyframe":
            times[pairs] = self.keys.keyframes.time[best]
        return concepts, times

    def _reduce(self, function: np.ufunc, values: np.ndarray, level: Level) -> np.ndarray:
        starts = self.keys.bounds(level)[:-1]
        return values if len(starts) == len(self.keys) else function.reduceat(values, starts, 1)


def look(topics: Topics, embeddings: Table, *, audience: bool) -> Sightings:
    """Score every row. With `audience`, also estimate its profile with the built-in prior."""
    count, background = len(embeddings), len(vocabulary.built_in().concepts)
    used = np.unique(np.concatenate(topics.groups))
    concepts = np.empty((len(used), count), np.float32)
    profiles = np.empty((count * audience, len(prior.COLUMNS)), np.float32)
    match = np.empty(count * audience, np.float32)
    lengths = row_lengths(embeddings)
    vectors, scales = _whole_vectors(topics)
    for start in range(0, count if len(used) or audience else 0, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        logits = _whole(embeddings.values[rows], lengths[rows]) @ vectors
        logits *= scales
        blank = looks_blank(logits[:, len(topics.names) :]) | (lengths[rows] == 0)
        built_in = logits[:, :background]
        concepts[:, rows] = presence(logits.take(used, axis=1), built_in).T * ~blank
        if audience:
            profiles[rows], match[rows] = prior.from_logits(default_prior(), built_in, blank)
    groups = np.zeros((len(topics.groups), count), np.float32)
    for at, members in enumerate(topics.groups[1:], 1):
        groups[at] = concepts[np.searchsorted(used, members)].max(axis=0)
    return Sightings(embeddings.keys, groups, concepts, used, profiles, match)


def row_lengths(embeddings: Table) -> np.ndarray:
    """The norm of each row. NaN is refused, since it would pass every rule."""
    lengths = np.sqrt(np.einsum("rd,rd->r", embeddings.values, embeddings.values))
    if (faulty := ~np.isfinite(lengths)).any():
        keys = embeddings.keys
        videos = dict.fromkeys(keys.videos.id[keys.video_of_row[faulty]])
        raise DataError(
            f"the table has values that are no numbers for {some(videos)}. Make it again."
        )
    return lengths


@lru_cache(maxsize=4)
def _whole_vectors(topics: Topics) -> tuple[np.ndarray, np.ndarray]:
    """The vectors as whole columns (768, vectors), and what turns their products into logits.

    Texts are centred, which changes no score and leaves less to rounding.
    """
    vectors = topics.vectors.copy()
    vectors[: len(topics.names)] -= vectors[: len(vocabulary.built_in().concepts)].mean(axis=0)
    lengths = np.linalg.norm(vectors, axis=1)
    return _whole(vectors, lengths).T, lengths * np.float32(LOGIT_SCALE / _LENGTH**2)


def _whole(rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    scaled = rows * (_LENGTH / np.fmax(lengths, 1e-12))[:, None]
    return np.rint(scaled, out=scaled)
