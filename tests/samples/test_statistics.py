"""Moments accumulated in blocks equal those of the whole sample."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from minilib.samples.statistics import MembershipMoments, RunningMoments

SPLIT_INDICES = st.lists(st.integers(1, 999), max_size=5, unique=True).map(sorted)


@given(SPLIT_INDICES)
def test_running_moments_match_numpy(split_indices):
    draws = np.random.default_rng(0).normal(1e6, [1, 100], size=(1000, 2))
    moments = RunningMoments()
    for block in np.split(draws, split_indices):
        moments.add(block)
    assert_allclose(moments.mean, draws.mean(axis=0), rtol=1e-13)
    assert_allclose(moments.sum_of_squares, 1000 * draws.var(axis=0))
    assert_allclose(
        moments.compute_stderr(), draws.std(axis=0) / np.sqrt(1000), rtol=0.01
    )


@given(SPLIT_INDICES)
def test_membership_moments_match_numpy(split_indices):
    rng = np.random.default_rng(0)
    coalitions = rng.random((1000, 3)) < 0.3
    worths = 1e6 + coalitions @ [1, -2, 5] + rng.normal(size=1000)
    moments = MembershipMoments()
    for rows in np.split(np.arange(1000), split_indices):
        moments.add(coalitions[rows], worths[rows])
    assert_allclose(moments.mean, worths.mean(), rtol=1e-13)
    assert_allclose(moments.covariance, np.cov(worths, coalitions.T)[0, 1:])
