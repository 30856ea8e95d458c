"""Give labels a `fold` column that keeps each channel whole.

    python -m recipes.kofler2015.folds LABELS.csv METADATA [--balance] > folds.csv

`--balance` samples the largest class down to the size of the next, as the paper does for reach.
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from recipes.common.script import run
from vidtarget.learn.problem import assign_folds
from vidtarget.readers.labels import Label, read_labels
from vidtarget.readers.metadata import read_entries
from vidtarget.readers.sheet import as_cell


def balanced(labels: list[Label]) -> list[Label]:
    (largest, size), (_, wanted) = (Counter(one.label for one in labels).most_common() * 2)[:2]
    members = [at for at, label in enumerate(labels) if label.label == largest]
    dropped = set(np.random.default_rng(0).choice(members, size - wanted, replace=False))
    return [label for at, label in enumerate(labels) if at not in dropped]


def main(labels_file: str, metadata: str, option: str = "") -> None:
    labels = read_labels(Path(labels_file))
    labels = balanced(labels) if option == "--balance" else labels
    channels = {entry.video: entry.text("channel") for entry in read_entries(Path(metadata))}
    groups = [one.group or channels.get(one.video) or one.video for one in labels]
    names = np.array([label.label for label in labels])
    folds = assign_folds(np.array(groups), names[:, None] == np.unique(names))
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(("video", "label", "value", "group", "fold"))
    for label, group, fold in zip(labels, groups, folds, strict=True):
        value = "" if np.isnan(label.value) else label.value
        writer.writerow((as_cell(label.video), label.label, value, as_cell(group), fold + 1))


if __name__ == "__main__":
    run(main, __doc__)
