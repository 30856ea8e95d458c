"""A real Dask scheduler and two worker processes on loopback."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.tables import assert_same
from vidtarget import read
from vidtarget.pipeline.features import features
from vidtarget.pipeline.keyframes import keyframes

distributed = pytest.importorskip("distributed", reason="needs the cluster extra")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def cluster(tmp_path):
    started = []

    def start(*words):
        command = [sys.executable, "-m", "dask", *map(str, words)]
        command += ["--host", "127.0.0.1", "--scheduler-file", str(tmp_path / "scheduler.json")]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        started.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", 0)
        for name in (1, 2):
            start("worker", "--nthreads", 1, "--no-nanny", "--name", name)
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(vt, cluster, catalogue, tmp_path):
    client, workers = cluster
    videos = tmp_path / "videos"
    videos.mkdir()
    for number in range(120):
        os.link(catalogue / f"v0{number % 10}.mp4", videos / f"{number}.mp4")
    remote = ("--scheduler", client.scheduler.address)

    def done_by_each():
        return client.run(lambda dask_worker: dask_worker.state.executed_count).values()

    with ThreadPoolExecutor() as background:
        run = background.submit(vt, "keyframes", "videos", "-o", "k.h5", *remote, cwd=tmp_path)
        wait_for(lambda: min(done_by_each()) >= 3 or run.done())
        workers[0].kill()
        assert not Path(tmp_path, "k.h5").exists()
        assert "120 of 120 done" in run.result().stderr
    vt("features", tmp_path / "k.h5", "--kind", "correlogram", "-o", tmp_path / "f.h5", *remote)

    keyframes([videos], tmp_path / "local-k.h5")
    features(tmp_path / "local-k.h5", tmp_path / "local-f.h5", kind="correlogram")
    for name in ("k.h5", "f.h5"):
        assert_same(read(tmp_path / name), read(tmp_path / f"local-{name}"))

    labels = tmp_path / "labels.csv"
    labels.write_text("video,label\n" + "".join(f"{n},c{n % 5 % 2}\n" for n in range(40)))
    for name, where in (("remote.h5", remote), ("local.h5", ())):
        vt("train", tmp_path / "f.h5", "--labels", labels, "-o", tmp_path / name, *where)
    assert read(tmp_path / "remote.h5").fingerprint == read(tmp_path / "local.h5").fingerprint
