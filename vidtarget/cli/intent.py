from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vidtarget.cli import options
from vidtarget.cli.output import print_json, print_table
from vidtarget.errors import UsageError

EXAMPLE = """
vt intent metadata.csv -o intent.h5
vt intent --title "How to mend a puncture"
"""


def command(
    source: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="Metadata, a folder of .info.json, keyframes or features."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write a table. Default: print the scores."),
    ] = None,
    model: Annotated[Path | None, Option(metavar="FILE", help="A model from `vt train`.")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Judge this, not a file.")] = None,
    tags: Annotated[str | None, Option(metavar="TEXT", help="Its tags, split by | or ,")] = None,
    description: Annotated[str | None, Option(metavar="TEXT", help="Its description.")] = None,
    frames: Annotated[
        bool, Option("--frames/--no-frames", help="Whether to use keyframes as well as text.")
    ] = True,
    quick: Annotated[
        bool, Option("--quick", help="Skip the sentence encoder: much faster, a little worse.")
    ] = False,
    json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """Tell why each video was uploaded, and for whom.

    The intents are explaining, sharing, promoting, communicating and entertaining. The reach is
    personal (family and friends), social (a community) or public (anyone).
    """
    from vidtarget.pipeline.intent import intent, intents, typed_keys

    if source and (title or tags or description):
        raise UsageError(
            "--title, --tags and --description stand in for a file. Give one or other."
        )
    if output:
        if json or not source:
            raise UsageError("-o needs a file of videos, and no --json. Leave it out to print.")
        intent(source, output, model=model, frames=frames, quick=quick, jobs=jobs)
        return
    given = source or typed_keys(title, tags, description)
    results = intents(given, model=model, frames=frames, quick=quick, jobs=jobs)
    if json:
        for result in results:
            print_json(result)
    elif first := next(results, None):
        results = chain([first], results)
        if model:
            rows = ([result["video"], *result["scores"].values()] for result in results)
            print_table(["video", *first["scores"]], rows)
        else:
            print_table(("video", "intent", "score", "reach", "score", "from"), map(_best, results))


def _best(result: dict[str, Any]) -> list[object]:
    scores = result["scores"]
    intent = max((name for name in scores if ":" not in name), key=scores.get)
    reach = max((name for name in scores if ":" in name), key=scores.get)
    used = ", ".join(result["evidence"]) or "nothing"
    return [result["video"], intent, scores[intent], reach.partition(":")[2], scores[reach], used]
