"""Users' text files, as lines or whole: UTF-8, or UTF-16 with its byte-order mark."""

from __future__ import annotations

import io
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import webencodings

from vidtarget import cores, limits
from vidtarget.errors import DataError

Result = TypeVar("Result")

_BOM = "\ufeff"
FIRST_CHUNK, CHUNK = 1 << 18, 1 << 22
"""Characters."""


class Chunk(NamedTuple):
    """A run of whole lines, with the numbers of the first and the last."""

    text: str
    first: int
    last: int


def read_lines(path: Path) -> Iterator[str]:
    """Stream the lines of a file. Each but perhaps the last ends with `\\n`."""
    for chunk in read_chunks(path):
        yield from io.StringIO(chunk.text)


def read_chunks(path: Path, characters: int = 0) -> Iterator[Chunk]:
    """Stream a file in chunks. The first is short, for those who want no more."""
    with _opened(path) as file:
        size, first = FIRST_CHUNK, 1
        while text := file.read(size) + file.readline(limits.LINE_CHARACTERS + 1):
            if "\0" in text:
                raise _not_text(path)
            last = first + text.count("\n", 0, -1)
            if len(text) - 1 - text.rfind("\n", 0, -1) > limits.LINE_CHARACTERS:
                raise DataError(
                    f"{path}, line {last}: longer than the limit of "
                    f"{limits.LINE_CHARACTERS:,} characters. Check that this is the right file."
                )
            yield Chunk(re.sub(f"(?m)^{_BOM}+", "", text) if _BOM in text else text, first, last)
            size, first = characters or CHUNK, last + 1


def map_chunks(function: Callable[[Chunk], Result], chunks: Iterable[Chunk]) -> Iterator[Result]:
    """Parse chunks in order, a few at once. More threads would only wait for the one that reads."""
    return cores.map_ahead(function, chunks, min(cores.available(), 4))


def read_text(path: Path) -> str:
    """A whole file, with `\\n` line ends."""
    check_size(path)
    with _opened(path) as file:
        return file.read(limits.TEXT_BYTES).lstrip(_BOM)


def check_size(path: Path) -> None:
    """Refuse a file that is too large for a format that is held in memory."""
    if path.is_file() and path.stat().st_size > limits.TEXT_BYTES:
        raise DataError(
            f"{path} is larger than the limit of {limits.TEXT_BYTES >> 20} MiB for this "
            "format. Split it into several files."
        )


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Parse JSON that starts at `first_line` of `path`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + min(getattr(error, "lineno", 1) - 1, text.rstrip().count("\n"))
        cause = getattr(error, "msg", error)
        raise DataError(
            f"{path}, line {line}: not valid JSON ({cause}). Mend it, or export it again."
        ) from error


def tidy(text: str) -> str:
    """A name as it is kept: with single spaces between its words, and its accents composed."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


@contextmanager
def _opened(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with path.open("rb") as raw:
            _, encoding = webencodings.decode(raw.peek(4)[:4], "utf-8")
            yield io.TextIOWrapper(raw, encoding.codec_info.name)
    except UnicodeError as error:
        raise _not_text(path) from error
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def _not_text(path: Path) -> DataError:
    return DataError(
        f"{path} is not text in the UTF-8 encoding. Save it again as UTF-8 "
        '(in a spreadsheet, choose "CSV UTF-8", not a workbook or plain "CSV").'
    )
