"""What every benchmark uses: where data lives, how to time, and how to state a figure.

A benchmark is a module `bench_NAME.py` whose `run()` yields `Figure`s.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("VT_TEST_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("VT_BENCH_WORK", ROOT / "build" / "bench"))
VT = (sys.executable, "-m", "vidtarget")


@dataclass(frozen=True)
class Figure:
    """One measured number, with its target if it has one and what it was measured against."""

    name: str
    value: float
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def missed(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        return too_low or (self.at_most is not None and not self.value <= self.at_most)


@dataclass(frozen=True)
class Usage:
    """A finished process: wall time, peak memory of it and its children together, and stdout."""

    seconds: float
    megabytes: float
    stdout: str


def speedup(name: str, ours: float, peer: float, peer_name: str, at_least: float | None) -> Figure:
    """State how many times as fast as the peer we are, from both times in seconds."""
    detail = f"{ours:.3g} s; {peer_name}: {peer:.3g} s"
    return Figure(name, peer / ours, "x", at_least=at_least, detail=detail)


def growth(name: str, small: Usage, large: Usage, megabytes: float = 2000) -> list[Figure]:
    """State how a command copes with about ten times the input."""
    detail = f"{small.seconds:.3g} s, then {large.seconds:.3g} s"
    return [
        Figure(f"{name}: time", large.seconds / small.seconds, "x", at_most=12, detail=detail),
        Figure("its peak memory", large.megabytes, "MB", at_most=megabytes),
    ]


def timed(call: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*words: object, repeats: int = 1, cwd: Path = ROOT) -> Usage:
    """Run a command to its end, and return the fastest of the runs."""
    runs = (_watch([str(word) for word in words], cwd) for _ in range(repeats))
    return min(runs, key=lambda usage: usage.seconds)


def vt(*words: object, repeats: int = 1, cwd: Path = ROOT) -> Usage:
    """Run `vt` as a whole process."""
    return process(*VT, *words, repeats=repeats, cwd=cwd)


def made(name: str, make: Callable[[Path], object]) -> Path:
    """A generated input, kept between runs. `make` writes it at the path that it is given."""
    path = WORK / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            make(Path(folder, path.name))
            Path(folder, path.name).rename(path)
    return path


def features(collection: str) -> Path:
    """Default embeddings of one of the real collections, such as `webclips`."""
    return made(f"{collection}/F.h5", lambda out: vt("features", keyframes(collection), "-o", out))


def keyframes(collection: str) -> Path:
    """Default keyframes of one of the real collections."""
    videos = DATA / collection / "videos"
    return made(f"{collection}/K.h5", lambda out: vt("keyframes", videos, "-o", out))


def _watch(words: list[str], cwd: Path) -> Usage:
    import psutil

    peak = 0
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        child = psutil.Popen(words, stdout=out, stderr=err, cwd=cwd)
        polls = 0
        while child.poll() is None:
            polls += 1
            if polls % 10 == 0:
                try:
                    family = [child, *child.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                except psutil.Error:
                    pass
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        if child.returncode:
            print(err.read().decode(errors="replace"), file=sys.stderr)
            raise subprocess.CalledProcessError(child.returncode, words)
        return Usage(seconds, peak / 1e6, out.read().decode())
