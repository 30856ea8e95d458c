"""Accuracy of trained concepts and audiences on webclips, in five folds by source video.

The clips and their categories are real. Their viewers are simulated, so the audience figures show
how the methods rank, and are no evidence about real audiences.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV

from benchmarks import harness, visual_inputs
from benchmarks.harness import Figure
from vidtarget.learn.quality import explained
from vidtarget.pipeline.evaluate import evaluate
from vidtarget.pipeline.predict import estimate, predict
from vidtarget.pipeline.split import split
from vidtarget.pipeline.train import train
from vidtarget.store.reading import TableFile

LABELS = harness.DATA / "webclips" / "labels.csv"
VIEWERS = harness.DATA / "webclips" / "viewers_simulated.csv"
FOLDS = 5


def run() -> Iterator[Figure]:
    embedding, words = harness.features("webclips"), visual_inputs.table("webclips", "visual-words")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sets = split(LABELS, folder, folds=FOLDS)
        for title, features, target in ("default", embedding, 0.5), ("visual words", words, 0.15):
            scores = _held_out(folder, features)
            videos = evaluate(scores, LABELS, level="video", draws=0).mean
            keyframes = evaluate(scores, LABELS, level="keyframe", draws=0).mean["AP"]
            detail = f"videos; chance {videos['chance']:.3f}; over single keyframes {keyframes:.3f}"
            yield Figure(f"concept MAP, {title}", videos["AP"], at_least=target, detail=detail)

        clusters = folder / "C.h5"
        harness.vt("profiles", VIEWERS, "-o", folder / "P.h5")
        harness.vt("cluster", folder / "P.h5", "-o", clusters)
        thesis = {"method": "marginal", "classifier": "chi2", "exclusive": False}
        found = {}
        for title, features, options in ("direct", embedding, {}), ("thesis", words, thesis):
            estimates = _held_out(folder, features, audience=clusters, **options)
            found[title] = evaluate(estimates, clusters, draws=0).mean
        ours, theirs = found["direct"], found["thesis"]
        yield Figure(
            "cluster MAP gained over chance: direct against the thesis's best system",
            (ours["AP"] - ours["chance"]) / (theirs["AP"] - theirs["chance"]),
            "x",
            at_least=2,
            detail=f"simulated viewers; {ours['AP']:.3f} and {theirs['AP']:.3f}, "
            f"chance {ours['chance']:.3f}",
        )
        tests = [videos for path, videos in sets.items() if path.name.startswith("test")]
        plain = _plain_ridge(embedding, folder / "P.h5", tests)
        detail = f"simulated viewers; RidgeCV {plain:.3f}; the thesis's best {theirs['R2']:.3f}"
        yield Figure("R2 of profiles, direct", ours["R2"], detail=detail)


def _held_out(folder: Path, features: Path, **options: Any) -> list[Path]:
    """Each fold's scores or estimates, from a model that was trained on the other folds."""
    model, tables = folder / "M.h5", []
    for fold in range(1, FOLDS + 1):
        labels = folder / f"train-{fold}.csv"
        train(features, model, labels=labels, only=labels, **options)
        tables.append(folder / f"S{fold}.h5")
        (estimate if options else predict)(features, tables[-1], model=model)
    return tables


def _plain_ridge(features: Path, profiles: Path, tests: list[set[str]]) -> float:
    """R2 of what a user would assemble: scikit-learn's ridge on mean embeddings."""
    table, truth = TableFile(features).read(), TableFile(profiles).read()
    parts = np.split(table.values, table.keys.video_bounds[1:-1])
    means = dict(zip(table.keys.videos.id, (part.mean(axis=0) for part in parts), strict=True))
    rows = np.array([means[video] for video in truth.keys.videos.id])
    estimates = np.empty_like(truth.values)
    for videos in tests:
        held = np.array([video in videos for video in truth.keys.videos.id])
        ridge = RidgeCV(np.logspace(-2, 2, 17)).fit(rows[~held], truth.values[~held])
        estimates[held] = ridge.predict(rows[held])
    return explained(truth.values, estimates)[0]
