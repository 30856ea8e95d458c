from pathlib import Path
from typing import Annotated

from typer import Argument

from vidtarget.cli import options

EXAMPLE = """
vt export scores.h5 > scores.csv
vt import scores.csv -o imported.h5
"""


def command(
    file: Annotated[
        Path,
        Argument(metavar="FILE", help="CSV: video, optionally shot and time, then the numbers."),
    ],
    output: options.Output,
) -> None:
    """Make a table from a CSV file of numbers."""
    from vidtarget.pipeline.import_ import import_table

    import_table(file, output)
