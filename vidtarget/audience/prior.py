"""The built-in prior: an audience for any video, with no training. The op `prior`.

It is the marginalisation of Koch (2011), section 5.2.2, over the built-in concepts c:

    P(cell | x) = sum over c of P(cell | c) P(c | x),   P(cell | c) ~ base(cell) lift(c, cell)

The thesis counts P(cluster | c) in its training videos and trains a detector for each concept. We
use cells of gender and age in place of clusters, fixed lifts, and a softmax over text embeddings.
"""

import numpy as np

from vidtarget.audience import bands, clusters
from vidtarget.audience.base import complete, default_base
from vidtarget.concepts import vocabulary
from vidtarget.concepts.presence import is_blank, logits, presence
from vidtarget.features import kinds
from vidtarget.learn.probabilities import softmax
from vidtarget.messages import log
from vidtarget.store.keys import Keys, Level
from vidtarget.store.step import Step
from vidtarget.store.table import Table

COLUMNS = tuple(bands.column_names())
SOURCE = "built-in prior"

# Below 1, so that an estimate rests on several related concepts and not on the best one alone.
_SHARPNESS = 0.7
# A row whose best concept has a lower presence score matches nothing.
_LEAST_MATCH = 0.15
# A video matches nothing if the rows that match stand for less of its time.
_LEAST_TIME = 0.02


def build(base: Table | None = None) -> Step:
    """The prior's step, on the survey's population or on a table of the user's own profiles."""
    shares = default_base() if base is None else _channel(base)
    audiences = shares * vocabulary.built_in().lifts.clip(0.005)
    return Step(
        "prior",
        {"base": "survey" if base is None else "channel"},
        {"base": shares, "audiences": audiences / audiences.sum(axis=1, keepdims=True)},
        inputs=(kinds.build("embedding"),),
        parts={"background": vocabulary.background()},
    )


def apply(step: Step, table: Table) -> Table:
    """A profile for each video, or for each unit of `step.settings["level"]`.

    Rows count by the time that they stand for. Those that match nothing, such as a black lead-in,
    do not count, and a video with next to nothing else gets the base audience.
    """
    level: Level = step.settings.get("level", "video")
    return per_unit(step, *estimate(step, table.values), table.keys, level)


def per_unit(
    step: Step, profiles: np.ndarray, match: np.ndarray, keys: Keys, level: Level
) -> Table:
    """Pool what `estimate` gives for the rows of `keys` to videos or shots."""
    pooled, matched = _pool(profiles, match > 0, keys, level)
    pooled[matched < _LEAST_TIME] = base_profile(step)
    return Table(keys.at(level), COLUMNS, pooled, step)


def estimate(step: Step, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For embeddings (rows, 768): a profile for each (rows, 14), and how well each matches (rows,).

    The match is the presence score of the best concept. It is 0 for a row that matches nothing,
    whose profile is the base audience.
    """
    background = step.parts["background"]
    return from_logits(step, logits(embeddings, background), is_blank(embeddings, background))


def from_logits(step: Step, found: np.ndarray, blank: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`estimate`, given the built-in concepts' logits (rows, concepts) and which rows are blank."""
    match = presence(found.max(axis=1, keepdims=True), found)[:, 0]
    match[(match < _LEAST_MATCH) | blank] = 0
    profiles = softmax(_SHARPNESS * found) @ step.arrays["audiences"]
    profiles[match == 0] = base_profile(step)
    return profiles.astype(np.float32), match


def base_profile(step: Step) -> np.ndarray:
    """The audience that the lifts multiply, over `COLUMNS`."""
    return step.arrays["base"]


def matched_nothing(estimates: Table) -> np.ndarray:
    """Which rows of a table from `apply` hold the base audience because nothing was recognised."""
    return (estimates.values == base_profile(estimates.step).astype(np.float32)).all(axis=1)


def _pool(
    profiles: np.ndarray, used: np.ndarray, keys: Keys, level: Level
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each unit's used rows, by time, and the share of its time that they stand for."""
    starts = keys.bounds(level if keys.finer_than(level) else keys.level)[:-1]
    weights = keys.weights()
    sums = np.add.reduceat(profiles * (weights * used)[:, None], starts)
    time = np.add.reduceat(weights * used, starts)
    return sums / np.fmax(time, 1e-30)[:, None], time / np.add.reduceat(weights, starts)


def _channel(table: Table) -> np.ndarray:
    """One profile from a user's table: the mean of its rows, by viewers where all have them."""
    columns, profiles, _ = clusters.split(table, "the file given as --base")
    viewers = table.keys.videos.viewers[table.keys.video_of_row]
    mean = np.average(profiles, axis=0, weights=viewers if (viewers > 0).all() else None)
    if len(profiles) > 1:
        log.info(f"the base audience is the mean of {len(profiles):,} profiles")
    own = bands.bands_of(columns)
    if bands.merged_bands(own, bands.PLATFORM_BANDS) != list(bands.PLATFORM_BANDS):
        log.info("ages that the base audience does not give are filled from the default")
    return complete(mean[None], columns, bands.PLATFORM_BANDS)[0]
