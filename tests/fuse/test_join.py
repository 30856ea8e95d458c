"""Joins, against matching each row's key by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables import make_keys
from vidtarget.errors import DataError
from vidtarget.store.join import join
from vidtarget.store.keys import LEVELS, Keys

LAYOUTS = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=3), min_size=1, max_size=5)
NAMES = ["a.h5", "b.h5", "c.h5"]


def spelled(keys):
    """Each row's key as a tuple: video, then shot and time where the level has them."""
    parts = [
        keys.videos.id[keys.video_of_row],
        keys.shots.name[keys.shot_of_row],
        keys.keyframes.time,
    ]
    return list(zip(*parts[: LEVELS.index(keys.level) + 1], strict=True))


@given(
    LAYOUTS, st.lists(st.sampled_from(LEVELS), min_size=2, max_size=3), st.randoms(), st.booleans()
)
def test_rows_are_matched_by_key_in_any_order_and_at_any_level(layout, levels, random, thin):
    whole, tables = make_keys(layout), []
    for level in levels:
        videos = [v for v in range(len(layout)) if not (thin and v and random.random() < 0.3)]
        random.shuffle(videos)
        tables.append(whole.take(whole.rows_of(np.array(videos))).at(level))
    common = set.intersection(*(set(keys.videos.id) for keys in tables))
    finest = whole.at(max(levels, key=LEVELS.index))

    keys, rows = join(tables, NAMES[: len(tables)], "inner")
    assert sorted(spelled(keys)) == sorted(key for key in spelled(finest) if key[0] in common)
    for table, found in zip(tables, rows, strict=True):
        own = spelled(table)
        assert [own[row] for row in found] == [key[: len(own[0])] for key in spelled(keys)]
    if any(len(table.videos) > len(common) for table in tables):
        with pytest.raises(DataError, match="--join inner"):
            join(tables, NAMES[: len(tables)])
    else:
        assert spelled(join(tables, NAMES[: len(tables)]).keys) == spelled(keys)


@pytest.mark.parametrize("how", ["strict", "inner"])
def test_two_segmentations_are_refused(how):
    keys = make_keys([[2, 1], [2]])
    later = replace(keys.shots, end=keys.shots.end + np.array([0, 0, 0.5]))
    for other, what in [
        (replace(keys, shots=later), "shots"),
        (replace(keys, shots=later).at("shot"), "shots"),
        (make_keys([[2, 1], [3]]), "keyframes"),
    ]:
        with pytest.raises(DataError, match=f"different {what} for v1: .* two segmentations"):
            join([keys, other], NAMES[:2], how)


def test_imported_rows_may_be_fewer_rounded_and_without_shot_times(caplog):
    keys = make_keys([[3, 1], [3]])
    part = keys.take(np.array([1, 2, 5]))
    unknown = np.full(2, np.nan)
    part = replace(
        part,
        shots=replace(part.shots, start=unknown, end=unknown),
        keyframes=replace(part.keyframes, time=part.keyframes.time.round(3)),
    )
    assert join([keys, part], NAMES[:2], "inner").rows[0].tolist() == [1, 2, 5]
    assert "a.h5 has 4 keyframes of 2 videos that another table lacks" in caplog.text


def test_videos_may_be_named_by_file_but_some_must_match():
    keys = make_keys([[1], [2]])
    assert join([Keys.of_videos(["v1.mp4", "v0.mp4"]), keys], NAMES[:2]).rows[0].tolist() == [
        1,
        0,
        0,
    ]
    with pytest.raises(DataError, match="no video is in every table"):
        join([keys, Keys.of_videos(["w"])], NAMES[:2], "inner")
