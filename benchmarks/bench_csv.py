"""`vt export` and `vt import` as whole processes, beside pandas with h5py."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, process, speedup, vt
from vidtarget.store.keys import Keys
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table

ROWS, COLUMNS = 30_000, 374
EXPORT = """
import sys, h5py, pandas
with h5py.File(sys.argv[1]) as file:
    names = [file[name].asstr()[:] for name in ("videos/id", "columns")]
    pandas.DataFrame(file["values"][:], *names).to_csv(sys.argv[2], index_label="video")
"""
IMPORT = """
import sys, h5py, pandas
table = pandas.read_csv(sys.argv[1], index_col="video", dtype={"video": str})
with h5py.File(sys.argv[2], "w") as file:
    file["values"], file["videos"] = table.to_numpy("float32"), list(table.index)
"""


def run() -> Iterator[Figure]:
    values = np.random.default_rng(0).random((ROWS, COLUMNS), np.float32)
    keys = Keys.of_videos(f"video{number}" for number in range(ROWS))
    with tempfile.TemporaryDirectory() as folder:
        table, text, other = (Path(folder, name) for name in ("T.h5", "T.csv", "other"))
        write_table(table, Table(keys, tuple(map(str, range(COLUMNS))), values, Step("import")))
        for command, script, source, target in (
            ("export", EXPORT, table, text),
            ("import", IMPORT, text, table),
        ):
            peer = process(sys.executable, "-c", script, source, other, repeats=2).seconds
            ours = vt(command, source, "-o", target, repeats=2).seconds
            yield speedup(f"`vt {command}`, {ROWS:,} x {COLUMNS}", ours, peer, "pandas", 2)
