"""Rebuild vidtarget/data/siglip_statistics.npz, which guides the encoder's quantisation.

    python -m scripts.encoder_statistics DATA

DATA is the folder of test data. Frames come from its `shots` and `formats` and from the pictures
that scikit-image ships; texts come from its search topics and video titles. The encoder is
evaluated on `webclips` and `actions`, so those are not read. New statistics change every
embedding: raise `GRAPH_VERSION` with them, and rebuild the data that was computed from embeddings.
"""

import csv
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import av
import numpy as np
from skimage import color, data

from vidtarget.encoders import siglip
from vidtarget.encoders.graph import Graph
from vidtarget.encoders.hub import fetch
from vidtarget.encoders.runtime import GRAPH, open_session
from vidtarget.encoders.towers import Tower
from vidtarget.encoders.weights import Weights

CLIPS = (
    "Megamind.avi",
    "bear-vp9-odd-dimensions.webm",
    "bikes.mp4",
    "carphone_pristine.mp4",
    "example.mp4",
    "movie-hello.mpeg",
    "screencast.gif",
)


def images(folder: Path) -> Iterator[np.ndarray]:
    """Photographs, print, blank screens, broadcasts and a frame of each of some other clips."""
    yield from (data.astronaut(), data.chelsea(), data.coffee(), data.rocket())
    yield from (
        data.hubble_deep_field(),
        color.gray2rgb(data.page()),
        color.gray2rgb(data.camera()),
    )
    yield from (np.full((224, 224, 3), level, np.uint8) for level in (0, 255))
    wanted = dict.fromkeys(sorted(folder.glob("shots/*.mp4")), (50, None, 130))
    for path, frames in (wanted | {folder / "formats" / c: (15, 16, 1) for c in CLIPS}).items():
        with av.open(path) as video:
            for frame in islice(video.decode(video=0), *frames):
                yield np.ascontiguousarray(frame.to_ndarray(format="rgb24"))


def texts(folder: Path) -> Iterator[str]:
    """Queries, titles, single words and prompts."""
    for path in sorted(folder.glob("trec/topics/*.txt")):
        yield from (line.partition(" ")[2] for line in path.read_text("utf-8").splitlines()[::3])
    with (folder / "intent" / "labelled.csv").open(encoding="utf-8", newline="") as file:
        for row in islice(csv.DictReader(file), 0, None, 80):
            topic = row["tags"].partition("|")[0]
            yield from (row["title"], topic, f"a photo of {topic}")


def measure(
    write: Callable[[Tower, Weights], None], inputs: Iterable[np.ndarray]
) -> dict[str, np.ndarray]:
    """Run a tower in float32, and give each linear layer's `Channels` as float16 (4, inputs)."""
    with tempfile.TemporaryDirectory() as folder:
        with Graph(Path(folder)) as graph:
            write(Tower(graph, None), Weights(fetch(siglip.SOURCE)["model.safetensors"]))
        session = open_session(Path(folder, GRAPH))
        seen: dict[str, list[list[np.ndarray]]] = {o.name: [] for o in session.get_outputs()[:-1]}
        for array in inputs:
            values = session.run(list(seen), {session.get_inputs()[0].name: array})
            for rows, x in zip(seen.values(), values, strict=True):
                rows.append([x.mean(axis=0), x.var(axis=0), x.min(axis=0), x.max(axis=0)])
    statistics = {}
    for site, rows in seen.items():
        means, variances, lows, highs = np.swapaxes(rows, 0, 1)
        deviation = np.sqrt(variances.mean(axis=0) + means.var(axis=0))
        channels = [means.mean(axis=0), deviation, lows.min(axis=0), highs.max(axis=0)]
        statistics[site] = np.array(channels, np.float16)
    return statistics


def main(folder: Path) -> None:
    tokens = [siglip.tokenise(text)[None] for text in texts(folder)]
    statistics = measure(Tower.write_image, images(folder)) | measure(Tower.write_text, tokens)
    np.savez_compressed(siglip.STATISTICS, allow_pickle=False, **statistics)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
