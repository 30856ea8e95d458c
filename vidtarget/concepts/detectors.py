"""Trained detectors, classes and regressors as a step. Applying them needs only their arrays."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from vidtarget.errors import DataError, some
from vidtarget.learn.kernels import HISTOGRAM_KERNELS
from vidtarget.learn.scorer import Scorer
from vidtarget.store.keys import Keys, texts
from vidtarget.store.step import Step
from vidtarget.store.table import Matrix, Table


def build(
    scorer: Scorer,
    names: Iterable[str],
    source: Step,
    trained_on: Iterable[str],
    notes: Mapping[str, Any],
) -> Step:
    """The step that applies `scorer` to tables made by `source`, and gives the named columns."""
    arrays = scorer.arrays() | {"names": texts(names), "trained_on": texts(trained_on)}
    return Step("detectors", scorer.settings(), arrays, inputs=(source,), notes=notes)


def apply(step: Step, table: Table) -> Table:
    return Table(table.keys, tuple(step.arrays["names"]), score(step, table), step)


def score(step: Step, table: Table) -> np.ndarray:
    """The scores of any step that holds a scorer's settings and arrays: (rows, outputs)."""
    scorer = _scorer(step)
    check_values(table.values, table.keys, scorer.kernel, "the table")
    return scorer(table.values)


def check_values(values: Matrix, keys: Keys, kernel: str, source: object) -> None:
    """Refuse NaN and infinity, and negative values where the kernel is one for histograms."""
    numbers = values if isinstance(values, np.ndarray) else values.data
    least, most = numbers.min(initial=0), numbers.max(initial=0)
    if not np.isfinite([least, most]).all():
        videos = _videos_with(values, ~np.isfinite(numbers), keys)
        raise DataError(
            f"{source} has values that are not numbers (NaN) or are infinite, in {videos}. "
            "Fill them in, or leave those videos out."
        )
    if least < 0 and kernel in HISTOGRAM_KERNELS:
        raise DataError(
            f"{source} has negative values, in {_videos_with(values, numbers < 0, keys)}, and the "
            f"{kernel} kernel is for histograms. Train with --classifier rbf, ridge or linear."
        )


def _videos_with(values: Matrix, faulty: np.ndarray, keys: Keys) -> str:
    if isinstance(values, np.ndarray):
        rows = np.flatnonzero(faulty.any(axis=1))
    else:
        rows = np.searchsorted(values.indptr, np.flatnonzero(faulty), "right") - 1
    return some(keys.videos.id[np.unique(keys.video_of_row[rows])])


@lru_cache(maxsize=8)
def _scorer(step: Step) -> Scorer:
    return Scorer.restored(step.settings, step.arrays)
