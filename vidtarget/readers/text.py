"""Users' text files, as lines or whole: UTF-8, or UTF-16 with its byte-order mark."""

from __future__ import annotations

import io
import json
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import webencodings

from vidtarget import limits
from vidtarget.errors import DataError

_BOM = "\ufeff"


def read_lines(path: Path) -> Iterator[str]:
    """Stream the lines of a file. Each but perhaps the last ends with `\\n`."""
    with _opened(path) as file:
        lines = iter(lambda: file.readline(limits.LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, 1):
            if "\0" in line:
                raise _not_text(path)
            if len(line) > limits.LINE_CHARACTERS:
                raise DataError(
                    f"{path}, line {number}: longer than the limit of "
                    f"{limits.LINE_CHARACTERS:,} characters. Check that this is the right file."
                )
            yield line.lstrip(_BOM)


def read_text(path: Path) -> str:
    """A whole file, with `\\n` line ends."""
    with _opened(path) as file:
        if path.stat().st_size > limits.TEXT_BYTES:
            raise DataError(
                f"{path} is larger than the limit of {limits.TEXT_BYTES >> 20} MiB for this "
                "format. Split it into several files."
            )
        return file.read(limits.TEXT_BYTES).lstrip(_BOM)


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
