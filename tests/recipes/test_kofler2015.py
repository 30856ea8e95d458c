"""The recipe's own scripts. `make` on the simulated corpus runs the recipe as a whole."""

import numpy as np
import pytest

from recipes.kofler2015 import folds, statements
from recipes.kofler2015.held_out import held_out
from vidtarget.errors import DataError
from vidtarget.readers.sheet import Sheet
from vidtarget.store.keys import Keys
from vidtarget.store.reading import TableFile
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        ("Hello. I uploaded this video because Mum asked! Subscribe.", "Mum asked"),
        ("i  shared the video, because it helps\nlinks", "it helps"),
        ("I posted this video yesterday because of the rain.", ""),
    ],
)
def test_a_reason_is_the_rest_of_its_sentence(description, reason):
    assert statements.reason(description) == reason


def test_descriptions_without_reasons(tmp_path):
    (tmp_path / "m.csv").write_text("video,description\na,Hello\n")
    with pytest.raises(DataError, match="no description"):
        statements.main(str(tmp_path / "m.csv"))


def test_folds_keep_channels_whole_and_balance_the_largest_class(tmp_path, capsys):
    names = ["public"] * 30 + ["social"] * 10 + ["personal"] * 2
    rows = "".join(f"v{n},{name},channel{n % 14}\n" for n, name in enumerate(names))
    (tmp_path / "m.csv").write_text(f"video,label,channel\n{rows}")
    folds.main(str(tmp_path / "m.csv"), str(tmp_path / "m.csv"), "--balance")
    (tmp_path / "folds.csv").write_text(capsys.readouterr().out)
    found = list(Sheet(tmp_path / "folds.csv", ("label", "group", "fold")))
    assert [row["label"] for row in found] == ["public"] * 10 + names[30:]
    assert len({(row["group"], row["fold"]) for row in found}) == len({r["group"] for r in found})


@pytest.mark.parametrize("informative", [True, False])
def test_held_out_scores_come_from_models_that_never_saw_the_video(tmp_path, informative):
    # With a column of its own for each video, a model can only learn its training set by heart.
    truth = np.arange(60) % 2
    values = np.eye(2)[truth] if informative else np.eye(60)
    columns = tuple(map(str, range(values.shape[1])))
    keys = Keys.of_videos(f"v{n}" for n in range(60))
    write_table(tmp_path / "F.h5", Table(keys, columns, values, Step("import")))
    rows = "".join(f"v{n},{'ab'[label]},{n % 5}\n" for n, label in enumerate(truth))
    (tmp_path / "folds.csv").write_text(f"video,label,fold\n{rows}")
    held_out(tmp_path / "F.h5", tmp_path / "folds.csv", tmp_path / "S.h5")
    right = TableFile(tmp_path / "S.h5").read().values.argmax(axis=1) == truth
    assert right.mean() == (1 if informative else 0.5)
