"""A simulated catalogue: histograms that show each video's concept, and audiences to match."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from tests.tables import make_keys
from vidtarget.audience import bands, clusters
from vidtarget.store.files import read_model
from vidtarget.store.keys import Keys
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table

CONCEPTS = ("boats", "cakes", "cars", "cats", "games", "news")


@dataclass
class Catalogue:
    """120 videos of 3 keyframes in 2 shots. Those from 90 on are not in `train.csv`."""

    folder: Path
    features: Table
    concepts: np.ndarray
    audience: Table

    def __truediv__(self, name):
        return self.folder / name

    def sheet(self, name, header, rows):
        with (self / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return self / name

    def table(self, name, table, kind="table"):
        write_table(self / name, table, kind=kind)
        return self / name

    def model(self):
        return read_model(self / "M.h5")


@pytest.fixture
def catalogue(tmp_path):
    random = np.random.default_rng(0)
    keys, concepts = make_keys([[2, 1]] * 120), np.arange(120) % 6
    ids = keys.videos.id
    looks = random.dirichlet(np.ones(16), 120) + 0.25 * np.eye(16)[concepts]
    counts = random.poisson(300 * looks[keys.video_of_row])
    names = [f"word:{number}" for number in range(16)]
    features = Table(keys, names, counts / counts.sum(axis=1, keepdims=True), Step("import"))

    cells, tastes = bands.column_names(), random.dirichlet(np.ones(14), 3)
    likes = tastes[np.where(random.random(120) < 0.1 * (concepts > 2), 0, concepts % 3)]
    viewers = random.integers(20, 300, 120)
    shares = random.multinomial(viewers, likes) / viewers[:, None]
    profiles = Table(Keys.of_videos(ids, viewers=viewers), cells, shares, Step("profiles"))
    arrays = {"centres": tastes.astype(np.float32), "names": np.array(list("abc"), object)}
    audience = clusters.apply(Step("clusters", {"columns": cells}, arrays), profiles)

    made = Catalogue(tmp_path, features, concepts, audience)
    made.table("F.h5", features)
    made.table("P.h5", profiles)
    made.table("C.h5", audience, "clusters")
    rows = [(video, CONCEPTS[concepts[n]], n // 2) for n, video in enumerate(ids)]
    made.sheet("labels.csv", "video,label,group", rows)
    made.sheet("train.csv", "video,label,group", rows[:90])
    return made
