"""Lists of viewers or commenters, streamed. User names are hashed as they pass, and never kept."""

from collections import Counter
from itertools import count, islice

import numpy as np

from vidtarget.errors import DataError, some
from vidtarget.messages import log, progress
from vidtarget.readers import audience_terms as terms
from vidtarget.readers.audience_tally import Tally
from vidtarget.readers.sheet import Row, Sheet

_BLOCK_ROWS = 500
_CAUSES = (
    "",
    "no video",
    "no age",
    "no gender",
    "an age that is not a number or a range",
    terms.OUTSIDE,
    "no user",
)


def read_viewers(sheet: Sheet) -> Tally:
    """Read `video,user,age,gender`. Without a `user` column, each row is another person.

    Each spelling of a video, and of an age and gender, is parsed once and then looked up.
    """
    tally = Tally(sheet.path, "users")
    videos, people = _Videos(tally, sheet), _People()
    strange: Counter[str] = Counter()
    numbers = count(hash(sheet.path) >> 12)
    with progress(f"reading {sheet.path.name}", unit=" rows", unit_scale=True) as bar:
        while block := [row.cells for row in islice(sheet, _BLOCK_ROWS)]:
            by_position = list(zip(*block, strict=False))
            column = {key: by_position[at] for key, at in sheet.positions.items()}
            groups = _looked_up(videos, column.get("video", [""] * len(block)))
            codes = _looked_up(people, list(zip(column["gender"], column["age"], strict=True)))
            cells, causes = codes.view(np.uint8).reshape(-1, 4)[:, :3], codes >> 24
            if "user" in column:
                # 53 bits fit a float exactly, and only the empty string hashes to 0.
                users = np.fromiter(map(hash, map(str.strip, column["user"])), np.int64) >> 11
            else:
                users = np.fromiter(numbers, np.int64, len(block))
            causes[(users == 0) & (causes == 0)] = _CAUSES.index("no user")
            causes[groups < 0] = _CAUSES.index("no video")
            used = causes == 0
            tally.dropped.update(_CAUSES[cause] for cause in causes[~used])
            tally.extend(groups[used], cells[used], users[used])
            others = (column["gender"][at] for at in np.flatnonzero(cells[:, 0] == terms.OTHER))
            strange.update(word for word in others if terms.parse_gender(word) is None)
            bar.update(len(block))
    words = some(repr(word) for word, _ in strange.most_common())
    if strange.total() > len(tally) / 10:
        raise DataError(f"{sheet.path} gives many genders as {words}. Write female, male or other.")
    if strange:
        log.warning(f"{sheet.path}: counted as other genders: {words}")
    return tally


class _Videos(dict[str, int]):
    """The tally's number for each cell of the `video` column, or -1 for an empty one."""

    def __init__(self, tally: Tally, sheet: Sheet) -> None:
        self.tally, self.sheet = tally, sheet

    def __missing__(self, cell: str) -> int:
        video = Row(self.sheet, 0, [cell])[0]
        self[cell] = self.tally.group(video) if video or "video" not in self.sheet else -1
        return self[cell]


class _People(dict[tuple[str, str], int]):
    """Four bytes for each gender and age as typed: gender, first age, last age, cause of loss."""

    def __missing__(self, typed: tuple[str, str]) -> int:
        self[typed] = int.from_bytes(_person(*typed), "little")
        return self[typed]


def _person(gender: str, age: str) -> tuple[int, int, int, int]:
    if terms.is_unknown(age):
        cause = "no age"
    elif terms.is_unknown(gender):
        cause = "no gender"
    elif (ages := terms.parse_ages(age)) is None:
        cause = "an age that is not a number or a range"
    elif (kept := terms.within_limits(ages)) is None:
        cause = terms.OUTSIDE
    else:
        code = terms.parse_gender(gender)
        return terms.OTHER if code is None else code, *kept, 0
    return 0, 0, 0, _CAUSES.index(cause)


def _looked_up(known: dict, cells: list | tuple) -> np.ndarray:
    return np.fromiter(map(known.__getitem__, cells), "<i4", len(cells))
