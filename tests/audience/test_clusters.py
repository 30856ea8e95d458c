import json

import numpy as np
import pytest
from scipy import stats

from vidtarget.audience import bands, clusters
from vidtarget.errors import DataError
from vidtarget.pipeline.cluster import cluster
from vidtarget.store.keys import Keys
from vidtarget.store.reading import TableFile
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table

COLUMNS = bands.column_names()
GROUP = np.repeat([0, 1, 2], [30, 20, 10])
PEAKS = np.eye(14)[[COLUMNS.index(name) for name in ("male:13-17", "female:25-34", "male:65+")]]
PROFILES = np.array(
    [np.random.default_rng(n).dirichlet(0.2 + 40 * PEAKS[g]) for n, g in enumerate(GROUP)]
)


def store(path, profiles=PROFILES, columns=COLUMNS):
    keys = Keys.of_videos((f"v{n}" for n in range(len(profiles))), viewers=[50] * len(profiles))
    write_table(path, Table(keys, columns, profiles, Step("profiles")))
    return path


def test_planted_groups_are_found_named_and_numbered_by_size():
    step = clusters.fit(PROFILES, COLUMNS, 3)
    assert (clusters.assign(step, PROFILES) == GROUP).all()
    assert list(step.arrays["names"]) == ["male, 13-17", "female, 25-34", "male, 65+"]
    assert step.arrays["centres"][1] == pytest.approx(PROFILES[GROUP == 1].mean(axis=0), abs=1e-6)
    assert clusters.fit(PROFILES, COLUMNS, 3).fingerprint == step.fingerprint


def test_names_stay_distinct():
    assert len(set(clusters.name_clusters(PEAKS[[0, 0, 0, 1]], COLUMNS))) == 4


def test_entropy_agrees_with_scipy():
    counts = np.array([[5, 0, 0], [1, 1, 1], [7, 2, 1]])
    assert clusters.entropy(counts) == pytest.approx(stats.entropy(counts, base=2, axis=1))


def test_the_command_lists_top_concepts_and_entropies(vt, tmp_path):
    store(tmp_path / "p.h5")
    rows = [f"v{n},{('games', 'baking', 'news')[g]}" for n, g in enumerate(GROUP)]
    (tmp_path / "l.csv").write_text("\n".join(["video,label", *rows, "v0,cats", "v59,cats"]))
    words = ("cluster", "p.h5", "-k", 3, "--labels", "l.csv", "-o", "c.h5")
    summary = json.loads(vt(*words, "--json", cwd=tmp_path).stdout)
    assert [c["top_concepts"] for c in summary["clusters"]] == [
        ["games", "cats"],
        ["baking"],
        ["news", "cats"],
    ]
    assert summary["concepts"][-1] == {"concept": "cats", "videos": [1, 0, 1], "entropy": 1}
    stored = TableFile(tmp_path / "c.h5", "clusters").read()
    assert (stored["cluster:2"] == (GROUP == 1)).all()
    assert (stored.keys.videos.viewers == 50).all()
    done = vt("cluster", "p.h5", "--assign", "c.h5", "-o", "d.h5", cwd=tmp_path)
    assert "2\tfemale, 25-34\t20\t" in done.stdout


def test_clusters_from_one_side_of_a_split_take_new_videos_in_other_bands(tmp_path):
    (tmp_path / "only.csv").write_text("video\n" + "\n".join(f"v{n}" for n in range(0, 60, 2)))
    fitted = cluster(store(tmp_path / "p.h5"), tmp_path / "c.h5", k=3, only=tmp_path / "only.csv")
    assert [c.videos for c in fitted.clusters] == [15, 10, 5]
    finer = bands.reband(PROFILES, COLUMNS, bands.THESIS_BANDS)
    new = store(tmp_path / "q.h5", finer, bands.column_names(bands.THESIS_BANDS))
    cluster(new, tmp_path / "d.h5", assign=tmp_path / "c.h5")
    placed = TableFile(tmp_path / "d.h5").read()
    _, profiles, assigned = clusters.split(placed)
    assert (assigned == GROUP).all()
    assert profiles == pytest.approx(PROFILES, abs=1e-6)
    assert placed.step.fingerprint == TableFile(tmp_path / "c.h5").step.fingerprint


@pytest.mark.parametrize(
    ("profiles", "columns", "cause"),
    [
        (PROFILES[[0, 1, 1, 1]], COLUMNS, "3 different profiles, and there are 2"),
        (np.r_[PROFILES, PROFILES[:1] * np.nan], COLUMNS, "NaN.*v60"),
        (np.r_[PROFILES, -PROFILES[:1]], COLUMNS, "negative.*v60"),
        (PROFILES[:, :2], ["cats", "dogs"], "holds no audience"),
    ],
)
def test_bad_tables_name_their_cause(tmp_path, profiles, columns, cause):
    with pytest.raises(DataError, match=cause):
        cluster(store(tmp_path / "p.h5", profiles, columns), tmp_path / "c.h5", k=3)
    assert not (tmp_path / "c.h5").exists()
