"""Printing results: rich tables on a terminal, tab-separated text in a pipe, JSON for programs."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text on one line, with nothing in it that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def console() -> Console:
    """A console that takes no markup from the text that it prints."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print rows. Floats get three decimals, and None is empty. A pipe gets no title."""
    if not sys.stdout.isatty():
        print("\t".join(map(printable, header)))
        for row in rows:
            print("\t".join(map(_cell, row)))
        return
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(title=printable(title) or None, title_justify="left", title_style="bold")
    table.box, table.show_edge, table.pad_edge = box.SIMPLE_HEAD, False, False
    for position, name in enumerate(header):
        words = any(isinstance(row[position], str) and row[position] for row in rows)
        table.add_column(printable(name), justify="left" if words else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    console().print(table)


def print_json(value: object) -> None:
    """Print one line of strict JSON: NaN becomes null."""
    print(json.dumps(plain(value), allow_nan=False))


def plain(value: Any) -> Any:
    """Turn numpy's values, at any depth, into Python's, and NaN and infinity into None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def _cell(value: object) -> str:
    value = plain(value)
    if value is None:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))
