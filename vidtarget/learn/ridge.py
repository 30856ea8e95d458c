"""Kernel ridge regression, as a classifier and as a regressor. It is not in the papers.

A video's label describes its keyframes together, so what is fitted to the label is the mean of
their scores: the kernel is averaged over each unit's rows, while the scorer still takes single
rows. The kernel is expanded on up to `LANDMARKS` units (see `nystroem`). One eigendecomposition
then gives the solution for every penalty, every fold and all the outputs.

With `Problem.hints`, the model starts from the hinted directions and learns only what they miss.
How far to trust them is chosen by cross-validation, along with gamma and the penalty.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from vidtarget.learn import kernels
from vidtarget.learn.nystroem import FeatureMap, choose_landmarks
from vidtarget.learn.problem import Problem, weighted_means
from vidtarget.learn.quality import precisions
from vidtarget.learn.scorer import Fit, Scorer
from vidtarget.store.table import dense

LANDMARKS = 2048
GAMMAS = (0.5, 1.0, 2.0)  # times the kernel's usual gamma
PENALTIES = np.array([0.01, 0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 4, 12, 50, 1000])
TRUSTS = (0.0, 0.3, 0.6, 0.9)  # the hints' standard deviation, as a share of the targets'
MANY_ROWS = 30_000  # from here on only the middle gamma is tried

Fold = tuple[np.ndarray, list[np.ndarray]]


@dataclass(frozen=True)
class Regression:
    """Weighted ridge regression with a free intercept, on the mapped units of one gamma.

    `design` is (units, features + 1): the mapped units, rotated and centred so that the columns
    are orthogonal under the `weights`, and then a column of ones. `rotation` and `centre` undo it.
    """

    mapping: FeatureMap
    design: np.ndarray
    rotation: np.ndarray
    centre: np.ndarray
    weights: np.ndarray
    folds: np.ndarray

    def path(self, targets: np.ndarray) -> Iterator[Fold]:
        """Yield, for each fold and last for none, the units held out and `PENALTIES`' solutions."""
        roots = np.sqrt(self.weights)[:, None]
        energies = np.einsum("i,ij,ij->j", self.weights, self.design, self.design, dtype=float)
        diagonals = [energies + np.append(np.full(len(energies) - 1, p), 0) for p in PENALTIES]
        moments = np.zeros((len(energies), targets.shape[1]))
        folds = [np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds)]
        for held in folds:
            moments += self.design[held].T @ (self.weights[held, None] * targets[held])
        for held in folds:
            rows = self.design[held] * roots[held]
            rest = moments - rows.T @ (roots[held] * targets[held])
            yield held, _solve_without(rows, diagonals, rest)
        yield np.arange(0), [moments / diagonal[:, None] for diagonal in diagonals]

    def held_out(self, path: list[Fold], penalty: int) -> np.ndarray:
        """Each unit's estimates from the fold that left it out, at a position in `PENALTIES`."""
        estimates = np.empty((len(self.design), path[0][1][0].shape[1]))
        for held, solutions in path:
            estimates[held] = self.design[held] @ solutions[penalty].astype(np.float32)
        return estimates

    def scorer(self, solution: np.ndarray) -> Scorer:
        """The scorer of original rows for one solution, (features + 1, outputs)."""
        linear = self.rotation @ solution[:-1]
        return self.mapping.unmapped(Scorer(solution[-1] - self.centre @ linear, linear))


def regressions(problem: Problem, kernel: str = "rbf") -> Iterator[Regression]:
    """Prepare a problem's regression for each gamma in turn."""
    features, starts, bounds = dense(problem.features), problem.unit_starts, problem.unit_bounds
    units = replace(problem, targets=problem.targets[starts])
    spans = [slice(bounds[at], bounds[at + 1]) for at in choose_landmarks(units, LANDMARKS)]
    landmarks = np.array([features[span].mean(axis=0) for span in spans])
    compared = kernels.compare(kernel, landmarks, landmarks, map=problem.map)
    compare, usual = kernels.comparer(kernel, landmarks), kernels.usual_gamma(kernel, compared)
    weights = problem.unit_weights / problem.unit_weights.mean()
    for gamma in GAMMAS if len(features) < MANY_ROWS else GAMMAS[1:2]:
        mapping = FeatureMap.of(kernel, gamma * usual, landmarks, compared)
        design = np.ones((len(starts), mapping.whitening.shape[1] + 1), np.float32)
        mapped, filled = design[:, :-1], 0
        for block in problem.map(partial(_map_units, mapping, compare), _blocks(problem, features)):
            mapped[filled : filled + len(block)] = block
            filled += len(block)
        centre = np.einsum("i,ij->j", weights, mapped, dtype=float) / len(weights)
        mapped -= centre.astype(np.float32)
        parts = [slice(start, start + 4096) for start in range(0, len(mapped), 4096)]
        scaled = (mapped[part] * np.sqrt(weights[part, None]) for part in parts)
        rotation = np.linalg.eigh(sum(rows.T @ rows for rows in scaled))[1]
        for part in parts:
            mapped[part] = mapped[part] @ rotation
        yield Regression(mapping, design, rotation, centre, weights, problem.folds[starts])


def fit(problem: Problem) -> Fit:
    """Regress all the outputs at once. A target that was not judged counts as its output's mean."""
    candidates = (_best_for(problem, regression) for regression in regressions(problem))
    _, scorers, chosen = max(candidates, key=lambda candidate: candidate[0])
    held_out = np.empty(problem.targets.shape, np.float32)
    for fold, scorer in zip(np.unique(problem.folds), scorers[:-1], strict=True):
        held = problem.folds == fold
        rows = problem.features[held]
        held_out[held] = kernels.by_blocks(scorer, rows, len(problem.outputs), map=problem.map)
    return Fit(scorers[-1], held_out, chosen)


def _best_for(
    problem: Problem, regression: Regression
) -> tuple[float, list[Scorer], dict[str, float]]:
    """The best penalty and trust: their merit, each fold's scorer and then the final one."""
    truth = problem.targets[problem.unit_starts].astype(np.float64)
    targets = np.where(np.isnan(truth), np.nanmean(truth, axis=0), truth)
    hinted, scale = np.zeros_like(targets), 0.0
    if problem.hints is not None:
        hinted = problem.unit_means(problem.features @ problem.hints.astype(np.float32))
        scale = targets.std(axis=0).mean() / (hinted.std(axis=0).mean() or 1)

    # Ridge is linear in its targets, so regressing the hints' scores once serves every trust.
    path, count = list(regression.path(np.hstack([targets, hinted]))), len(problem.outputs)
    merits = {}
    for penalty in range(len(PENALTIES)):
        learned, echoed = np.split(regression.held_out(path, penalty), 2, axis=1)
        for trust in TRUSTS if scale else TRUSTS[:1]:
            scores = learned + trust * scale * (hinted - echoed)
            merits[penalty, trust] = _merit(problem, truth, scores)
    penalty, trust = max(merits, key=merits.__getitem__)

    chosen = {"gamma": regression.mapping.gamma, "penalty": float(PENALTIES[penalty])}
    solutions = [each[penalty] for _, each in path]
    scorers = [regression.scorer(x[:, :count] - trust * scale * x[:, count:]) for x in solutions]
    if problem.hints is not None:
        chosen["trust in the names"] = trust
        scorers = [replace(each, linear=trust * scale * problem.hints) for each in scorers]
    return merits[penalty, trust], scorers, chosen


def _merit(problem: Problem, truth: np.ndarray, scores: np.ndarray) -> float:
    """Mean average precision, or minus the mean squared error, of (units, outputs) scores."""
    if problem.task == "numbers":
        return -float(np.nanmean((truth - scores) ** 2))
    if problem.task == "classes":
        scaled = (scores - scores.mean()) / (scores.std() or 1)
        scores = scaled - np.logaddexp.reduce(scaled, axis=1, keepdims=True)
    return float(np.nanmean(precisions(truth, scores)))


def _solve_without(
    rows: np.ndarray, diagonals: list[np.ndarray], moments: np.ndarray
) -> list[np.ndarray]:
    """Solve (diagonal - rows'rows) x = moments for each diagonal, in the smaller of two forms."""
    if len(rows) > rows.shape[1] / 2:
        removed = rows.T @ rows
        return [np.linalg.solve(np.diag(diagonal) - removed, moments) for diagonal in diagonals]
    solutions = []
    for diagonal in diagonals:  # Woodbury's identity
        roots = np.sqrt(diagonal)[:, None]
        scaled, whole = rows / roots.T, moments / roots
        inner = np.linalg.solve(np.eye(len(rows)) - scaled @ scaled.T, scaled @ whole)
        solutions.append((whole + scaled.T @ inner) / roots)
    return solutions


def _blocks(problem: Problem, features: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Rows, their units' bounds and their weights, a few hundred rows of whole units at a time."""
    bounds, weights = problem.unit_bounds, problem.row_weights
    cuts = np.unique(np.searchsorted(bounds, [*range(0, bounds[-1], kernels.BLOCK), bounds[-1]]))
    for first, last in pairwise(cuts):
        span = slice(bounds[first], bounds[last])
        yield features[span], bounds[first : last + 1] - span.start, weights[span]


def _map_units(
    mapping: FeatureMap, compare: Callable[..., np.ndarray], block: tuple[np.ndarray, ...]
) -> np.ndarray:
    rows, bounds, weights = block
    values = kernels.kernel_values(mapping.kernel, compare(rows), mapping.gamma)
    return weighted_means(values, bounds, weights).astype(np.float32) @ mapping.whitening
