"""TREC runs and qrels: fields separated by white space, with no header.

    run:    topic Q0 document rank score tag
    qrels:  topic 0 document relevance, or topic 0 document stratum relevance

A negative relevance marks a document that was in the pool but not judged. Blank lines, and lines
that start with `#`, are skipped.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from vidtarget.errors import DataError, counted, some
from vidtarget.readers.text import read_lines, read_text

_SKIPPED = "U1"
_TYPES = {"topic": "O", "document": "O", "stratum": "O", "relevance": "f8", "score": "f8"}
_RUN = {6: ("topic", "Q0", "document", "rank", "score", "tag")}
_QRELS = {
    4: ("topic", "0", "document", "relevance"),
    5: ("topic", "0", "document", "stratum", "relevance"),
}
_LABELS_HEADER = re.compile(r'(?i)(^|[,;\t|])[ "]*video([ _]id)?[ "]*($|[,;\t|])')
_SPACE = re.compile(r"\s")
_COMMENT = re.compile(r"\n[ \t]*#.*")


class Judgements(NamedTuple):
    """One topic's pool."""

    positions: dict[str, int]
    """Each document's place in the arrays."""
    relevance: np.ndarray
    strata: np.ndarray | None


class Results(NamedTuple):
    """One topic's documents and scores, in no order."""

    documents: np.ndarray
    scores: np.ndarray


def document(video: str, shot: str = "") -> str:
    """What runs and qrels call a video or a shot: `clip`, `shot12_3`, or `clip#3`.

    A shot that has only a number is named after its video. White space is escaped as in a URL.
    """
    name = f"{video}#{shot}" if shot.isdigit() else shot or video
    return _SPACE.sub(lambda found: quote(found[0]), name)


def is_qrels(path: Path, *, expected: bool = False) -> bool:
    """Whether a file of truth is meant as qrels rather than as labels, which have a header.

    If qrels are `expected`, any file without that header is taken for them, however malformed.
    """
    start = [line for _, line in islice(_data_lines(path), 20)]
    if any(map(_LABELS_HEADER.search, start)):
        return False
    spaced = any(len(line.split()) in _QRELS and "," not in line for line in start[:1])
    return expected or spaced or "qrel" in path.name.lower()


def read_qrels(path: Path) -> dict[str, Judgements]:
    records = _records(path, _QRELS, "qrels")
    if (records["relevance"] % 1).any():
        number, _ = next(islice(_data_lines(path), np.argmax(records["relevance"] % 1 > 0), None))
        raise DataError(
            f"{path}, line {number}: the relevance is not a whole number. Write 1 or more for a "
            "relevant document, 0 for an irrelevant one, or -1 for one that was not judged."
        )
    qrels = {}
    for topic, rows in _by_topic(records):
        documents = rows["document"].tolist()
        positions = dict(zip(documents, range(len(rows)), strict=True))
        if len(positions) < len(rows):
            kept = rows[[positions[document] for document in documents]]
            if len(clashes := rows[kept != rows]):
                raise _repeated(path, topic, clashes["document"][0], "judged differently")
            rows = rows[list(positions.values())]
            positions = {document: at for at, document in enumerate(positions)}
        strata = _numbered(rows["stratum"])[1] if "stratum" in (rows.dtype.names or ()) else None
        qrels[topic] = Judgements(positions, rows["relevance"].copy(), strata)
    return qrels


def read_run(path: Path) -> dict[str, Results]:
    """Each topic's results. The rank is ignored, as NIST's programs ignore it."""
    run = {}
    for topic, rows in _by_topic(_records(path, _RUN, "a run")):
        documents = rows["document"]
        if len(set(documents.tolist())) < len(rows):
            names, counts = np.unique(documents, return_counts=True)
            raise _repeated(path, topic, names[counts.argmax()], "listed twice")
        run[topic] = Results(documents, rows["score"])
    return run


def _records(path: Path, layouts: dict[int, tuple[str, ...]], what: str) -> np.ndarray:
    """Parse the whole file at once. Lines are only looked at one by one to explain a failure."""
    first = next(_data_lines(path), None)
    expected = " or ".join(f"`{' '.join(fields)}`" for fields in layouts.values())
    if first is None:
        raise DataError(f"{path} is empty. Each line of {what} is {expected}.")
    if fields := layouts.get(len(first[1].split())):
        lines = _COMMENT.sub("\n", "\n" + read_text(path).replace("\ufeff", "")).split("\n")
        try:
            types = [(field, _TYPES.get(field, _SKIPPED)) for field in fields]
            records = np.loadtxt(lines, types, comments=None, ndmin=1)
            if np.isfinite(records[_numeric(fields)]).all():
                return records
        except ValueError:
            pass
    for number, line in _data_lines(path):
        if fault := _fault(line.split(), fields):
            raise DataError(
                f"{path}, line {number}: {fault}. Each line of {what} is {expected}, separated by "
                "spaces or tabs, with no header."
            )
    raise DataError(f"{path} cannot be read as {what}. Check that each line is {expected}.")


def _fault(words: list[str], fields: tuple[str, ...] | None) -> str:
    if fields is None or len(words) != len(fields):
        others = f", and the first line has {len(fields)}" if fields else ""
        return f"{some([' '.join(words)])!r} has {counted(len(words), 'field')}{others}"
    word = words[fields.index(_numeric(fields))]
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", word, re.ASCII):
        return f"the {_numeric(fields)} {some([word])!r} is not a number"
    return "" if np.isfinite(float(word)) else f"the {_numeric(fields)} is too large"


def _numeric(fields: tuple[str, ...]) -> str:
    return "score" if "score" in fields else "relevance"


def _data_lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(read_lines(path), 1):
        if line.strip() and not line.lstrip(" \t").startswith("#"):
            yield number, line


def _numbered(names: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct names as they first appear, and each entry's position among them."""
    starts = np.flatnonzero(np.r_[True, names[1:] != names[:-1]])
    numbers: dict[str, int] = {}
    runs = [numbers.setdefault(name, len(numbers)) for name in names[starts].tolist()]
    return list(numbers), np.repeat(runs, np.diff(starts, append=len(names)))


def _by_topic(records: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    topics, numbers = _numbered(records["topic"])
    if (np.diff(numbers) < 0).any():
        records = records[np.argsort(numbers, kind="stable")]
    bounds = pairwise([0, *np.cumsum(np.bincount(numbers)).tolist()])
    return ((topic, records[a:b]) for topic, (a, b) in zip(topics, bounds, strict=True))


def _repeated(path: Path, topic: str, document: str, how: str) -> DataError:
    lines = [n for n, line in _data_lines(path) if line.split()[:3:2] == [topic, document]]
    return DataError(
        f"{path}, lines {some(lines)}: {some([document])} is {how} for topic {topic}. Keep one."
    )
