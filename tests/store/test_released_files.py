"""Files in format version 1, written by our commands from generated clips. Never remake them."""

import csv
from pathlib import Path

import numpy as np
import pytest

import vidtarget
from vidtarget.media import jpeg
from vidtarget.pipeline.export import csv_lines
from vidtarget.pipeline.features import features
from vidtarget.pipeline.info import info
from vidtarget.pipeline.predict import predict

V1 = Path(__file__).parents[1] / "fixtures" / "v1"


def expected(name):
    return (V1 / f"{name}.csv").read_text("utf-8").splitlines()


def test_there_is_a_file_of_each_kind():
    facts = [info(path) for path in V1.glob("*.h5")]
    kinds = {"keyframes", "table", "codebook", "clusters", "model", "records"}
    assert {(one["kind"], one["format_version"]) for one in facts} == {(k, 1) for k in kinds}


@pytest.mark.parametrize("name", ["keyframes", "table", "sparse-table", "clusters", "records"])
def test_rows_are_as_they_were_written(name):
    assert list(csv_lines(V1 / f"{name}.h5")) == expected(name)


def test_keyframes_keep_their_pictures_sidecars_and_failures():
    keyframes = vidtarget.read(V1 / "keyframes.h5")
    assert {jpeg.decode(image).shape for image in keyframes.jpegs} == {(32, 48, 3)}
    assert keyframes.keys.videos.described()[0]["title"] == "Green café tour part 0"
    assert keyframes.keys.shots.text[0] == "Welcome to the tour"
    assert [failure["video"] for failure in info(V1 / "keyframes.h5")["failed"]] == ["empty"]


def test_the_codebook_gives_the_same_features(tmp_path):
    features(V1 / "keyframes.h5", tmp_path / "f.h5", codebook=V1 / "codebook.h5")
    now, then = vidtarget.read(tmp_path / "f.h5"), vidtarget.read(V1 / "table.h5")
    assert now.step.fingerprint == then.step.fingerprint
    np.testing.assert_allclose(now.values, then.values, atol=0.03)


@pytest.mark.parametrize("name", ["model", "audience-model"])
def test_models_give_the_same_numbers(name, tmp_path):
    predict(V1 / "table.h5", tmp_path / "s.h5", model=V1 / f"{name}.h5")
    scores, rows = vidtarget.read(tmp_path / "s.h5"), list(csv.DictReader(expected(name)))
    for column in scores.columns:
        np.testing.assert_allclose(scores[column], [float(row[column]) for row in rows], atol=1e-4)
