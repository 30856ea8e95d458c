"""Scenes: runs of neighbouring shots that look related.

A cut is within a scene if some shot shortly before it resembles some shot shortly after it, so a
dialogue that goes back and forth stays whole. Resemblance is the cosine of shots' mean embeddings.
Koch (2011, section 5.2) wants an audience for each such part, as for one report in the news.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vidtarget.features.pooling import pool
from vidtarget.store.keys import Keys, Shots, texts
from vidtarget.store.table import Block, Table

NEW_SCENE = 0.3
"""The change from which a cut starts a scene."""
SHORTEST_SECONDS = 1.5
_SHOTS_AROUND = 4
_SECONDS_AROUND = 10.0
_OWN_PAIR = 0.25
"""The weight of the two shots that meet at the cut, beside the most alike pair around it."""


def changes(embeddings: Table) -> np.ndarray:
    """How much changes where each shot starts: 0 for nothing, about 0.5 for another subject.

    Shape (shots,). The first shot of a video has infinity.
    """
    shots = embeddings.keys.shots
    means = pool(embeddings.values, embeddings.keys.bounds("shot"), "mean")
    means /= np.fmax(np.linalg.norm(means, axis=1, keepdims=True), 1e-12)
    nearest, own = np.full((2, len(shots)), -np.inf)
    for apart in range(1, min(2 * _SHOTS_AROUND, len(shots))):
        early = np.flatnonzero(shots.video[:-apart] == shots.video[apart:])
        cosines = np.einsum("sd,sd->s", means[:-apart], means[apart:])[early]
        if apart == 1:
            own[early + 1] = cosines
        for before in range(max(1, apart + 1 - _SHOTS_AROUND), min(apart, _SHOTS_AROUND) + 1):
            cuts = early + before
            away = np.fmax(
                shots.end[cuts - 1] - shots.end[early],
                shots.start[early + apart] - shots.start[cuts],
            )
            near = ~(away > _SECONDS_AROUND)
            nearest[cuts[near]] = np.maximum(nearest[cuts[near]], cosines[near])
    return 1 - (1 - _OWN_PAIR) * nearest - _OWN_PAIR * own


def scene_starts(shots: Shots, change: np.ndarray) -> np.ndarray:
    """The first shot of each scene. One that is too short joins the more alike neighbour."""
    starts = np.flatnonzero(change >= NEW_SCENE)
    while len(starts):
        lengths = shots.end[np.r_[starts[1:], len(shots)] - 1] - shots.start[starts]
        edges = np.r_[change[starts], np.inf]
        short = np.flatnonzero(lengths < SHORTEST_SECONDS)
        weaker = np.unique(short + (edges[short + 1] < edges[short]))
        weaker = weaker[np.isfinite(edges[weaker])]
        if not len(weaker):
            break
        # Of neighbours, the weakest goes first: the scenes around it may then be long enough.
        going = np.full(len(edges) + 1, np.inf)
        going[weaker] = edges[weaker]
        first = (going[weaker] < going[weaker - 1]) & (going[weaker] <= going[weaker + 1])
        starts = np.delete(starts, weaker[first])
    return starts


def as_scenes(table: Block, starts: np.ndarray) -> Block:
    """The same keyframes, with each scene as one shot, numbered from 1 in each video."""
    shots, frames = table.keys.shots, table.keys.keyframes
    videos = shots.video[starts]
    numbers = np.arange(len(starts)) - np.searchsorted(videos, videos) + 1
    said = np.split(shots.text, starts[1:])
    scenes = replace(
        shots.take(starts),
        name=texts(map(str, numbers.tolist())),
        end=np.maximum.reduceat(shots.end, starts),
        text=texts(" ".join(filter(None, parts)) for parts in said),
    )
    scene_of_frame = np.searchsorted(starts, frames.shot, "right") - 1
    keys = Keys("keyframe", table.keys.videos, scenes, replace(frames, shot=scene_of_frame))
    return replace(table, keys=keys)


def find_scenes(embeddings: Table) -> np.ndarray:
    """The first shot of each scene."""
    return scene_starts(embeddings.keys.shots, changes(embeddings))
