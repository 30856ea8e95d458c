import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import chi2_kernel, rbf_kernel

from vidtarget.learn import kernels
from vidtarget.learn.nystroem import FeatureMap


def histograms(rows, bins, seed=0, scale=1.0):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.gamma(0.4, 6, (rows, bins)))
    return (scale * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).astype(np.float32)


@given(
    rows=st.integers(1, 300),
    others=st.integers(1, 300),
    bins=st.integers(1, 21),
    scale=st.sampled_from([1e-12, 1.0, 8000.0, 1e12]),
)
def test_histogram_comparisons_follow_their_formulas(rows, others, bins, scale):
    a, b = histograms(rows, bins, 1, scale), histograms(others, bins, 2, scale)
    b[0, 0] = scale
    x, y = a[:, None].astype(float), b[None].astype(float)
    chi2 = ((x - y) ** 2 / np.where(x + y > 0, x + y, 1)).sum(axis=2)
    np.testing.assert_allclose(kernels.compare("chi2", a, b), chi2, atol=1e-5 * scale)
    overlaps = kernels.compare("intersection", a, b)
    np.testing.assert_allclose(overlaps, np.minimum(x, y).sum(axis=2), atol=1e-5 * scale)


@pytest.mark.parametrize(("kernel", "reference"), [("chi2", chi2_kernel), ("rbf", rbf_kernel)])
def test_kernels_agree_with_scikit_learn(kernel, reference):
    a, b = histograms(40, 2000, 1), histograms(150, 2000, 2)
    compared = kernels.compare(kernel, a, b)
    gamma = 1 / compared.mean()
    expected = reference(a.astype(float), b.astype(float), gamma=gamma)
    np.testing.assert_allclose(kernels.kernel_values(kernel, compared, gamma), expected, rtol=1e-4)


def test_weighted_levels_give_the_pyramid_match_kernel():
    finest = np.random.default_rng(0).poisson(3, (2, 4, 4, 5))
    levels = [finest.reshape(2, n, 4 // n, n, 4 // n, 5).sum(axis=(2, 4)) for n in (1, 2, 4)]
    matches = [np.minimum(*level).sum() for level in levels]
    new_matches = matches[2] + (matches[1] - matches[2]) / 2 + (matches[0] - matches[1]) / 4
    weighted = [
        w * level.reshape(2, -1) for w, level in zip((0.25, 0.25, 0.5), levels, strict=True)
    ]
    rows = np.hstack(weighted).astype(np.float32)
    assert kernels.compare("intersection", rows, rows)[0, 1] == new_matches


@pytest.mark.parametrize("kernel", ["chi2", "rbf", "intersection"])
def test_the_feature_map_reproduces_the_kernel_against_its_landmarks(kernel):
    landmarks, rows = histograms(60, 30, 1), histograms(20, 30, 2)
    compared = kernels.compare(kernel, landmarks, landmarks)
    gamma = kernels.usual_gamma(kernel, compared)
    mapping = FeatureMap.of(kernel, gamma, landmarks, compared)
    exact = kernels.kernel_values(kernel, kernels.compare(kernel, rows, landmarks), gamma)
    np.testing.assert_allclose(mapping(rows) @ mapping(landmarks).T, exact, atol=1e-3)
