from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from vidtarget.cli import options
from vidtarget.cli.output import print_json, print_table

EXAMPLE = """
vt labels votes.csv --shares oracle.h5 -o intent.csv
vt labels metadata.csv --target impact -o impact.csv
"""


def command(
    source: Annotated[
        Path, Argument(metavar="FILE", help="CSV with a row per vote; for impact, metadata.")
    ],
    output: options.Output,
    target: Annotated[
        Literal["intent", "fine-intent", "reach", "impact"], Option(help="What to label.")
    ] = "intent",
    shares: Annotated[
        Path | None, Option(metavar="FILE", help="Also store the shares of the votes as a table.")
    ] = None,
    collected: Annotated[
        str | None, Option(metavar="DATE", help="When views were counted, if the file lacks that.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Make labels from raters' votes, or from views and likes."""
    from vidtarget.pipeline.labels import labels

    summary = labels(source, output, target=target, shares=shares, collected=collected)
    if json:
        print_json(summary)
        return
    rows = [*summary["each"].items(), ("left out", summary["left_out"])]
    if summary.get("votes", 0) > summary["videos"]:
        rows.append(("Fleiss' kappa", summary["kappa"]))
    print_table(("label", "videos"), rows)
