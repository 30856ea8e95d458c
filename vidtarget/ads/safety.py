"""The rules that keep a campaign off a video. Each holds for the whole video, scenes included."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidtarget.ads.sightings import TOLERANCE, Sightings
from vidtarget.ads.topics import Topics
from vidtarget.concepts.scoring import SEEN
from vidtarget.readers.campaigns import Campaign
from vidtarget.store.keys import Keys

MOST_MINORS = 0.25
"""The share under 18 from which the UK advertising code bars alcohol ads."""
RULES = ("", "children", "minors", "avoid", "unseen")
"""By their codes. Where several apply, the first is reported."""
CLEAR, CHILDREN, MINORS, AVOID, UNSEEN = range(len(RULES))
GAPS = (
    "",
    "only a part of the video could be decoded",
    "its shots do not cover the whole video",
    "only a sample of its shots was looked at",
)
_UNCOVERED_SECONDS = 1.0


@dataclass(frozen=True, eq=False)
class Minors:
    """The share of each video's or scene's audience that is under 18."""

    share: np.ndarray
    from_prior: np.ndarray
    """Where the audience table could not tell, and the built-in prior did."""


def any_shot_rule(campaign: Campaign) -> bool:
    """Whether one shot can block the campaign."""
    return campaign.age_restricted or bool(campaign.avoid)


def gaps(keys: Keys, *, every_shot: bool) -> np.ndarray:
    """For each video, the position in `GAPS` of why some of it was not seen."""
    if not every_shot or keys.level != "keyframe":
        return np.full(len(keys.videos), 3)
    covered = np.bincount(keys.shots.video, keys.shots.end - keys.shots.start)
    uncovered = keys.videos.duration - covered > _UNCOVERED_SECONDS
    return np.select([keys.videos.damage != "", uncovered], [1, 2])


def blocks(
    campaigns: Sequence[Campaign],
    topics: Topics,
    sightings: Sightings,
    *,
    videos: np.ndarray,
    minors: np.ndarray,
    unseen: np.ndarray,
) -> np.ndarray:
    """The code of the rule that blocks each pair, or `CLEAR`: int8 (campaigns, units).

    A unit is a video or a scene. `videos` gives each unit's video, `minors` its share under 18,
    and `unseen` whether its video has a gap.
    """
    seen = (sightings.highest("video") >= SEEN - TOLERANCE)[:, videos]
    restricted = np.array([campaign.age_restricted for campaign in campaigns])[:, None]
    ruled = np.array([any_shot_rule(campaign) for campaign in campaigns])[:, None]
    codes = np.zeros((len(campaigns), len(videos)), np.int8)
    codes[ruled & unseen] = UNSEEN
    codes[seen[topics.avoided]] = AVOID
    codes[restricted & ~(minors < MOST_MINORS)] = MINORS
    codes[restricted & seen[topics.children]] = CHILDREN
    return codes
