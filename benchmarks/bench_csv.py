"""`vt export` and `vt import` as whole processes, beside pandas and Polars with h5py."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, beside, process, vt
from vidtarget.store.keys import Keys
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table

ROWS, COLUMNS = 30_000, 374
EXPORT = {
    "pandas": """
import sys, h5py, pandas
with h5py.File(sys.argv[1]) as file:
    names = [file[name].asstr()[:] for name in ("videos/id", "columns")]
    pandas.DataFrame(file["values"][:], *names).to_csv(sys.argv[2], index_label="video")
""",
    "Polars": """
import sys, h5py, polars
with h5py.File(sys.argv[1]) as file:
    videos, columns = (list(file[name].asstr()[:]) for name in ("videos/id", "columns"))
    table = polars.DataFrame(file["values"][:], columns, orient="row")
table.insert_column(0, polars.Series("video", videos)).write_csv(sys.argv[2])
""",
}
IMPORT = {
    "pandas": """
import sys, h5py, pandas
table = pandas.read_csv(sys.argv[1], index_col="video", dtype={"video": str})
with h5py.File(sys.argv[2], "w") as file:
    file["values"], file["videos"] = table.to_numpy("float32"), list(table.index)
""",
    "Polars": """
import sys, h5py, polars
table = polars.read_csv(sys.argv[1], schema_overrides={"video": polars.String})
with h5py.File(sys.argv[2], "w") as file:
    file["values"] = table.drop("video").cast(polars.Float32).to_numpy(order="c")
    file["videos"] = table["video"].to_list()
""",
}


def run() -> Iterator[Figure]:
    values = np.random.default_rng(0).random((ROWS, COLUMNS), np.float32)
    keys = Keys.of_videos(f"video{number}" for number in range(ROWS))
    with tempfile.TemporaryDirectory() as folder:
        table, text, other = (Path(folder, name) for name in ("T.h5", "T.csv", "other"))
        write_table(table, Table(keys, tuple(map(str, range(COLUMNS))), values, Step("import")))
        for command, scripts, source, target in (
            ("export", EXPORT, table, text),
            ("import", IMPORT, text, table),
        ):
            ours = vt(command, source, "-o", target, repeats=3)
            for name, script in scripts.items():
                peer = process(sys.executable, "-c", script, source, other, repeats=3)
                yield beside(f"`vt {command}`, {ROWS:,} x {COLUMNS}", ours, peer, name)
