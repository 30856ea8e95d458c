from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vidtarget.cli import options

EXAMPLE = "vt pool scores.h5 --to video --rule max -o video-scores.h5"


def command(
    source: Annotated[Path, Argument(metavar="TABLE", help="A table of keyframes or shots.")],
    output: options.Output,
    to: Annotated[Literal["shot", "video"], Option(help="What gets a row.")],
    rule: Annotated[Literal["mean", "max"], Option(help="How rows are combined.")] = "mean",
) -> None:
    """Combine a table's rows into one per shot or video."""
    from vidtarget.pipeline.predict import pool

    pool(source, output, level=to, rule=rule)
