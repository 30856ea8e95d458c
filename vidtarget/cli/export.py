from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vidtarget.errors import UsageError

EXAMPLE = """
vt export audience.h5 > audience.csv
vt export keyframes.h5 --format jpeg -o frames
"""


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A file that vt wrote.")],
    format: Annotated[Literal["csv", "jsonl", "jpeg"], Option(help="What to write.")] = "csv",
    part: Annotated[
        str | None,
        Option(metavar="NAME", help="Another list in the file: videos, shots, failures..."),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="PATH", help="A file instead of stdout; a folder for jpeg."
        ),
    ] = None,
) -> None:
    """Write a file's rows as text, or its keyframes as images."""
    from vidtarget.pipeline import export

    if format == "jpeg":
        if not output:
            raise UsageError("--format jpeg writes a file per keyframe. Name a folder with -o.")
        export.write_jpegs(file, output)
        return
    lines = (export.csv_lines if format == "csv" else export.json_lines)(file, part)
    export.write_lines(lines, output, [file])
