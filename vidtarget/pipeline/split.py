"""`vt split`: training and test sets, or folds, as copies of the rows of a table of labels."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

import numpy as np

from vidtarget.errors import DataError, UsageError, counted, some
from vidtarget.learn import splits
from vidtarget.messages import log
from vidtarget.readers.listing import Listing, count_users
from vidtarget.store.atomic import replacing
from vidtarget.store.hdf import is_stored
from vidtarget.store.keys import Keys
from vidtarget.store.names import find_videos
from vidtarget.store.reading import TableFile

TEST_SHARE = 0.25
_RECEIPT = ".vt-split"
"""Lists the checksums of the files written, so that a rerun replaces those and no others."""


def split(
    labels: Path,
    output: Path,
    *,
    by: Literal["group", "random", "comments"] = "group",
    test: float | None = None,
    folds: int | None = None,
    viewers: Path | None = None,
    group: str | None = None,
    label: str | None = None,
    seed: int = 0,
) -> dict[Path, set[str]]:
    """Write `train.csv` and `test.csv` in the folder `output`, or a numbered pair for each fold.

    `test` is a share, or from 1 up a number of videos for each label. Returns each file's videos.
    """
    _check_options(by, test, folds, viewers, group)
    listing = Listing(labels, label=label, group=group)
    members = _units(listing, together=by != "random")
    units = [
        Counter(name for video in videos for name in listing.labels[video] or [""])
        for videos in members
    ]
    wanted = _wanted(splits.totals(units), test or TEST_SHARE, folds, labels)
    if by == "comments":
        counts = _comments(listing, viewers)
        comments = np.array([np.mean([counts[video] for video in videos]) for videos in members])
        in_test = {name: sizes[1] for name, sizes in wanted.items()}
        assigned = splits.most_commented(units, comments, in_test, seed=seed)
    else:
        assigned = splits.stratified(units, wanted, seed=seed)
    parts: list[set[str]] = [set() for _ in range(folds or 2)]
    for videos, part in zip(members, assigned, strict=True):
        parts[part].update(videos)
    _check_parts(parts, listing, len(members))

    tests = {f"-{n}": part for n, part in enumerate(parts, 1)} if folds else {"": parts[1]}
    files = {}
    for suffix, held_out in tests.items():
        files[output / f"train{suffix}.csv"] = set(listing.labels) - held_out
        files[output / f"test{suffix}.csv"] = held_out
    _write(listing, files, output, [labels, viewers])
    sizes = some((f"{len(videos):,}" for videos in tests.values()), 10)
    log.info(f"{output}: {sizes} of {counted(len(listing.labels), 'video')} held out to test on")
    return files


def _check_options(
    by: str, test: float | None, folds: int | None, viewers: Path | None, group: str | None
) -> None:
    if folds and (test or by == "comments"):
        raise UsageError("--folds tests every video once. Drop --test and --by comments.")
    if test is not None and not (0 < test < 1 or (test >= 1 and float(test).is_integer())):
        raise UsageError(f"--test {test:g} is neither a share, such as 0.25, nor a whole number.")
    if viewers and by != "comments":
        raise UsageError("--viewers is for --by comments. Add that, or drop it.")
    if group and by == "random":
        raise UsageError("--by random ignores groups. Drop it, or drop --group.")


def _units(listing: Listing, *, together: bool) -> list[list[str]]:
    """The videos that go together, in an order that does not depend on that of the rows."""
    members = defaultdict(list)
    for video in sorted(listing.labels):
        group = listing.groups.get(video) if together else None
        members[(group, None if group else video)].append(video)
    if not together and len(set(listing.groups.values())) < len(listing.groups):
        log.warning("--by random may put videos of one group on both sides; --by group does not")
    return list(members.values())


def _wanted(
    totals: Mapping[str, int], test: float, folds: int | None, path: Path
) -> dict[str, list[float]]:
    """For each label, the videos that each part should get."""
    if folds:
        return {name: [videos / folds] * folds for name, videos in totals.items()}
    if test < 1:
        return {name: [videos * (1 - test), videos * test] for name, videos in totals.items()}
    if few := [f"{name or 'no label'} ({n})" for name, n in totals.items() if n <= test]:
        raise DataError(
            f"{path} has too few videos to test on {test:g} and train on the rest: {some(few)}. "
            "Lower --test, or give a share such as 0.25."
        )
    return {name: [videos - test, test] for name, videos in totals.items()}


def _comments(listing: Listing, viewers: Path | None) -> dict[str, float]:
    source = viewers or listing.sheet.path
    if viewers and is_stored(viewers):
        known = TableFile(viewers).keys.videos
    elif viewers or "comments" in listing.sheet:
        given = count_users(viewers) if viewers else listing.numbers("comments")
        known = Keys.of_videos(given, viewers=list(given.values())).videos
    else:
        raise UsageError(
            f"--by comments needs a `comments` column in {source}, or --viewers with a table "
            "from `vt profiles` or a CSV file of `video,user`."
        )
    counts = np.r_[known.viewers, np.nan][find_videos(known, listing.labels, listing.sheet.path)]
    unknown = [video for video, n in zip(listing.labels, counts, strict=True) if np.isnan(n)]
    if len(unknown) == len(counts):
        raise DataError(
            f"{source} counts the commenters of none of these videos ({some(unknown, 3)}). "
            "Check their names, and that it holds counts and not shares."
        )
    if unknown:
        count = counted(len(unknown), "video")
        log.info(f"{source} has no commenters for {count}, which rank last: {some(unknown)}")
    return dict(zip(listing.labels, np.nan_to_num(counts), strict=True))


def _check_parts(parts: list[set[str]], listing: Listing, units: int) -> None:
    if not all(parts):
        noun = "video" if units == len(listing.labels) else "group"
        raise DataError(
            f"{listing.sheet.path} has {counted(units, noun)}, too few for each label to fill "
            f"{len(parts)} parts. Give more, or change --test or --folds."
        )
    present = [set().union(*(listing.labels[video] for video in part)) for part in parts]
    if rare := sorted(set.union(*present) - set.intersection(*present)):
        log.warning(f"too few videos or groups for every part to have: {some(rare)}")


def _write(
    listing: Listing, files: Mapping[Path, set[str]], folder: Path, inputs: list[Path | None]
) -> None:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. -o names a folder, for train.csv and test.csv.")
    folder.mkdir(parents=True, exist_ok=True)
    receipt = folder / _RECEIPT
    earlier = receipt.read_bytes().split() if receipt.exists() else []

    def ours(path: Path) -> bool:
        return _checksum(path) in earlier

    with ExitStack() as stack:
        scratches = [stack.enter_context(replacing(path, inputs, ours=ours)) for path in files]
        for scratch, videos in zip(scratches, files.values(), strict=True):
            listing.write(scratch, videos)
        receipt.write_bytes(b"\n".join(dict.fromkeys([*earlier, *map(_checksum, scratches)])))


def _checksum(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).hexdigest().encode()
