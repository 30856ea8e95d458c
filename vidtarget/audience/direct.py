"""The `direct` method, ours and the default: regress the profile on the features.

It is kernel ridge regression (see `learn.ridge`) of what the built-in prior leaves unexplained:

    profile = trust * prior + ridge(profile - trust * prior)

Profiles are first turned to their principal axes. Some, such as female against male, show in the
pictures, and others are mostly noise, so each axis gets its own penalty and trust. Those are not
picked but averaged, weighted by their cross-validated likelihood. A few videos hardly move the
trust from its starting point, and so the model leans on the prior; many videos settle it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vidtarget.learn import ridge
from vidtarget.learn.probabilities import softmax
from vidtarget.learn.problem import Problem
from vidtarget.learn.scorer import Scorer

TRUSTS = np.linspace(0, 1.5, 7)
_TRUST_BELIEF = -0.5 * ((TRUSTS - 0.8) / 0.4) ** 2  # log-probability before any video is seen
_DRAWS = 256


@dataclass(frozen=True)
class Direct:
    """`scorer(features) + prior @ trust` is a profile. `held_out` is (videos, cells)."""

    scorer: Scorer
    trust: np.ndarray
    held_out: np.ndarray
    chosen: dict[str, Any]


def fit(problem: Problem, prior: np.ndarray | None = None, *, kernel: str = "rbf") -> Direct:
    """Fit a problem whose units are videos and whose targets are profiles.

    Args:
        prior: (videos, cells) the built-in prior's estimates.
    """
    profiles = problem.targets[problem.unit_starts].astype(np.float64)
    fits = (_fit_one(each, profiles, prior) for each in ridge.regressions(problem, kernel))
    weights = problem.unit_weights
    return min(fits, key=lambda one: weights @ np.square(profiles - one.held_out).sum(axis=1))


def reliability(profiles: np.ndarray, viewers: np.ndarray) -> np.ndarray:
    """A weight for each video: one over the variance of its profile around the best estimate.

    That variance is the sampling noise of its viewers, plus what no model can explain, taken as
    half the real variance between videos. So the weight grows with the viewers and then levels
    off, and one viral video does not outweigh the rest. Unknown counts are taken as the median.
    """
    known = viewers > 0
    if not known.any():
        return np.ones(len(profiles))
    viewers = np.where(known, viewers, np.median(viewers[known]))
    noise = (1 - np.square(profiles).sum(axis=1).mean()) / viewers
    total = profiles.var(axis=0).sum()
    weights = 1 / (noise + max(total - noise.mean(), total / 10) / 2 + 1e-12)
    return weights / weights.mean()


def draw_errors(residuals: np.ndarray, seed: int) -> np.ndarray:
    """(draws, cells) Gaussian errors with exactly the second moments of held-out residuals."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    half = np.linalg.qr(np.random.default_rng(seed).normal(size=(_DRAWS // 2, len(axes))))[0]
    half = half * np.sqrt(np.maximum(variances, 0) * len(half)) @ axes.T
    return np.vstack([half, -half])


def _fit_one(
    regression: ridge.Regression, profiles: np.ndarray, prior: np.ndarray | None
) -> Direct:
    weights = regression.weights
    variances, axes = np.linalg.eigh(np.cov(profiles.T, aweights=weights))
    truth = profiles @ axes
    offsets = np.zeros_like(truth) if prior is None else prior @ axes
    path = list(regression.path(np.hstack([truth, offsets])))
    fitted = np.array([regression.held_out(path, p) for p in range(len(ridge.PENALTIES))])
    # Each is (penalties, videos, axes). The residual for a trust t is `missed - t * gained`.
    missed, gained = np.split(np.hstack([truth, offsets]) - fitted, 2, axis=2)

    residuals = np.empty_like(truth)
    for held, _ in path[:-1]:
        # A fold's own errors have no say in the settings with which it is scored.
        others = weights * (regression.folds != regression.folds[held[0]])
        plain, trusting = _blend(missed, gained, others)
        residuals[held] = np.sum(plain * missed[:, held] - trusting * gained[:, held], axis=0)

    plain, trusting = _blend(missed, gained, weights)
    for_truth, for_offsets = np.split(np.array(path[-1][1]), 2, axis=2)
    scorer = regression.scorer(np.sum(plain * for_truth - trusting * for_offsets, axis=0) @ axes.T)
    trusts = trusting.sum(axis=(0, 1))
    chosen = {"gamma": regression.mapping.gamma}
    if prior is not None:
        chosen["trust in the prior"] = float(np.average(trusts, weights=variances + 1e-12))
    return Direct(scorer, axes * trusts @ axes.T, profiles - residuals @ axes.T, chosen)


def _blend(
    missed: np.ndarray, gained: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each penalty's share of each axis, alone and times the mean trust: (penalties, 1, axes)."""
    pairs = (missed, missed), (missed, gained), (gained, gained)
    mm, mg, gg = (np.einsum("v,pva,pva->pa", weights, a, b) for a, b in pairs)
    trusts = TRUSTS[:, None, None]
    losses = np.maximum(mm - 2 * trusts * mg + trusts**2 * gg, 1e-18)
    videos = weights.sum() ** 2 / np.square(weights).sum()
    evidence = _TRUST_BELIEF[:, None, None] - videos / 2 * np.log(losses)
    shares = softmax(evidence.reshape(-1, losses.shape[-1]).T).T.reshape(losses.shape)
    return shares.sum(axis=0)[:, None], (trusts * shares).sum(axis=0)[:, None]
