"""Intent, reach and impact on real YouTube metadata, in five folds that keep channels whole.

The built-in model is fitted again for each fold, without any row of the test fold's channels. Its
settings were chosen by cross-validation within the training part of the first fold.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import wilcoxon
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from benchmarks import harness
from benchmarks.harness import Figure
from recipes.kofler2015.held_out import held_out
from scripts import build_intent
from vidtarget.intent import fitting, text
from vidtarget.intent.fitting import Example
from vidtarget.intent.typology import INTENTS, REACHES
from vidtarget.pipeline.features import codebook, features
from vidtarget.pipeline.intent import intent
from vidtarget.pipeline.labels import labels
from vidtarget.readers.labels import read_labels
from vidtarget.readers.sheet import as_cell
from vidtarget.store.reading import TableFile
from vidtarget.store.table import Table

FOLDER = harness.DATA / "intent"
EVERYTHING = ("title", "tags", "description", "channel", "categories")
VIEWS = {
    "built-in model": (EVERYTHING, text.SURE),
    "built-in model, --quick": (EVERYTHING, 0.0),
    "built-in model, no channel": (("title", "tags", "description", "categories"), text.SURE),
    "built-in model, title and tags alone": (("title", "tags"), text.SURE),
    "built-in model, title alone": (("title",), text.SURE),
}


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as folder, threadpool_limits(1):
        examples = build_intent.text_examples(FOLDER)
        yield from _built_in(examples)
        yield from _frames()
        yield from _paper([example for example in examples if not example.source], Path(folder))
        yield from _impact(Path(folder))


def _built_in(examples: list[Example]) -> Iterator[Figure]:
    embeddings = fitting.embed_views(examples)
    channels = np.array([example.metadata.get("channel", "").casefold() for example in examples])
    judged = [example for example in examples if not example.source]
    folds = _folds([example.metadata["channel"] for example in judged])
    logits = {name: np.empty((len(judged), 8)) for name in VIEWS}
    for fold in range(5):
        test = np.flatnonzero(folds == fold)
        train = np.flatnonzero(~np.isin(channels, channels[test]))
        part = build_intent.fit_text([examples[at] for at in train], embeddings[train])
        for name, (fields, sure) in VIEWS.items():
            videos = [{k: v for k, v in judged[at].metadata.items() if k in fields} for at in test]
            logits[name][test] = text.logits(part, videos, sure=sure)
    for name, values in logits.items():
        yield from _both(name, judged, values, 0.76 if name == "built-in model" else None)


def _frames() -> Iterator[Figure]:
    examples, means = build_intent.frame_examples(harness.features("webclips"))
    source = {one.video: one.group for one in read_labels(harness.DATA / "webclips/labels.csv")}
    clips = [example for example in examples if not example.source]
    folds = _folds([source[clip.metadata["id"]] for clip in clips])
    logits = np.empty((len(clips), 8))
    for fold in range(5):
        test = np.flatnonzero(folds == fold)
        train = np.setdiff1d(np.arange(len(examples)), test)
        part = build_intent.fit_frames([examples[at] for at in train], means[train])
        logits[test] = means[test] @ part.arrays["weights"].T + part.arrays["bias"]
    yield from _both("built-in model, frames alone (webclips)", clips, logits)


def _paper(examples: list[Example], work: Path) -> Iterator[Figure]:
    inputs = _baselines(FOLDER / "labelled.csv", work)
    groups = [example.metadata["channel"] for example in examples]
    for target in ("intent", "reach"):
        truth = [getattr(example, target) for example in examples]
        videos = [example.metadata["id"] for example in examples]
        folds = _write_folds(work, zip(videos, truth, [""] * len(truth), strict=True), groups)
        for name, table in inputs.items():
            scores = _held_out(table, folds, work / f"{target} from {name}.h5")
            yield _figure(f"{target}: paper's SVMs on {name}", truth, scores.values, scores.columns)
        inputs["predicted intent"] = work / "intent from tf-idf.h5"


def _impact(work: Path) -> Iterator[Figure]:
    source = FOLDER / "popularity.csv"
    inputs = _baselines(source, work) | {"built-in intent and reach": work / "intent.h5"}
    intent(source, work / "intent.h5")
    labels(source, work / "impact.csv", target="impact")
    given = [one for one in read_labels(work / "impact.csv") if one.label in ("views", "likes")]
    rows = [(one.video, one.label, one.value) for one in given]
    folds = _write_folds(work, rows, [one.group for one in given])
    scores = {name: _held_out(table, folds, work / "scores.h5") for name, table in inputs.items()}
    for count in ("views", "likes"):
        truth = np.array([one.value for one in given if one.label == count])
        errors = {name: (table[count] - truth) ** 2 for name, table in scores.items()}
        for name, squares in errors.items():
            detail = f"always the mean: {truth.var():.3f}"
            if name != "tf-idf":
                detail += (
                    f"; Wilcoxon against tf-idf: p = {wilcoxon(squares, errors['tf-idf'])[1]:.1g}"
                )
            yield Figure(f"log daily {count}: SVR on {name}", squares.mean(), "MSE", detail=detail)


def _baselines(metadata: Path, work: Path) -> dict[str, Path]:
    tables = {"genre": work / "genre.h5", "tf-idf": work / "text.h5"}
    for table in tables.values():
        codebook(metadata, work / "codebook.h5", kind=table.stem)
        features(metadata, table, codebook=work / "codebook.h5")
    return tables


def _folds(groups: Sequence[str]) -> np.ndarray:
    folds = np.empty(len(groups), int)
    splits = GroupKFold(5, shuffle=True, random_state=0).split(groups, groups=groups)
    for fold, (_, test) in enumerate(splits):
        folds[test] = fold
    return folds


def _write_folds(work: Path, rows: Iterable[tuple[str, str, object]], groups: list[str]) -> Path:
    with (work / "folds.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("video", "label", "value", "group", "fold"))
        for row, group, fold in zip(rows, groups, _folds(groups), strict=True):
            writer.writerow((*row, as_cell(group), fold))
    return work / "folds.csv"


def _held_out(table: Path, folds: Path, output: Path) -> Table:
    held_out(table, folds, output)
    return TableFile(output).read()


def _both(
    name: str, examples: list[Example], logits: np.ndarray, at_least: float | None = None
) -> Iterator[Figure]:
    intents, reaches = [one.intent for one in examples], [one.reach for one in examples]
    yield _figure(f"intent: {name}", intents, logits[:, :5], INTENTS, at_least)
    yield _figure(f"reach: {name}", reaches, logits[:, 5:], REACHES)


def _figure(
    name: str,
    truth: list[str],
    scores: np.ndarray,
    classes: Sequence[str],
    at_least: float | None = None,
) -> Figure:
    chosen = np.array(classes)[scores.argmax(axis=1)]
    dominant = [max(classes, key=truth.count)] * len(truth)
    each = f1_score(truth, chosen, labels=classes, average=None, zero_division=0)
    detail = ", ".join(f"{label} {value:.2f}" for label, value in zip(classes, each, strict=True))
    detail += f"; dominant class: {f1_score(truth, dominant, average='weighted'):.3f}"
    value = f1_score(truth, chosen, average="weighted")
    return Figure(name, value, "weighted F", at_least=at_least, detail=detail)
