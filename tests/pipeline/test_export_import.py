import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tables import make_keys, make_table, tables
from vidtarget.errors import DataError
from vidtarget.pipeline.export import csv_lines, json_lines, write_jpegs, write_lines
from vidtarget.pipeline.import_ import import_table
from vidtarget.store.reading import TableFile
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, dense
from vidtarget.store.writing import write_keyframes, write_table

IDS = st.sampled_from(["007", "1e5", "-mf5P4", "=1+1", "a,b", 'say "hi"', "日本/語", "NA", "a;b"])


@given(tables(IDS))
def test_export_then_import_gives_the_same_bits(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("trip")
    write_table(folder / "a.h5", table)
    (folder / "a.csv").write_text("\n".join(csv_lines(folder / "a.h5")), encoding="utf-8")
    import_table(folder / "a.csv", folder / "b.h5")
    back = TableFile(folder / "b.h5").read()
    np.testing.assert_array_equal(back.values, dense(table.values))
    np.testing.assert_array_equal(back.keys.videos.id, table.keys.videos.id)
    np.testing.assert_array_equal(back.keys.shots.name, table.keys.shots.name)
    np.testing.assert_allclose(back.keys.keyframes.time, table.keys.keyframes.time, atol=1e-6)


def test_import_pool_export_and_info_through_the_command(vt, tmp_path):
    scores, table, pooled = (tmp_path / name for name in ("s.csv", "t.h5", "p.h5"))
    scores.write_text("Video;Shot;Time;dog\nb;s2;3;0,5\na;s1;0;1\nb;s2;2;0,25\nb;s1;0;0\n")
    vt("import", scores, "-o", table)
    assert vt("export", table).stdout.splitlines() == [
        *("video,shot,time,dog", "b,s2,2.0,0.25", "b,s2,3.0,0.5", "b,s1,0.0,0.0", "a,s1,0.0,1.0")
    ]
    vt("pool", table, "--to", "video", "--rule", "max", "-o", pooled)
    lines = vt("export", pooled, "--format", "jsonl").stdout.splitlines()
    assert json.loads(lines[0]) == {"video": "b", "values": {"dog": 0.5}}
    facts = json.loads(vt("info", pooled, "--json").stdout)
    assert (facts["kind"], facts["level"], facts["rows"]) == ("table", "video", 2)
    assert facts["command"].startswith("vt pool ")
    assert "cannot be split" in vt("pool", pooled, "--to", "shot", "-o", table, code=1).stderr
    assert "not a file that `vt` wrote" in vt("export", pooled, "-o", scores, code=1).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,a\nv,1\nv,2\n", "lines 2 and 3: two rows for one video"),
        ("video,a\nv,\n", "line 2: `a` is empty"),
        ("video,a\nv,NaN\n", "line 2.*not a number"),
        ("video,a\nv,1e39\n", "line 2: `a` is too large"),
        ("video,a,a\nv,1,2\n", "2 columns called 'a'"),
    ],
)
def test_import_refuses_what_is_not_a_table(tmp_path, text, message):
    (tmp_path / "s.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        import_table(tmp_path / "s.csv", tmp_path / "t.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["s.csv"]


def test_export_into_head_ends_quietly(tmp_path):
    write_table(tmp_path / "big.h5", make_table(make_keys([[4]] * 500), width=200))
    command = [sys.executable, "-m", "vidtarget", "export", tmp_path / "big.h5"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        assert next(csv.reader([export.stdout.readline().decode()]))[:3] == [
            "video",
            "shot",
            "time",
        ]
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)


def test_exported_images_stay_inside_their_folder(tmp_path):
    keys = make_keys([[1], [1]], ["../up", "/root/deep"])
    write_keyframes(tmp_path / "k.h5", [Keyframes(keys, [b"one", b"two"], Step("keyframes"))])
    write_jpegs(tmp_path / "k.h5", tmp_path / "out")
    assert {path.read_bytes() for path in (tmp_path / "out").rglob("*.jpg")} == {b"one", b"two"}


def test_an_export_replaces_an_earlier_one_but_not_a_users_json_lines(tmp_path):
    table, output = tmp_path / "t.h5", tmp_path / "out.jsonl"
    for seed in (0, 1):
        write_table(table, make_table(make_keys([[1]]).at("video"), seed=seed))
        write_lines(json_lines(table), output, [table])
    assert output.read_text().splitlines() == list(json_lines(table))
    output.write_text(mine := '{"video": "v0", "title": "My only copy"}\n')
    with pytest.raises(DataError, match="not a file that `vt` wrote"):
        write_lines(json_lines(table), output, [table])
    assert output.read_text() == mine
