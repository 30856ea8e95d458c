from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vidtarget.cli import options
from vidtarget.cli.output import print_json, print_table

EXAMPLE = "vt cluster profiles.h5 -k 3 --labels labels.csv -o clusters.h5"


def command(
    source: Annotated[Path, Argument(metavar="FILE", help="Profiles, from `vt profiles`.")],
    output: options.Output,
    k: Annotated[
        int | None, Option("-k", metavar="N", min=2, max=100, help="Clusters to find. Default: 7.")
    ] = None,
    assign: Annotated[
        Path | None, Option(metavar="FILE", help="Place the videos in these existing clusters.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Show each cluster's top concepts, and each one's entropy."),
    ] = None,
    only: options.Only = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Group videos whose audiences are alike, or place new videos in old groups."""
    from vidtarget.pipeline.cluster import cluster

    summary = cluster(source, output, k=k, assign=assign, labels=labels, only=only, seed=seed)
    if json:
        print_json(asdict(summary))
        return
    header = ["cluster", "name", "videos", "female", "mean age", "top concepts"]
    width = len(header) if labels else -1
    rows = [
        (c.cluster, c.name, c.videos, c.female, round(c.mean_age), ", ".join(c.top_concepts))
        for c in summary.clusters
    ]
    print_table(header[:width], [row[:width] for row in rows], "Clusters")
    if labels:
        print()
        print_table(
            ["concept", "videos", "main cluster", "entropy"],
            [
                (c.concept, sum(c.videos), c.videos.index(max(c.videos)) + 1, c.entropy)
                for c in summary.concepts
            ],
            f"Entropy in bits (an even spread has {summary.uniform_entropy:.2f})",
        )
