from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables import assert_same, make_keys, make_table, tables
from vidtarget.errors import DataError
from vidtarget.features import pooling
from vidtarget.store.files import read_model, read_records, write_model, write_records
from vidtarget.store.keys import Videos, texts
from vidtarget.store.names import find_videos
from vidtarget.store.reading import KeyframesFile, TableFile
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, Records, concat, dense
from vidtarget.store.writing import write_keyframes, write_table


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "file.h5"


@given(tables(), st.integers(1, 6))
def test_a_table_reads_back_whole_and_in_chunks(path, table, rows):
    videos = np.arange(len(table.keys.videos))
    write_table(path, (table.take(table.keys.rows_of(videos[[video]])) for video in videos))
    file = TableFile(path)
    assert_same(file.read(), table)
    assert_same(concat(list(file.chunks(rows=rows))), table)
    shuffled = np.random.default_rng(rows).permutation(len(table))
    np.testing.assert_array_equal(dense(file.values(shuffled)), dense(table.values)[shuffled])


def test_a_table_larger_than_one_piece_is_readable_with_plain_h5py(path):
    table = make_table(make_keys([[5, 5]] * 300), width=700)
    write_table(path, (table.take(np.arange(at, at + 100)) for at in range(0, 3000, 100)))
    assert_same(TableFile(path).read(), table)
    with h5py.File(path) as file:
        np.testing.assert_array_equal(file["values"], table.values)
        assert file["videos/id"].asstr()[299] == "v299"


@given(st.lists(st.binary(min_size=1), min_size=3, max_size=3))
def test_keyframes_read_back(path, jpegs):
    keyframes = Keyframes(make_keys([[2], [1]]), jpegs, Step("keyframes"))
    write_keyframes(path, [keyframes])
    assert_same(KeyframesFile(path).read(), keyframes)
    assert KeyframesFile(path).jpegs(np.array([2, 0])) == [jpegs[2], jpegs[0]]


@given(st.lists(st.text(st.characters()) | st.just("long " * 500)))
def test_any_text_reads_back(path, lines):
    columns = {"z/%2F": texts(lines), "a": np.arange(len(lines))}
    write_records(path, Records("hits", columns, {"more": {"x": np.ones(2, bool)}}, {"n": 1}))
    records = read_records(path)
    assert [list(row.items()) for row in records.rows()] == [
        [("z/%2F", line), ("a", number)] for number, line in enumerate(lines)
    ]
    assert records.notes == {"n": 1}
    assert records.extras["more"]["x"].dtype == bool


def test_a_nested_model_keeps_its_parts_once(path):
    codebook = Step("codebook", {"kind": "plsa"}, {"topics": np.eye(3), "gain": np.array(2.0)})
    feature = Step("feature", parts={"codebook": codebook})
    first = Step("detectors", arrays={"trained_on": texts(["a"])}, inputs=(feature,))
    top = Step("fuse", {"rule": "max"}, inputs=(first, feature), notes={"MAP": 0.5})
    write_model(path, top)
    stored = read_model(path)
    assert (stored.fingerprint, stored.notes) == (top.fingerprint, {"MAP": 0.5})
    assert stored.inputs[0].inputs[0] is stored.inputs[1]
    assert stored.trained_on() == {"a"}
    assert replace(codebook, arrays={"topics": 2 * np.eye(3)}).fingerprint != codebook.fingerprint


@given(
    tables(levels=["keyframe"]),
    st.sampled_from(["shot", "video"]),
    st.sampled_from(["mean", "max"]),
)
def test_pooling_equals_a_loop(table, level, rule):
    pooled = pooling.apply(pooling.build(table.step, level, rule), table)
    units = table.keys.shot_of_row if level == "shot" else table.keys.video_of_row
    wanted = [
        getattr(dense(table.values)[units == unit], rule)(axis=0) for unit in np.unique(units)
    ]
    np.testing.assert_allclose(dense(pooled.values), wanted, atol=1e-6)
    assert (pooled.keys.level, pooled.sparse) == (level, table.sparse)


def test_weights_follow_running_time():
    keys = make_keys([[1, 2], [1]])
    keys.shots.end[0] = 6
    np.testing.assert_allclose(keys.weights(), [0.75, 0.125, 0.125, 1])


def test_videos_are_found_by_any_of_their_names():
    videos = Videos.of(
        id=["news/café", "007", "a/same", "b/same"],
        path=["/v/news/café.MP4", "/v/007.webm", "/v/a/same.mp4", "/v/b/same.mp4"],
        alias=["", "-mf5P4", "", ""],
    )
    names = ["news/café", "cafe\u0301.MP4", "D:\\x\\news\\café.MP4", "./v/007.webm", "-mf5P4", "7"]
    assert find_videos(videos, names, "labels.csv").tolist() == [0, 0, 0, 1, 1, -1]
    with pytest.raises(DataError, match="fits both a/same and b/same"):
        find_videos(videos, ["same.mp4"], "labels.csv")
