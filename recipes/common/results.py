"""Lay out a recipe's results as Markdown, with the paper's figures beside ours.

    python -m recipes.common.results LAYOUT.toml FOLDER

The layout has a `title`, an optional `note`, and tables like this one:

    [[table]]
    title = "Table 6.2: concept detection (% MAP)"
    columns = ["SVM", "PAMIR"]
    scale = 100                 # optional, as are `digits` and `note`
    rows = [{ name = "correlograms", ours = ["svm mean AP", "pamir mean AP"], paper = [5.0, 3.4] }]

A cell of `ours` names a JSON file in FOLDER, without its extension, and then the keys that lead
to a number. A pattern such as `fold-*` gives the mean over its files, and "" an empty cell. A row
with `each = "FILE"` in place of a name is repeated for every entry of that file's `each`, which
`{}` stands for in its cells. What a recipe did not measure is shown as a dash.
"""

import argparse
import json
import statistics
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Layout = dict[str, Any]


def render(layout: Layout, folder: Path, note: str = "") -> str:
    blocks = [f"# {layout['title']}", layout.get("note", ""), note]
    for table in layout["table"]:
        blocks += [f"## {table['title']}", _grid(table, folder), table.get("note", "")]
    return "\n\n".join(block.strip() for block in blocks if block.strip())


def _grid(table: Layout, folder: Path) -> str:
    count, digits = len(table["columns"]), table.get("digits", 1 if "scale" in table else 3)
    rows = list(_rows(table, folder))
    papers = [[*row.get("paper", ()), *[""] * count][:count] for row in rows]
    columns = [["", *(row["name"] for row in rows)]]
    for at, heading in enumerate(table["columns"]):
        cells = [_cell(row, at, folder, table.get("scale", 1), digits) for row in rows]
        columns.append([heading, *cells])
        if any(paper[at] != "" for paper in papers):
            columns.append(["paper", *(str(paper[at]) for paper in papers)])
    for column in columns:
        column[:] = [cell.replace("|", r"\|").replace("<", r"\<") for cell in column]
        width = max(3, *map(len, column))
        first = column is columns[0]
        column[:] = [cell.ljust(width) if first else cell.rjust(width) for cell in column]
        column.insert(1, "-" * width if first else "-" * (width - 1) + ":")
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _rows(table: Layout, folder: Path) -> Iterator[Layout]:
    for row in table["rows"]:
        if "each" not in row:
            yield row
        else:
            names = {name: None for found in _load(folder, row["each"]) for name in found["each"]}
            yield from (row | {"name": name} for name in names)


def _cell(row: Layout, column: int, folder: Path, scale: float, digits: int) -> str:
    if column >= len(row["ours"]) or not row["ours"][column]:
        return ""
    pattern, *keys = row["ours"][column].split()
    values = _load(folder, pattern)
    for key in keys:
        values = [value.get(row["name"] if key == "{}" else key) for value in values]
        values = [value for value in values if value is not None]
    return f"{scale * statistics.fmean(values):.{digits}f}" if values else "-"


def _load(folder: Path, pattern: str) -> list[Any]:
    return [json.loads(path.read_bytes()) for path in sorted(folder.glob(f"{pattern}.json"))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("layout", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--note", default="", help="a caveat to print below the title")
    given = parser.parse_args()
    print(render(tomllib.loads(given.layout.read_text("utf-8")), given.folder, given.note))
