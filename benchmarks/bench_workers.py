"""Two workers beside one single-threaded worker: as threads, and as Dask processes on loopback."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from distributed import LocalCluster

from benchmarks.harness import DATA, WORK, Figure, speedup, vt


def run() -> Iterator[Figure]:
    videos = sorted((DATA / "webclips" / "videos").iterdir())
    local = [_seconds(videos, "--jobs", jobs) for jobs in (1, 2)]
    remote = []
    for count in (1, 2):
        addresses = {"host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=count, threads_per_worker=1, **addresses) as cluster:
            _seconds(videos[:12], "--scheduler", cluster.scheduler_address)
            remote.append(_seconds(videos, "--scheduler", cluster.scheduler_address))
    for workers, (one, two) in (("`--jobs 2`", local), ("two Dask workers", remote)):
        name = f"keyframes and embeddings of {len(videos)} web clips, {workers}"
        yield speedup(name, two, one, "one worker", 1.8)


def _seconds(videos: list[Path], *options: object) -> float:
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        frames, table = Path(folder, "K.h5"), Path(folder, "F.h5")
        first = vt("keyframes", *videos, "-o", frames, *options)
        return first.seconds + vt("features", frames, "-o", table, *options).seconds
