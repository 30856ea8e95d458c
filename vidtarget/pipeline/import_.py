"""`vt import`: a CSV table of numbers, such as other people's detector scores, as one of ours."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from vidtarget.errors import DataError, counted
from vidtarget.messages import log
from vidtarget.readers.matrix import MatrixSheet, RowKey
from vidtarget.store.atomic import replacing
from vidtarget.store.keys import Frames, Keys, Level, Shots, Videos, texts
from vidtarget.store.reading import CHUNK_BYTES, batches
from vidtarget.store.step import Step
from vidtarget.store.table import Table
from vidtarget.store.writing import write_table


def import_table(path: Path, output: Path) -> None:
    """Rows may come in any order: their numbers wait on disk until the keys are sorted."""
    with replacing(output, [path]) as scratch, tempfile.TemporaryFile(dir=scratch.parent) as spool:
        sheet = MatrixSheet(path)
        row_keys = []
        for key, numbers in sheet:
            row_keys.append(key)
            spool.write(numbers.data)
        if not row_keys:
            raise DataError(f"{path} has a header but no rows. Add a row for each video.")
        spool.flush()
        keys, order = _keys(row_keys, sheet.level, path)
        write_table(scratch, _chunks(keys, order, sheet.columns, spool))
    size = f"{counted(len(keys), keys.level)} x {counted(len(sheet.columns), 'column')}"
    log.info(f"{output}: {size}")


def _keys(rows: list[RowKey], level: Level, path: Path) -> tuple[Keys, np.ndarray]:
    """The keys, with videos and shots in order of first mention; and each one's row in the file."""
    videos: dict[str, int] = {}
    shots: dict[tuple[str, str], int] = {}
    video = np.array([videos.setdefault(row.video, len(videos)) for row in rows])
    shot = np.array([shots.setdefault((row.video, row.shot), len(shots)) for row in rows])
    time = np.array([row.time for row in rows])
    order = np.lexsort((time, shot, video))
    new_shot = np.diff(shot[order], prepend=-1) != 0
    for at in np.flatnonzero(~new_shot[1:] & (np.diff(time[order]) == 0))[:1]:
        first, second = rows[order[at]], rows[order[at + 1]]
        raise DataError(
            f"{path}, lines {first.line} and {second.line}: two rows for one {level} of "
            f"{first.video}. Keep one, or tell them apart with a `shot` or `time` column."
        )
    keys = Keys("video", Videos.of(id=texts(videos)))
    if level == "video":
        return keys, order
    firsts = [rows[row] for row in order[new_shot]]
    listed = Shots.of(
        video=video[order[new_shot]],
        name=[row.shot for row in firsts],
        start=[row.start for row in firsts],
        end=[row.end for row in firsts],
    )
    frames = Frames.of(shot=np.cumsum(new_shot) - 1, time=time[order])
    return Keys("keyframe", keys.videos, listed, frames).at(level), order


def _chunks(keys: Keys, order: np.ndarray, columns: list[str], spool: IO[bytes]) -> Iterator[Table]:
    step = Step("import", arrays={"columns": texts(columns)})
    for batch in batches(np.diff(keys.video_bounds), CHUNK_BYTES / (4 * len(columns))):
        rows = np.arange(keys.video_bounds[batch.start], keys.video_bounds[batch.stop])
        numbers = np.memmap(spool, np.float32, "r", shape=(len(order), len(columns)))
        yield Table(keys.take(rows), tuple(columns), np.array(numbers[order[rows]]), step)
