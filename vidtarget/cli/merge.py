from pathlib import Path
from typing import Annotated

from typer import Argument

from vidtarget.cli import options

EXAMPLE = """
vt keyframes videos --shard 1/2 -o part1.h5
vt keyframes videos --shard 2/2 -o part2.h5
vt merge part1.h5 part2.h5 -o whole.h5
"""


def command(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Keyframes or tables that were made alike.")
    ],
    output: options.Output,
) -> None:
    """Put the videos of several files into one."""
    from vidtarget.pipeline.merge import merge

    merge(files, output)
