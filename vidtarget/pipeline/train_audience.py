"""`vt train --audience`: lining up features, audiences and labels for each method."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vidtarget.audience import clusters, estimator
from vidtarget.audience import training as methods
from vidtarget.audience.training import Audiences
from vidtarget.concepts import detectors, training
from vidtarget.concepts.training import Examples
from vidtarget.errors import DataError, UsageError, counted, some
from vidtarget.features.pooling import unpooled
from vidtarget.learn.problem import FOLDS
from vidtarget.learn.quality import precisions
from vidtarget.messages import log
from vidtarget.pipeline.examples import Tables, Units, labelled_units
from vidtarget.pipeline.steps import run
from vidtarget.pipeline.truth import match, narrow
from vidtarget.store.keys import Keys
from vidtarget.store.reading import TableFile, batches
from vidtarget.store.step import Step
from vidtarget.store.table import Table, dense

METHODS = ("direct", "baseline", "marginal", "two-step", "oracle")
_SCORING_OPS = ("detectors", "concepts")


@dataclass(frozen=True)
class Plan:
    method: str
    classifier: str | None
    second_classifier: str | None
    prune: str | None
    keep: int | None
    head_start: bool
    """Whether to start from the labels' names, and from the built-in prior."""

    def check(self, has_labels: bool) -> None:
        method = self.method
        pruning = {
            "marginal": ("ap", "entropy"),
            "two-step": ("ap", "entropy"),
            "oracle": ("entropy",),
        }
        faults = {
            f"there is no method {method!r}. Choose from: {', '.join(METHODS)}.": method
            not in METHODS,
            "--prune and --keep go together. Give both.": (self.prune is None)
            != (self.keep is None),
            f"--method {method} cannot --prune {self.prune}. Use --method marginal or two-step.": (
                self.prune and self.prune not in pruning.get(method, ())
            ),
            f"--method {method} trains no classifier. Leave out --classifier, or choose another "
            "method.": self.classifier and method in ("direct", "oracle"),
            "--second-classifier is for --method two-step.": (
                self.second_classifier and method != "two-step"
            ),
            "--method oracle and --prune ap need the videos' true concepts. Give --labels.": (
                not has_labels and (method == "oracle" or self.prune == "ap")
            ),
        }
        if fault := next((message for message, found in faults.items() if found), None):
            raise UsageError(fault)


def train_audience(
    tables: Tables,
    path: Path,
    labelled: Units | None,
    plan: Plan,
    load: Callable[..., Examples],
    *,
    labels: Sequence[Path],
    only: Path | None,
) -> Step:
    """Train on the videos that have both features and an audience. `load` reads units' rows."""
    audience, videos = _read_audience(tables, path, only)
    cells, profiles, assigned = clusters.split(audience, str(path))
    has_clusters = assigned is not None and audience.step.op == "clusters"
    if not has_clusters and plan.method != "direct":
        raise DataError(
            f"{path} has no clusters, which --method {plan.method} needs. "
            f"Make them with `vt cluster {path}`."
        )
    if labelled and labelled.task == "numbers" and plan.method not in ("direct", "baseline"):
        raise DataError(f"{some(labels)} has numbers as values. Give labels of concepts.")
    given_scores = _holds_scores(tables, labelled)
    detecting = plan.method in ("marginal", "two-step") and not given_scores
    if detecting and not labelled:
        raise UsageError(
            f"--method {plan.method} goes through concepts. Give --labels to train detectors on, "
            "or a table of scores from `vt predict`."
        )

    everything = load(_units(tables.keys, videos, labelled, all_labelled=detecting), by_time=True)
    with_audience = np.isin(everything.keys.videos.id, tables.keys.videos.id[videos])
    found = audience.step if has_clusters else None
    count = len(found.arrays["centres"]) if found else 0
    members = np.eye(count)[assigned] if found else np.empty((len(videos), 0))

    def known(examples: Examples) -> Audiences:
        viewers = audience.keys.videos.viewers
        return Audiences(
            examples.only(with_audience), tuple(cells), profiles, viewers, found, members
        )

    if (groups := len(np.unique(everything.groups[with_audience]))) < FOLDS:
        raise DataError(
            f"{path} has the audience of {counted(groups, 'video or group', 'videos or groups')} "
            f"in {tables.name}, and training needs {FOLDS}. With so few, use the built-in prior: "
            "`vt estimate --base`."
        )
    if plan.method == "direct":
        audiences = known(everything)
        with_prior = plan.head_start and training.is_embedding(everything.source)
        return methods.fit_direct(audiences, _prior(audiences) if with_prior else None)
    if plan.method == "baseline":
        return methods.fit_classes(known(everything), "baseline", plan.classifier)
    if plan.method == "oracle":
        return _oracle(
            known(everything), plan, tables, labelled_units(tables, labels, None, by_video=True)
        )
    if given_scores:
        return _from_scores(known(everything), plan)

    assert labelled is not None
    has_labels = ~np.isnan(everything.truth).all(axis=1)
    examples = everything.only(has_labels)
    examples = replace(examples, problem=replace(examples.problem, task=labelled.task))
    trained = training.train(examples, plan.classifier, names=plan.head_start)
    present = everything.truth[with_audience] == 1
    ap = precisions(examples.truth, examples.problem.unit_means(trained.fit.held_out))
    kept = np.flatnonzero(_kept(known(everything), present, ap, plan))
    trained = trained.keeping(kept)
    # Videos that the detectors learned from are described by their held-out scores, as new ones
    # would be: the thesis uses a second training set for this.
    scores = np.empty((len(everything.keys), len(kept)), np.float32)
    rows = has_labels[everything.keys.video_of_row]
    scores[rows] = trained.fit.held_out
    unlabelled = everything.problem.features[~rows]
    detectors.check_values(
        unlabelled, everything.keys.take(np.flatnonzero(~rows)), trained.classifier, tables.name
    )
    scores[~rows] = trained.fit.scorer(unlabelled)
    audiences = known(everything.with_features(scores, trained.step()))
    if plan.method == "two-step":
        return methods.fit_classes(audiences, "two-step", plan.second_classifier or "chi2")
    return methods.fit_marginal(audiences, present[:, kept], np.ones(len(kept), bool))


def _read_audience(tables: Tables, path: Path, only: Path | None) -> tuple[Table, np.ndarray]:
    """The audiences to learn from, and their videos' positions in the tables, ascending."""
    file = TableFile(path)
    if file.keys.level != "video":
        raise DataError(
            f"{path} has a row per {file.keys.level}. Give it one per video: `vt pool`."
        )
    places = match(tables.keys, list(file.keys.videos.id), path, tables.name)
    allowed = narrow(tables.keys, only, tables.name)
    videos, rows, counts = np.unique(places, return_index=True, return_counts=True)
    used = np.isin(videos, allowed)
    if twice := list(tables.keys.videos.id[videos[used & (counts > 1)]]):
        raise DataError(f"{path} has two rows for {some(twice)}. Name each video in one way.")
    if missing := len(allowed) - used.sum():
        log.info(f"{path} has no audience for {counted(missing, 'video')} of {tables.name}")
    if not used.any():
        raise DataError(
            f"no video of {only} has an audience in {path}. Check that the files belong."
        )
    return file.read().take(rows[used]), videos[used]


def _units(keys: Keys, videos: np.ndarray, labelled: Units | None, *, all_labelled: bool) -> Units:
    """These videos, and if asked all the labelled ones, with what labels and groups they have."""
    names = labelled.names if labelled else ()
    truth = np.full((len(keys.videos), len(names)), np.nan, np.float32)
    groups = -1 - np.arange(len(keys.videos))
    if labelled:
        places = keys.video_of_row[labelled.starts]
        truth[places], groups[places] = labelled.truth, labelled.groups
        videos = np.union1d(videos, places) if all_labelled else videos
    bounds = keys.video_bounds
    return Units(bounds[:-1], np.diff(bounds), truth, names, groups, "concepts").only(videos)


def _holds_scores(tables: Tables, labelled: Units | None) -> bool:
    """Whether the table's columns are concepts: the labels', or without labels any detector's."""
    if labelled:
        return set(labelled.names) <= set(tables.first.columns)
    return unpooled(tables.first.step).op != "feature"


def _kept(known: Audiences, present: np.ndarray, ap: np.ndarray | None, plan: Plan) -> np.ndarray:
    if plan.keep is None:
        return np.ones(present.shape[1], bool)
    if plan.keep > present.shape[1]:
        raise DataError(
            f"--keep {plan.keep} is more than the {present.shape[1]} concepts. Lower it."
        )
    return methods.keep_best(known, present, ap if plan.prune == "ap" else None, plan.keep)


def _from_scores(known: Audiences, plan: Plan) -> Step:
    """Marginalisation, or the second step, on concept scores that are already in the table."""
    examples = known.examples
    scores = dense(examples.problem.features)
    detectors.check_values(scores, examples.keys, "linear", examples.origin)
    if plan.method == "two-step":
        if plan.prune:
            raise UsageError("two-step prunes only detectors that it trains. Give it features.")
        if seen := examples.source.trained_on().intersection(examples.keys.videos.id):
            raise DataError(
                f"the detectors behind {examples.origin} were trained on {some(sorted(seen))}, so "
                "those scores are better than a new video's would be. Use --only for other "
                "videos, or give the features and --labels, and held-out scores are used."
            )
        return methods.fit_classes(known, "two-step", plan.second_classifier or plan.classifier)
    if plan.classifier:
        raise UsageError(f"{examples.origin} holds scores already. Leave out --classifier.")
    if scores.min() < 0:
        raise DataError(
            f"{examples.origin} has negative scores. Marginalising needs probabilities."
        )
    known = replace(
        known, examples=replace(examples, problem=replace(examples.problem, features=scores))
    )
    means = examples.problem.unit_means(scores)
    if not examples.names:
        return methods.fit_marginal(known, means, _kept(known, means, None, plan))
    columns = [examples.columns.index(name) for name in examples.names]
    present, kept = np.zeros(means.shape), np.zeros(means.shape[1], bool)
    present[:, columns] = examples.truth == 1
    ap = precisions(examples.truth, means[:, columns])
    kept[columns] = _kept(known, present[:, columns], ap, plan)
    return methods.fit_marginal(known, present, kept)


def _oracle(known: Audiences, plan: Plan, tables: Tables, every: Units) -> Step:
    """Marginalisation over true labels. `every` has those of the videos to be estimated too."""
    examples = known.examples
    present = examples.truth == 1
    rows = present[examples.keys.video_of_row].astype(np.float32)
    known = replace(
        known, examples=replace(examples, problem=replace(examples.problem, features=rows))
    )
    marginal = methods.fit_marginal(known, present, _kept(known, present, None, plan))
    videos = tables.keys.videos.id[tables.keys.video_of_row[every.starts]]
    labels = every.truth[:, [every.names.index(name) for name in examples.names]] == 1
    return methods.as_oracle(marginal, examples.source, videos, labels)


def _prior(known: Audiences) -> tuple[Step, np.ndarray]:
    """The built-in prior on these videos' average audience, and its estimate for each of them."""
    from vidtarget.audience import prior

    average = known.profiles.mean(axis=0, keepdims=True)
    step = prior.build(Table(Keys.of_videos(["average"]), known.cells, average, Step("profiles")))
    step = replace(step, settings={**step.settings, "level": "keyframe"})
    examples, estimates = known.examples, []
    table = Table(examples.keys, examples.columns, examples.problem.features, examples.source)
    videos = np.arange(len(table.keys.videos))
    for batch in batches(np.diff(table.keys.video_bounds), 4096):
        rows = run(step, table.take(table.keys.rows_of(videos[batch])))
        estimates.append(estimator.pooled(rows.values, rows.keys, "video"))
    return step, np.vstack(estimates)
