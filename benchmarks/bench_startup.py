"""How soon `vt --help`, a tab completion and `vt info` answer."""

import sys
from collections.abc import Iterator

from benchmarks.harness import ROOT, Figure, keyframes, process, vt

TAB = "source completions/vt.bash; COMP_WORDS=(vt features --k); COMP_CWORD=2; _vt"


def run() -> Iterator[Figure]:
    typer = process(sys.executable, "-c", "import typer", repeats=10).seconds
    allowed, detail = round(2 * typer + 0.1, 3), f"importing typer: {typer:.3f} s"
    yield Figure("`vt --help`", vt("--help", repeats=10).seconds, "s", None, allowed, detail)
    tab = process("bash", "-c", f"cd '{ROOT}'; {TAB}", repeats=10).seconds
    yield Figure("a tab completion in bash", tab, "s", None, allowed, detail)
    bare = process(sys.executable, "-c", "import h5py", repeats=5).seconds
    seconds = vt("info", keyframes("webclips"), repeats=5).seconds
    yield Figure("`vt info`", seconds, "s", detail=f"importing h5py: {bare:.3f} s")
