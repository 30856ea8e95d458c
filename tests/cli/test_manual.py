"""The generated pages are current, and work in `man` and in the real shells."""

import os
import pty
import select
import shutil
import subprocess
import sys
import time

import pytest

import vidtarget
from scripts.manual.pages import ROOT, generated
from vidtarget.cli.main import JOBS, NAMES

CASES = [
    ("vt key", "keyframes"),
    ("vt -q keyframes --max", "--max-failures"),
    ("vt features x.h5 --kind corr", "correlogram"),
    ("vt features x.h5 --kind=corr", "correlogram"),
    ("vt score cli", "clip.mp4"),
    ("vt score x --model mod", "model.h5"),
]


def needs(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def test_generated_files_are_current():
    files = generated()
    stale = [name for name, text in files.items() if (ROOT / name).read_text("utf-8") != text]
    assert not stale, "run `make manual`"
    assert {f"man/{page.name}" for page in (ROOT / "man").iterdir()} <= set(files)


def test_man_shows_every_page_without_a_warning():
    for page in sorted((ROOT / "man").iterdir()):
        command = [needs("man"), "--warnings", "--local-file", page]
        env = os.environ | {"MANWIDTH": "100", "LC_ALL": "C.UTF-8"}
        shown = subprocess.run(command, capture_output=True, encoding="utf-8", env=env, check=True)
        assert not shown.stderr
        assert f"{page.stem} - " in shown.stdout


def wait_for(screen, wanted):
    shown, deadline = b"", time.monotonic() + 30
    while wanted.encode() not in shown:
        assert time.monotonic() < deadline, shown
        if select.select([screen], [], [], 0.1)[0]:
            shown += os.read(screen, 65536)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clip.mp4").touch()
    (tmp_path / "model.h5").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        (["bash", "--norc", "-i"], f"source '{ROOT}/completions/vt.bash'"),
        (["zsh", "-f", "-i"], f"fpath+=('{ROOT}/completions'); autoload compinit; compinit -u -D"),
    ],
    ids=["bash", "zsh"],
)
def test_a_tab_completes(shell, setup, folder):
    needs(shell[0])
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    env = os.environ | {"TERM": "xterm", "HOME": str(folder)}
    process = subprocess.Popen(shell, cwd=folder, env=env, start_new_session=True, **streams)
    try:
        echo = 'PS1=ready$((1))\\>; vt() { echo "<${@: -1}>"; }'
        os.write(screen, f"{setup}; {echo}\n".encode())
        wait_for(screen, "ready1>")
        for typed, completed in CASES:
            os.write(screen, f"{typed}\t\n".encode())
            wait_for(screen, f"{completed}>")
    finally:
        process.kill()
        process.wait()
        os.close(screen)
        os.close(terminal)


def test_fish_completes(folder):
    for typed, completed in CASES:
        script = f"source '{ROOT}/completions/vt.fish'; complete -C '{typed}'"
        command = [needs("fish"), "--no-config", "-c", script]
        offered = subprocess.run(command, capture_output=True, text=True, cwd=folder, check=True)
        assert offered.stdout.split()[0].endswith(completed)


def test_help_groups_the_commands_and_version_is_plain(vt):
    shown = vt("--help").stdout
    assert all(f"\n{job}:\n" in shown for job in JOBS)
    assert all(f"\n  {name} " in shown for name in NAMES)
    assert vt("--version").stdout == f"vt {vidtarget.__version__}\n"
    assert "Did you mean 'score'" in vt("scor", code=2).stderr


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "h5py", "rich"}),
        (["info", "tests/fixtures/v1/model.h5"], {"cv2", "sklearn", "onnxruntime", "torch", "av"}),
        (["info", "tests/fixtures/v1/table.h5"], {"cv2", "sklearn", "onnxruntime", "numba"}),
    ],
)
def test_light_commands_import_nothing_heavy(words, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "vidtarget", *words]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & unwanted
