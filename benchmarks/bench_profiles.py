"""`vt profiles` on millions of simulated viewers, beside a pandas script, and `vt cluster`."""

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


def run() -> Iterator[Figure]:
    viewers = harness.made(f"viewers-{ROWS}.csv", _simulate)
    with TemporaryDirectory() as folder:
        profiles = Path(folder, "profiles.h5")
        ours = harness.vt("profiles", viewers, "-o", profiles)
        peer = harness.process(sys.executable, "-c", PANDAS, viewers, Path(folder, "peer.csv"))
        cluster = harness.vt("cluster", profiles, "-o", Path(folder, "clusters.h5"))
    name = f"profiles from {ROWS:,} simulated viewers"
    yield harness.speedup(name, ours.seconds, peer.seconds, "pandas", at_least=None)
    yield Figure(f"{name}: memory", ours.megabytes, "MB", detail=f"pandas: {peer.megabytes:.0f} MB")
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
