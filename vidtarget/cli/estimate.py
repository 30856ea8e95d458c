from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vidtarget.cli import options

EXAMPLE = "vt estimate features.h5 -o audience.h5"


def command(
    source: Annotated[Path, Argument(metavar="FILE", help="Features or keyframes.")],
    output: options.Output,
    model: Annotated[
        Path | None,
        Option(metavar="FILE", help="From `vt train --audience`. Default: the built-in prior."),
    ] = None,
    base: options.Base = None,
    level: Annotated[
        Literal["video", "shot", "keyframe"],
        Option(help="What gets a row: `shot` gives the audience over time."),
    ] = "video",
    jobs: options.Jobs = None,
) -> None:
    """Estimate each video's audience by age and gender."""
    from vidtarget.pipeline.predict import estimate

    estimate(source, output, model=model, base=base, level=level, jobs=jobs)
