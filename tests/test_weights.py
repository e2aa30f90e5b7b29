"""Size weights are probability distributions with the known moments."""

from math import comb

import numpy as np
import pytest

import minilib as ml

PLAYER_COUNTS = [1, 2, 1100, 5000, 100_000]


def assert_moments(weights, expected_mean, expected_variance):
    sizes = np.arange(len(weights))
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, rel=1e-12)
    assert weights @ sizes == pytest.approx(expected_mean, rel=1e-8)
    variance = weights @ (sizes - expected_mean) ** 2
    assert variance == pytest.approx(expected_variance, rel=1e-8)


@pytest.mark.parametrize("n", PLAYER_COUNTS)
@pytest.mark.parametrize("p", [0.05, 0.3, 0.5, 0.95])
def test_banzhaf_weights_have_binomial_moments(n, p):
    assert_moments(ml.weights.banzhaf(n, p), (n - 1) * p, (n - 1) * p * (1 - p))


@pytest.mark.parametrize("n", PLAYER_COUNTS)
@pytest.mark.parametrize(("alpha", "beta"), [(16, 1), (1, 1), (0.5, 16), (0.5, 0.5)])
def test_beta_weights_have_beta_binomial_moments(n, alpha, beta):
    p = beta / (alpha + beta)
    overdispersion = (alpha + beta + n - 1) / (alpha + beta + 1)
    variance = (n - 1) * p * (1 - p) * overdispersion
    assert_moments(ml.weights.beta(n, alpha, beta), (n - 1) * p, variance)


def test_weights_that_are_no_distribution_over_sizes_are_rejected():
    coalition_weights = [1 / (3 * comb(2, s)) for s in range(3)]
    with pytest.raises(ValueError, match="all coalitions of size s together"):
        ml.exact_semivalue(ml.examples.trio(), coalition_weights)
    with pytest.raises(ValueError, match="3 entries"):
        ml.exact_semivalue(ml.examples.trio(), ml.weights.shapley(4))


def test_invalid_distribution_parameters_are_rejected():
    with pytest.raises(ValueError, match="p must"):
        ml.weights.banzhaf(3, p=1)
    with pytest.raises(ValueError, match="alpha and beta"):
        ml.weights.beta(3, 0, 1)
