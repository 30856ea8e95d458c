"""Each command's time and memory from 100,000 to 1.1 million keyframes (30,000 videos).

The embeddings, labels and viewers are simulated. This needs about 12 GB of disk.
"""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, WORK, Figure, Usage, growth, made, vt
from benchmarks.simulated import embeddings
from vidtarget.media import jpeg
from vidtarget.store.keys import texts
from vidtarget.store.step import Step
from vidtarget.store.table import Keyframes, Table
from vidtarget.store.writing import write_keyframes, write_table

VIDEOS = (2_700, 30_000)
KEYFRAMES = 37
COMMANDS = {
    "info": "info K.h5",
    "codebook": "codebook K.h5 --kind visterms --size 20 -o spare.h5",
    "features": "features K.h5 --kind colour-pyramid -o spare.h5",
    "merge": "merge K.h5 -o spare.h5",
    "predict": "predict F.h5 -o spare.h5",
    "estimate": "estimate F.h5 -o A.h5",
    "intent": "intent F.h5 -o spare.h5",
    "search": "search F.h5 cooking",
    "match": "match F.h5 --campaigns campaigns.toml --audience A.h5 -o spare.h5",
    "split": "split labels.csv -o sides",
    "train --labels": "train F.h5 --labels labels.csv -o M.h5",
    "profiles": "profiles viewers.csv -o P.h5",
    "cluster": "cluster P.h5 -o C.h5",
    "train --audience": "train F.h5 --audience C.h5 -o spare.h5",
    "predict --model": "predict F.h5 --model M.h5 -o S.h5",
    "codebook --kind plsa": "codebook S.h5 --kind plsa --size 10 -o spare.h5",
    "pool": "pool S.h5 --to video -o V.h5",
    "fuse": "fuse S.h5 V.h5 --rule average -o spare.h5",
    "evaluate": "evaluate S.h5 --truth labels.csv",
    "export": "export S.h5 -o S.csv",
    "import": "import S.csv -o spare.h5",
    "report": "report K.h5 A.h5 S.h5 -o report.html",
}


def run() -> Iterator[Figure]:
    small, large = (_usages(made(f"rows/{n}", partial(_write_inputs, n))) for n in VIDEOS)
    for name, before, after in zip(COMMANDS, list(small), large, strict=True):
        allowed = 4000 if name.startswith("train") else 2000
        yield from growth(f"`vt {name}`, 11 times the rows", before, after, allowed)


def _usages(inputs: Path) -> Iterator[Usage]:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        for path in inputs.iterdir():
            Path(folder, path.name).symlink_to(path)
        for command in COMMANDS.values():
            yield vt(*command.split(), cwd=Path(folder))
            Path(folder, "spare.h5").unlink(missing_ok=True)


def _write_inputs(videos: int, folder: Path) -> None:
    folder.mkdir()
    shutil.copy(ROOT / "docs" / "campaigns.toml", folder)
    chance = np.random.default_rng(0)
    directions, labels = chance.standard_normal((768, 20)), {}

    def labelled() -> Iterator[Table]:
        for chunk in embeddings(videos, KEYFRAMES):
            firsts = chunk.values[chunk.keys.video_bounds[:-1]]
            kinds = ((firsts - firsts.mean(axis=0)) @ directions).argmax(axis=1)
            labels.update(zip(chunk.keys.videos.id, kinds, strict=True))
            yield chunk

    keys = write_table(folder / "F.h5", labelled())
    keys = replace(keys, videos=replace(keys.videos, stamp=texts(["simulated"] * videos)))
    images = [jpeg.encode(image) for image in chance.integers(0, 256, (50, 16, 16, 3), np.uint8)]
    pictures = [images[row % len(images)] for row in range(len(keys))]
    write_keyframes(folder / "K.h5", [Keyframes(keys, pictures, Step("keyframes"))])
    rows = "".join(f"{video},concept {kind}\n" for video, kind in labels.items())
    (folder / "labels.csv").write_text(f"video,label\n{rows}")
    with (folder / "viewers.csv").open("w") as file:
        file.write("video,user,age,gender\n")
        for video, kind in labels.items():
            ages, female = 13 + chance.poisson(5 + 2 * kind, 30), chance.random(30) < kind / 20
            for user, (age, is_female) in enumerate(zip(ages, female, strict=True)):
                file.write(f"{video},u{user},{age},{'f' if is_female else 'm'}\n")
