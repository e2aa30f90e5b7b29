"""The prior's covariances, against their definitions."""

import numpy as np
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st

import minilib as ml
from minilib.prior import Prior
from minilib.surrogate import convert_to_signs

SEEDS = st.integers(0, 2**32 - 1)


def draw_prior(n, rng):
    return Prior(rng.random(n), rng.random((2, n)), rng.random(2), 0.01)


@given(st.integers(1, 5), SEEDS)
def test_covariance_is_a_sum_over_odd_subsets(n, seed):
    prior = draw_prior(n, np.random.default_rng(seed))
    X = convert_to_signs(ml.exact.all_coalitions(n))
    odd_subsets = [list(T) for T in oracles.iter_subsets(range(n)) if len(T) % 2]
    expected = (X * prior.linear) @ X.T
    for theta, strength in zip(np.tanh(prior.reach), prior.strength):
        for T in odd_subsets:
            variance = 2 * strength * theta[T].prod() / (1 + theta).prod()
            products = X[:, T].prod(axis=1)
            expected += variance * np.outer(products, products)
    assert np.allclose(prior.covariance(X, X), expected)


@given(st.integers(1, 5), SEEDS)
def test_value_covariance_is_the_shapley_value_of_the_covariance(n, seed):
    rng = np.random.default_rng(seed)
    prior = draw_prior(n, rng)
    z = rng.choice([-1.0, 1.0], (1, n))
    game = ml.Game(lambda S: prior.covariance(convert_to_signs(S), z), n)
    expected = oracles.compute_shapley_by_permutations(game)
    assert np.allclose(prior.value_covariance(z), expected)


def test_quadrature_preserves_efficiency_with_400_players():
    rng = np.random.default_rng(0)
    prior = Prior(np.zeros(400), 0.2 * rng.random((1, 400)), np.ones(1), 0)
    Z = convert_to_signs(rng.random((5, 400)) < 0.97)
    expected = 2 * prior.covariance(Z, np.ones((1, 400)))[:, 0]
    actual = prior.value_covariance(Z).sum(axis=1)
    assert np.allclose(actual, expected, rtol=1e-9, atol=0)
