"""`vt profiles` on millions of simulated viewers, beside pandas and Polars, and `vt cluster`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure

ROWS = 3_000_000
VIDEOS = 30_000

PANDAS = """
import sys
import pandas as pd
rows = pd.read_csv(sys.argv[1], dtype={"video": str, "user": str}).dropna()
rows = rows[rows.age.between(13, 95)].drop_duplicates(["video", "user"])
band = pd.cut(rows.age, [12, 17, 24, 34, 44, 54, 64, 74, 95])
counts = rows.groupby(["video", "gender", band]).size().unstack([1, 2], fill_value=0)
counts = counts[counts.sum(axis=1) >= 20]
counts.div(counts.sum(axis=1), axis=0).to_csv(sys.argv[2])
"""
POLARS = """
import sys
import polars as pl
rows = pl.scan_csv(sys.argv[1], schema_overrides={"video": pl.String, "user": pl.String})
rows = rows.drop_nulls().filter(pl.col("age").is_between(13, 95))
rows = rows.unique(["video", "user"], keep="first")
band = pl.sum_horizontal(pl.col("age") > last for last in [17, 24, 34, 44, 54, 64, 74])
counts = rows.group_by("video", "gender", band=band).len().collect()
total = pl.col("len").sum().over("video")
shares = counts.filter(total >= 20).with_columns(pl.col("len") / total)
shares.pivot(["gender", "band"], index="video", values="len").fill_null(0).write_csv(sys.argv[2])
"""


def run() -> Iterator[Figure]:
    viewers = harness.made(f"viewers-{ROWS}.csv", _simulate)
    with TemporaryDirectory() as folder:
        profiles = Path(folder, "profiles.h5")
        ours = harness.vt("profiles", viewers, "-o", profiles, repeats=3)
        for name, script in (("pandas", PANDAS), ("Polars", POLARS)):
            words = (sys.executable, "-c", script, viewers, Path(folder, "peer.csv"))
            peer = harness.process(*words, repeats=3)
            yield harness.beside(f"profiles from {ROWS:,} simulated viewers", ours, peer, name)
        cluster = harness.vt("cluster", profiles, "-o", Path(folder, "clusters.h5"))
    yield Figure(f"clustering {VIDEOS:,} profiles", cluster.seconds, "s")


def _simulate(path: Path) -> None:
    random = np.random.default_rng(0)
    videos = np.sort(random.integers(VIDEOS, size=ROWS))
    users = random.integers(ROWS // 2, size=ROWS)
    ages = (11 + random.gamma(3, random.uniform(2, 10, VIDEOS)[videos])).astype(int)
    female = random.random(ROWS) < random.beta(2, 2, VIDEOS)[videos]
    columns = (videos, users, ages, np.where(female, "female", "male"))
    with path.open("w", encoding="utf-8") as file:
        file.write("video,user,age,gender\n")
        rows = zip(*(column.tolist() for column in columns), strict=True)
        file.writelines(f"video{v},user{u},{age},{gender}\n" for v, u, age, gender in rows)
