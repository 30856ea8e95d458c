"""Files from strangers, and damaged ones, are refused with a message."""

import subprocess
import sys

import h5py
import numpy as np
import pytest

from tests.tables import make_keys, make_table
from vidtarget.errors import DataError
from vidtarget.store.files import read_model, write_model
from vidtarget.store.reading import KeyframesFile, TableFile
from vidtarget.store.step import Step
from vidtarget.store.writing import write_table


@pytest.fixture
def path(tmp_path):
    write_table(tmp_path / "table.h5", make_table(make_keys([[2], [1, 1]])))
    return tmp_path / "table.h5"


def external_link(file, other):
    file["values"] = h5py.ExternalLink(other, "values")


def soft_link(file, other):
    file["values"] = h5py.SoftLink("/columns")


def external_storage(file, other):
    file.create_dataset("values", (4, 3), "f4", external=[(other, 0, 48)])


def virtual_dataset(file, other):
    layout = h5py.VirtualLayout((4, 3), "f4")
    layout[:] = h5py.VirtualSource(other, "values", (4, 3))
    file.create_virtual_dataset("values", layout)


def huge_claim(file, other):
    file.create_dataset("values", (2**30, 2**10), "f4", chunks=(1, 1024))


def compressed(file, other):
    file.create_dataset("values", data=np.zeros((4, 3), "f4"), compression="gzip")


def pickled(file, other):
    file["values"] = np.void(b"a pickle would be stored like this")


def wrong_shape(file, other):
    file["values"] = np.zeros((5, 3), "f4")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (external_link, "points to other data"),
        (soft_link, "points to other data"),
        (external_storage, "points to other data"),
        (virtual_dataset, "points to other data"),
        (huge_claim, "claims 4,398,046,511,104 bytes"),
        (compressed, "not a plain"),
        (pickled, "not a plain"),
        (wrong_shape, "do not fit"),
    ],
)
def test_a_crafted_table_is_refused(path, spoil, cause):
    other = path.with_name("other.h5")
    other.write_bytes(path.read_bytes())
    with h5py.File(path, "r+") as file:
        del file["values"]
        spoil(file, str(other))
    with pytest.raises(DataError, match=rf"table\.h5.*{cause}"):
        TableFile(path)


def test_other_files_are_named_for_what_they_are(path):
    with pytest.raises(DataError, match="holds a table, but this needs keyframes"):
        KeyframesFile(path)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(DataError, match=r"format version 99.*Upgrade"):
        TableFile(path)
    h5py.File(path, "w").close()
    with pytest.raises(DataError, match="did not write"):
        TableFile(path)
    path.write_text("video,score\n")
    with pytest.raises(DataError, match="not an HDF5 file"):
        TableFile(path)


def test_an_edited_model_is_refused(tmp_path):
    step = Step("detectors", arrays={"weights": np.ones(4)})
    write_model(tmp_path / "model.h5", step)
    with h5py.File(tmp_path / "model.h5", "r+") as file:
        file[f"steps/{step.fingerprint}/arrays/weights"][0] = 2
    with pytest.raises(DataError, match="changed after it was written"):
        read_model(tmp_path / "model.h5")


def test_a_file_replaced_midway_is_not_mixed_with_the_old_one(path):
    file = TableFile(path)
    write_table(path.with_name("new.h5"), make_table(file.keys, seed=1))
    path.with_name("new.h5").replace(path)
    with pytest.raises(DataError, match="replaced while it was being read"):
        file.read()


MUTATE = """
import random, resource, sys
from pathlib import Path
from vidtarget.errors import DataError
from vidtarget.pipeline.export import csv_lines
from vidtarget import read
from vidtarget.pipeline.info import info

resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
chance, refused = random.Random(0), 0
scratch, *originals = map(Path, sys.argv[1:])
for trial in range(400):
    data = bytearray(chance.choice(originals).read_bytes())
    if trial % 5 == 0:
        del data[chance.randrange(len(data)):]
    else:
        for _ in range(chance.choice([1, 2, 30])):
            data[chance.randrange(len(data))] = chance.randrange(256)
    scratch.write_bytes(data)
    try:
        info(scratch), read(scratch), list(csv_lines(scratch))
    except DataError as error:
        refused += str(scratch) in str(error)
print(refused)
"""


def test_truncated_and_mutated_files_give_a_message_or_open(path):
    sparse = path.with_name("sparse.h5")
    write_table(sparse, make_table(make_keys([[3, 2]]), sparse=True))
    command = [sys.executable, "-c", MUTATE, path.with_name("mutant.h5"), path, sparse]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 200
