"""Labels: a row per label with `video,label`, and optionally `shot`, `value` and `group`."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from vidtarget.errors import DataError
from vidtarget.readers.sheet import Row, Sheet

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


@dataclass(frozen=True, slots=True)
class Label:
    video: str
    label: str
    """Empty where the row says that no concept is present."""
    shot: str
    value: float
    group: str
    line: int


def read_labels(path: Path) -> list[Label]:
    """Read every row. Labels that differ only in case or spacing get their first spelling."""
    spellings: dict[str, str] = {}
    labels = []
    for row in Sheet(path, ("video", "label"), aliases={"labels": "label", "concept": "label"}):
        if not row["video"]:
            raise row.error("the video is missing. Fill it in, or remove the row.")
        name = unicodedata.normalize("NFC", " ".join(row["label"].split()))
        name = spellings.setdefault(name.casefold(), name)
        labels.append(Label(row["video"], name, row.shot, _value(row), row["group"], row.line))
    if not labels:
        raise DataError(f"{path} has a header but no labels. Add a row for each label.")
    return labels


def read_video_names(path: Path) -> list[str]:
    """The distinct entries of the `video` column of any table."""
    return list(dict.fromkeys(filter(None, (row["video"] for row in Sheet(path, ("video",))))))


def _value(row: Row) -> float:
    """NaN for an empty cell, whose meaning depends on the other rows."""
    word = _WORDS.get(row["value"].casefold())
    value = row.number("value") if word is None else word
    return float("nan") if value is None else value
