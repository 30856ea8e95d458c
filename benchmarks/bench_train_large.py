"""Training at the size of Koch (2011): 105 concepts, 100,000 keyframes, 2,000 simulated words."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure
from vidtarget.store.keys import Frames, Keys, Shots, Videos
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table

CONCEPTS, VIDEOS, KEYFRAMES, WORDS = 105, 5000, 20, 2000
TOPICS, PATCHES = 300, 3000


def run() -> Iterator[Figure]:
    table = harness.made("train-large/F.h5", lambda out: write_table(out, _chunks()))
    labels = harness.made("train-large/labels.csv", _write_labels)
    for classifier in ("pamir", "chi2"):
        model = harness.WORK / "train-large" / f"{classifier}.h5"
        options = "--independent", "--classifier", classifier, "--json"
        usage = harness.vt("train", table, "--labels", labels, *options, "-o", model)
        quality = json.loads(usage.stdout)["summary"]
        name = f"{classifier}, {CONCEPTS} concepts x {VIDEOS * KEYFRAMES:,} keyframes"
        yield Figure(f"{name}: time", usage.seconds, "s", detail=f"simulated words; {quality}")
        yield Figure(f"{name}: peak memory", usage.megabytes, "MB", at_most=4000)


def _chunks() -> Iterator[Table]:
    """A keyframe mixes topics of its own, its video's, and faintly its concept's."""
    random = np.random.default_rng(0)
    topics = random.dirichlet(np.full(WORDS, 0.05), TOPICS)
    columns = tuple(f"word:{number}" for number in range(WORDS))
    for videos in np.split(np.arange(VIDEOS), VIDEOS // 100):
        video = np.arange(len(videos)).repeat(KEYFRAMES)
        mixtures = random.dirichlet(np.full(TOPICS, 0.03), len(video))
        mixtures += random.dirichlet(np.full(TOPICS, 0.03), len(videos))[video]
        mixtures[np.arange(len(video)), videos[video] % CONCEPTS] += 0.05
        counts = random.poisson(PATCHES / 2 * mixtures @ topics)
        keys = Keys(
            "keyframe",
            Videos.of(id=[f"v{number}" for number in videos]),
            Shots.of(video=np.arange(len(videos)), name=["0"] * len(videos)),
            Frames.of(shot=video, time=np.arange(len(video)) % KEYFRAMES),
        )
        yield Table(keys, columns, counts / counts.sum(axis=1, keepdims=True), Step("import"))


def _write_labels(path: Path) -> None:
    rows = [(f"v{number}", f"concept {number % CONCEPTS}") for number in range(VIDEOS)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("video", "label"), *rows])
