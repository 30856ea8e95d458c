import json
import math

import numpy as np
import pytest

from vidtarget.errors import DataError
from vidtarget.intent import votes
from vidtarget.intent.typology import FINE_INTENTS, INTENTS
from vidtarget.pipeline.labels import labels
from vidtarget.readers.labels import read_labels
from vidtarget.store.reading import TableFile

VOTES = """video,rater,intent,channel
a,1,Convey knowledge,one
a,2,illustrate,one
a,3,Entertain,one
b,1,promote,
b,2,sharing,
b,3,Ask for an opinion/feedback,
=c,1,entertaining,two
=c,2,,two
"""
COUNTS = "video,published,collected,views\n"


def made(tmp_path, text, name="in.csv", **options):
    (tmp_path / name).write_text(text)
    labels(tmp_path / name, tmp_path / "out.csv", **options)
    return read_labels(tmp_path / "out.csv")


def test_typology_has_five_classes_over_nine():
    assert (len(INTENTS), len(set(FINE_INTENTS))) == (5, 9)


def test_kappa_by_hand():
    # Agreeing pairs: 1, 1, 1/3 and 1/3, so P = 2/3; both classes are as common, so Pe = 1/2.
    counts = np.array([[3, 0], [0, 3], [2, 1], [1, 2]])
    assert votes.fleiss_kappa(counts) == pytest.approx(1 / 3)
    assert votes.fleiss_kappa(np.vstack([counts, [1, 0]])) == pytest.approx(1 / 3)
    assert votes.fleiss_kappa(np.array([[2, 0], [0, 5]])) == 1
    assert math.isnan(votes.fleiss_kappa(np.array([[3, 0], [3, 0]])))


def test_a_majority_is_more_than_half():
    assert votes.majority(np.array([[2, 1, 0], [1, 1, 0], [2, 1, 1]])).tolist() == [0, -1, -1]


def test_votes_become_labels_and_shares(vt, tmp_path):
    (tmp_path / "v.csv").write_text(VOTES)
    done = vt("labels", "v.csv", "--shares", "o.h5", "--json", "-o", "l.csv", cwd=tmp_path)
    found = [(one.video, one.label, one.group) for one in read_labels(tmp_path / "l.csv")]
    assert found == [("a", "explaining", "one"), ("=c", "entertaining", "two")]
    assert "\n'=c," in (tmp_path / "l.csv").read_text()
    oracle = TableFile(tmp_path / "o.h5").read()
    assert oracle.columns == INTENTS
    np.testing.assert_allclose(oracle.values * 3, [[2, 0, 0, 0, 1], [0, 1, 1, 1, 0], [0] * 4 + [3]])
    # P = (1/3 + 0) / 2, and Pe = (2/6)^2 + 4 (1/6)^2.
    assert json.loads(done.stdout)["kappa"] == pytest.approx((1 / 6 - 2 / 9) / (1 - 2 / 9))
    assert "1 video with no majority, left out: b" in done.stderr
    assert "is labelled sharing, promoting, communicating" in done.stderr


def test_fine_intents_are_kept_apart(tmp_path):
    text = "video,intent\na,illustrate\na,illustrate\na,convey knowledge\n"
    assert made(tmp_path, text, target="fine-intent")[0].label == "illustrate"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VOTES + "d,1,boasting,\n", "line 10: 'boasting' is not a known intent"),
        (VOTES + "a,2,promote,one\n", "line 10: 2 already voted on a, in line 3"),
        ("video,intent\na,sharing\na,promoting\n", "has a majority"),
        ("video,intent\na,\n", "has no votes"),
    ],
)
def test_faults_in_votes(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        made(tmp_path, text)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("row", "rate"),
    [
        ("2024-01-01,2024-01-11,990", 99),
        ('20240101,2024/1/11,"9,990"', 999),
        ("2024-01-01T00:00:00Z,2024-01-01 14:00:00+02:00,50", 100),
        ("1704067200,1704153600,7", 7),
        ("2024-01-01T18:00:00Z,2024-01-01,7", 7),
        ("2024-01-01,2024-01-11,0", 0),
    ],
)
def test_impact_is_the_log_of_the_daily_rate(tmp_path, row, rate):
    (label,) = made(tmp_path, f"{COUNTS}a,{row}\n", target="impact")
    assert (label.label, label.value) == ("views", pytest.approx(math.log10(1 + rate), abs=1e-6))


def test_impact_from_yt_dlp_fields_with_one_collection_date(tmp_path, caplog):
    video = {"id": "a", "upload_date": "20240101", "like_count": 9, "dislike_count": 3}
    text = f"{json.dumps(video)}\n{json.dumps({'id': 'undated', 'view_count': 5})}\n"
    found = made(tmp_path, text, "in.jsonl", target="impact", collected="2024-01-02")
    assert {label.label: label.value for label in found} == {"likes": 1, "rating": 4}
    assert "left out: undated" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-02-01,2024-01-01,5", "line 2: a was uploaded on 2024-02-01, after its counts"),
        ("01/02/2024,2024-06-01,5", "'01/02/2024' in `published` is not a valid date"),
        ("2024-01-01,2024-06-01,-5", "'-5' in `views` is negative"),
        ("2024-01-01,2024-06-01,many", "'many' in `views` is not a number"),
        ("2024-01-01,,5", "--collected"),
    ],
)
def test_faults_in_popularity(tmp_path, row, message):
    with pytest.raises(DataError, match=message):
        made(tmp_path, f"{COUNTS}a,{row}\n", target="impact")


def test_only_its_own_labels_are_replaced(tmp_path):
    assert made(tmp_path, VOTES)[0].label == made(tmp_path, VOTES)[0].label == "explaining"
    (tmp_path / "out.csv").write_text("video,label,value,group\na,mine,,\n")
    with pytest.raises(DataError, match=r"out\.csv"):
        made(tmp_path, VOTES)
    assert "mine" in (tmp_path / "out.csv").read_text()
