"""Chunks that Arrow parses must give what reading row by row gives, faults included."""

import random

import numpy as np
import pytest

from vidtarget.errors import DataError
from vidtarget.readers import batches, text
from vidtarget.readers.sheet import Sheet, cell_text
from vidtarget.store.reading import TableFile

ODD_TEXTS = ['"a,b"', '"two\nlines"', ' "spaced"', 'a"b', '"a""b"', '"a"b"c', "", " ", "é", "'=1"]
ODD_TEXTS += ['"x\n1,2,y"', "NA", "null", "video", "Total", "\ufeffjoined", "a\\", '""']
ODD_NUMBERS = ["", " 2 ", '"3"', "1e3", "+4", "-.5", "5.", "12%", '"1,234.5"', "(7)", "\u22128"]
FAULTS = ["nan", "inf", "1e999", "0x10", "abc", '"open', "1,2,3", "1d3", "--1"]
ODD_LINES = ["", ",,,", "video,1,2,note", "short,1", "Total,1,2,", "long,1,2,x,,", " , , , "]


@pytest.fixture
def by_arrow(monkeypatch):
    """Make chunks tiny, and count those that Arrow parses."""
    monkeypatch.setattr(text, "FIRST_CHUNK", 30)
    monkeypatch.setattr(text, "CHUNK", 120)
    monkeypatch.setattr(batches, "_FEWEST_LINES", 2)
    monkeypatch.setattr("vidtarget.readers.sheet._SAMPLE_CELLS", 12)
    parsed, parse = [], batches._of_chunk

    def counting(*arguments):
        parsed.append(parse(*arguments))
        return parsed[-1]

    monkeypatch.setattr(batches, "_of_chunk", counting)
    return parsed


def document(chance):
    lines = ["video,1,2,note"]
    for number in range(chance.randrange(20, 90)):
        cells = [f"v{number // 3}", f"{chance.random():.4f}", str(chance.randrange(99)), "x"]
        if chance.random() < 0.06:
            cells[chance.choice([0, 3])] = chance.choice(ODD_TEXTS)
        if chance.random() < 0.04:
            cells[chance.choice([1, 2])] = chance.choice(ODD_NUMBERS)
        if chance.random() < 0.004:
            cells[chance.choice([1, 2, 3])] = chance.choice(FAULTS)
        lines.append(chance.choice(ODD_LINES) if chance.random() < 0.02 else ",".join(cells))
    ending = chance.choice(["", "\n", "\n\n", "\nTotal,9,9,\n", "\nTotal,9,9,\n" + "\n" * 200])
    return ("\n".join(lines) + ending).replace("\n", chance.choice(["\n", "\r\n"]))


def in_batches(sheet):
    for batch in batches.batches(sheet, ["video", "note"], [1, 2]):
        texts = [
            [cell_text(cells[code]) for code in codes] for cells, codes in batch.texts.values()
        ]
        numbers = np.where(np.isnan(batch.numbers), None, batch.numbers).T
        yield from zip(batch.lines, *texts, *numbers, strict=True)


def in_rows(sheet):
    for row in sheet:
        yield row.line, row["video"], row["note"], row.number(1), row.number(2)


def outcome(read, path):
    try:
        return list(read(Sheet(path, ["video"])))
    except DataError as error:
        return str(error)


def test_batches_equal_rows(tmp_path, by_arrow, monkeypatch):
    monkeypatch.setattr(batches, "_CELLS_AT_ONCE", 1)  # So that the first fault is met first.
    path, faults = tmp_path / "table.csv", 0
    for seed in range(600):
        path.write_bytes(document(random.Random(seed)).encode())
        wanted = outcome(in_rows, path)
        assert outcome(in_batches, path) == wanted, seed
        faults += isinstance(wanted, str)
    assert 30 < faults < 300
    assert 0.3 < np.mean([parts is not None for parts in by_arrow]) < 0.9


@pytest.mark.parametrize(("delimiter", "mark", "quote"), [(",", ".", '"'), (";", ",", "")])
def test_a_long_table_is_imported_whole(tmp_path, vt, delimiter, mark, quote):
    values = np.random.default_rng(0).integers(-9999, 9999, (30_000, 3)) / 64
    lines = [["video", "shot", "time", "a", "b", "c"]]
    for at, row in enumerate(values.tolist()):
        numbers = (str(number).replace(".", mark) for number in [at / 4, *row])
        lines.append([f"{quote}{at // 30:04}{quote}", str(at % 30 // 2), *numbers])
    (tmp_path / "long.csv").write_text("\r\n".join(map(delimiter.join, lines)))
    vt("import", "long.csv", "-o", "T.h5", cwd=tmp_path)
    table = TableFile(tmp_path / "T.h5").read()
    np.testing.assert_array_equal(table.values, values)
    np.testing.assert_array_equal(table.keys.keyframes.time, np.arange(30_000) / 4)
    assert list(table.keys.videos.id) == [f"{at:04}" for at in range(1000)]
    assert list(table.keys.shots.name) == list(map(str, range(15))) * 1000

    lines[25_000][4] = ""
    (tmp_path / "long.csv").write_text("\n".join(map(delimiter.join, lines)))
    refused = vt("import", "long.csv", "-o", "T.h5", cwd=tmp_path, code=1)
    assert "line 25001: `b` is empty" in refused.stderr


def test_a_user_votes_once_wherever_in_a_long_file(tmp_path, vt):
    rows = [f"v{n % 2},u{n},{20 + 10 * (n % 2)},f" for n in range(40_000)]
    again = [f"v{n % 2}, u{n} ,70,m" for n in range(0, 40_000, 7)]
    (tmp_path / "viewers.csv").write_text("\n".join(["video,user,age,gender", *rows, *again]))
    done = vt("profiles", "viewers.csv", "-o", "P.h5", cwd=tmp_path)
    assert f"{len(again):,} repeats left out" in done.stderr
    table = TableFile(tmp_path / "P.h5").read()
    assert table.keys.videos.viewers.tolist() == [20_000, 20_000]
    assert [table["female:18-24"][0], table["female:25-34"][1]] == [1, 1]
