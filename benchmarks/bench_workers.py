"""Two workers beside one single-threaded worker: as threads, and as Dask processes on loopback."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import dask
from distributed import LocalCluster

from benchmarks.harness import DATA, WORK, Figure, speedup, vt

CLIPS = 160
ROUNDS = 3
"""A virtual machine's speed drifts by several percent in minutes, so the runs alternate."""


QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1s",
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
}


def run() -> Iterator[Figure]:
    yield compare("`--jobs 2`", _on_threads)
    yield compare("two Dask workers", _on_dask)
    with dask.config.set(QUIET):
        yield compare("two Dask workers with quiet monitors", _on_dask)


def compare(workers: str, timed: Callable[[list[Path], int], float]) -> Figure:
    videos = sorted((DATA / "webclips" / "videos").iterdir())[:CLIPS]
    ones, twos = zip(*((timed(videos, 1), timed(videos, 2)) for _ in range(ROUNDS)), strict=True)
    name = f"keyframes and embeddings of {CLIPS} web clips, {workers}"
    figure = speedup(name, min(twos), min(ones), "one worker", 1.8)
    rounds = ", ".join(f"{one / two:.2f}x" for one, two in zip(ones, twos, strict=True))
    return replace(figure, detail=f"{figure.detail}; round by round: {rounds}")


def _on_threads(videos: list[Path], count: int) -> float:
    return _seconds(videos, "--jobs", count)


def _on_dask(videos: list[Path], count: int) -> float:
    addresses = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=count, threads_per_worker=1, **addresses) as cluster:
        _seconds(videos[:12], "--scheduler", cluster.scheduler_address)
        return _seconds(videos, "--scheduler", cluster.scheduler_address)


def _seconds(videos: list[Path], *options: object) -> float:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        frames, table = Path(folder, "K.h5"), Path(folder, "F.h5")
        first = vt("keyframes", *videos, "-o", frames, *options)
        return first.seconds + vt("features", frames, "-o", table, *options).seconds
