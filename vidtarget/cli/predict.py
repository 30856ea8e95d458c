from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vidtarget.cli import options

EXAMPLE = "vt predict features.h5 -o scores.h5"


def command(
    source: Annotated[Path, Argument(metavar="FILE", help="Features, keyframes, or metadata.")],
    output: options.Output,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model from `vt train`.")] = None,
    concepts: options.Concepts = None,
    exclusive: Annotated[
        bool, Option("--exclusive", help="Let the concepts compete, so that each row sums to 1.")
    ] = False,
    jobs: options.Jobs = None,
) -> None:
    """Score concepts: the built-in ones, any that you type, or a model's."""
    from vidtarget.pipeline.predict import predict

    predict(source, output, model=model, concepts=concepts, exclusive=exclusive, jobs=jobs)
