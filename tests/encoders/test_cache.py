"""The cache of built graphs, under the things that happen to it on real machines."""

import errno
import os
import shutil
import subprocess
import sys

import pytest

from vidtarget.encoders.cache import cache_folder, cached, keep_newest
from vidtarget.errors import DataError

BUILDER = """
import sys
from vidtarget.encoders.cache import cached

def build(folder):
    (folder / "weights").write_bytes(b"first half, ")
    print("building", flush=True)
    sys.stdin.read()
    (folder / "weights").write_bytes(b"first half, second half")

print("asking", flush=True)
print((cached("model", build) / "weights").read_text())
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("VT_CACHE", str(tmp_path / "cache é"))
    return tmp_path / "cache é"


def build(folder):
    (folder / "weights").write_bytes(b"0123456789")


def never(folder):
    pytest.fail("built again")


def start_builder():
    pipe = subprocess.PIPE
    child = subprocess.Popen([sys.executable, "-c", BUILDER], stdin=pipe, stdout=pipe, text=True)
    assert child.stdout.readline() == "asking\n"
    return child


def test_default_folder_is_in_the_users_cache_directory(monkeypatch, tmp_path):
    monkeypatch.delenv("VT_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "vidtarget"


def test_an_entry_is_built_once_and_may_be_copied(folder, tmp_path, monkeypatch):
    assert cached("model", build) == cached("model", never) == folder / "model"
    shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("VT_CACHE", str(tmp_path / "copy"))
    assert (cached("model", never) / "weights").read_bytes() == b"0123456789"


def test_two_first_runs_at_once_build_once():
    first = start_builder()
    assert first.stdout.readline() == "building\n"
    second = start_builder()
    assert first.communicate("")[0] == second.communicate("")[0] == "first half, second half\n"


def test_a_killed_build_leaves_nothing_that_is_used_or_kept(folder):
    child = start_builder()
    assert child.stdout.readline() == "building\n"
    child.kill()
    child.communicate()
    assert (cached("model", build) / "weights").read_bytes() == b"0123456789"
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["model"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("weights", b"01234"),
        ("weights", b"0123456780"),
        ("weights", None),
        ("manifest.json", b""),
        ("manifest.json", b"[1]"),
        ("manifest.json", None),
    ],
)
def test_a_damaged_entry_is_built_again(name, content):
    path = cached("model", build) / name
    path.unlink()
    if content is not None:
        path.write_bytes(content)
        os.utime(path, (1, 1))
    assert (cached("model", build) / "weights").read_bytes() == b"0123456789"
    cached("model", never)


def test_a_full_disk_gets_a_remedy_and_its_space_back(folder):
    def fill(draft):
        build(draft)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(DataError, match=r"No space left on device\.\nFree 300 MB .* VT_CACHE"):
        cached("model", fill)
    assert not list(folder.rglob("weights"))


def test_a_cache_that_cannot_be_made_gets_a_remedy(folder):
    folder.write_text("a file")
    with pytest.raises(DataError, match="Set VT_CACHE"):
        cached("model", build)


def test_only_the_newest_entries_of_a_family_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("VT_CACHE", str(tmp_path))
    for age, name in enumerate(["topics-c", "topics-a", "topics-b", "model"]):
        entry = cached(name, lambda folder: (folder / "data").write_text("x"))
        os.utime(entry, (1000 - age, 1000 - age))
    keep_newest("topics-", 2)
    assert {path.stem for path in tmp_path.iterdir()} == {"topics-c", "topics-a", "model"}
