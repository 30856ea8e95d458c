"""Views, likes, comments and ratings in metadata files, with the age at which they were counted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from vidtarget.errors import DataError, UsageError, some
from vidtarget.readers.metadata import Entry, described, read_entries
from vidtarget.readers.numbers import parse_number

COUNTS = ("views", "likes", "comments")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_SECONDS = re.compile(r"\d{9,10}(\.\d*)?")
_REMEDY = "Write dates as 2024-03-31 or 2024-03-31T18:00:00Z (in a spreadsheet: YYYY-MM-DD)."


@dataclass(frozen=True, slots=True)
class Popularity:
    video: str
    channel: str
    days: float
    """From upload to collection: at least an hour, or a day if either has no time of day."""
    values: dict[str, float]
    """The counts and the `rating` that are known. Empty if the age is not."""


@dataclass(frozen=True, slots=True)
class _Moment:
    time: datetime
    exact: bool


def read_popularity(path: Path, collected: str | None = None) -> Iterator[Popularity]:
    """Each video's popularity. `collected` is the date for videos that do not give their own."""
    try:
        default = _moment(collected) if collected else None
    except ValueError:
        raise UsageError(f"--collected {collected} is not a date. {_REMEDY}") from None
    seen: dict[str, str] = {}
    for entry in read_entries(path):
        if seen.setdefault(entry.video, entry.where) != entry.where:
            raise DataError(
                f"{entry.where}: {entry.video} was already counted, at {seen[entry.video]}. "
                "Keep one row for each video."
            )
        start, end = _date(entry, "published"), _date(entry, "collected") or default
        channel = described(entry).get("channel", "")
        if start and end:
            yield Popularity(entry.video, channel, _days(entry, start, end), _values(entry))
        else:
            yield Popularity(entry.video, channel, float("nan"), {})


def _days(entry: Entry, start: _Moment, end: _Moment) -> float:
    exact = start.exact and end.exact
    if start.time > end.time and (exact or start.time.date() > end.time.date()):
        shown = "%Y-%m-%d %H:%M:%S" if exact else "%Y-%m-%d"
        raise DataError(
            f"{entry.where}: {entry.video} was uploaded on {start.time:{shown}}, after its counts "
            f"were collected on {end.time:{shown}}. Correct one of the dates, or remove the video."
        )
    return max((end.time - start.time).total_seconds() / 86_400, 1 / 24 if exact else 1)


def _values(entry: Entry) -> dict[str, float]:
    numbers = {name: _number(entry, name) for name in (*COUNTS, "rating", "dislikes")}
    values = {name: number for name, number in numbers.items() if number is not None}
    dislikes = values.pop("dislikes", None)
    if dislikes is not None and "likes" in values and values["likes"] + dislikes:
        values.setdefault("rating", 1 + 4 * values["likes"] / (values["likes"] + dislikes))
    return values


def _number(entry: Entry, name: str) -> float | None:
    if not (text := entry.text(name)):
        return None
    try:
        number = parse_number(text, decimal=entry.decimal, whole=name != "rating")
        if number < 0:
            raise ValueError("is negative. Leave the field empty if it is unknown")
    except ValueError as error:
        raise DataError(f"{entry.where}: {some([text])!r} in `{name}` {error}.") from None
    return number


def _date(entry: Entry, name: str) -> _Moment | None:
    text = entry.text(name)
    try:
        return _moment(text) if text else None
    except (ValueError, OverflowError):
        raise DataError(
            f"{entry.where}: {some([text])!r} in `{name}` is not a valid date with the year first. "
            f"{_REMEDY}"
        ) from None


def _moment(text: str) -> _Moment:
    """Read ISO 8601, yt-dlp's 20240331, or seconds since 1970. A time with no zone is UTC."""
    if _SECONDS.fullmatch(text):
        return _Moment(datetime.fromtimestamp(float(text), UTC), exact=True)
    if date := _YEAR_FIRST.match(text):
        text = "{}-{:0>2}-{:0>2}".format(*date.groups()) + text[date.end() :]
    time = datetime.fromisoformat(text.removesuffix(" UTC"))
    time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return _Moment(time, exact=len(text) > len("2024-03-31"))
