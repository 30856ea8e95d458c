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
from vidtarget.learn.problem import Problem
from vidtarget.learn.scorer import Scorer, linked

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
    weights, folds = problem.unit_weights, problem.folds[problem.unit_starts]
    axes = np.linalg.eigh(np.cov(profiles.T, aweights=weights))[1]
    truth = profiles @ axes
    offsets = np.zeros_like(truth) if prior is None else prior @ axes
    cells = len(axes)

    best, found = np.inf, None
    for regression in ridge.regressions(problem, kernel):
        path = list(regression.path(np.hstack([truth, offsets])))
        fitted = np.array([regression.held_out(path, p) for p in range(len(ridge.PENALTIES))])
        # Each (penalties, videos, axes). The residual for a trust t is `missed - t * gained`.
        missed, gained = truth - fitted[..., :cells], offsets - fitted[..., cells:]
        residuals = np.empty_like(truth)
        for held, _ in path[:-1]:
            # A fold's own errors have no say in the settings with which it is scored.
            plain, trusting = _blend(missed, gained, weights * (folds != folds[held[0]]))
            residuals[held] = (plain[:, None] * missed[:, held]).sum(axis=0)
            residuals[held] -= (trusting[:, None] * gained[:, held]).sum(axis=0)
        if (loss := weights @ np.square(residuals).sum(axis=1)) < best:
            plain, trusting = _blend(missed, gained, weights)
            solutions = np.array(path[-1][1])
            solution = plain[:, None] * solutions[..., :cells]
            solution -= trusting[:, None] * solutions[..., cells:]
            trusts = trusting.sum(axis=0)
            chosen = {"gamma": regression.mapping.gamma}
            chosen["penalty of the main axis"] = float(
                np.exp(plain[:, -1] @ np.log(ridge.PENALTIES))
            )
            if prior is not None:
                chosen["trust in the prior"] = float(
                    np.average(trusts, weights=truth.var(axis=0) + 1e-12)
                )
            scorer = regression.scorer(solution.sum(axis=0) @ axes.T)
            best = loss
            found = Direct(scorer, axes * trusts @ axes.T, profiles - residuals @ axes.T, chosen)
    assert found is not None
    return found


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


def _blend(
    missed: np.ndarray, gained: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each penalty's share of each axis, alone and times the mean trust: both (penalties, axes)."""
    pairs = (missed, missed), (missed, gained), (gained, gained)
    mm, mg, gg = (np.einsum("v,pva,pva->pa", weights, a, b) for a, b in pairs)
    trusts = TRUSTS[:, None, None]
    losses = np.maximum(mm - 2 * trusts * mg + trusts**2 * gg, 1e-18)
    videos = weights.sum() ** 2 / np.square(weights).sum()
    evidence = _TRUST_BELIEF[:, None, None] - videos / 2 * np.log(losses)
    shares = linked("softmax", evidence.reshape(-1, losses.shape[-1]).T).T.reshape(losses.shape)
    return shares.sum(axis=0), (trusts * shares).sum(axis=0)
