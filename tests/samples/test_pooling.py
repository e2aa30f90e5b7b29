"""Estimators that read streams, and several samples at once."""

import pickle
from itertools import chain

import numpy as np
import pytest
from numpy.testing import assert_allclose

import minilib as ml
from minilib.samples import draw_orders, draw_subsets, stream_orders, stream_subsets
from minilib.semivalues import estimate_banzhaf
from minilib.strata import draw_strata, stream_strata

GAME = ml.games.random_game(12, seed=0)
ESTIMATORS = {
    "permutations": (draw_orders, stream_orders, ml.permutation.estimate),
    "subsets": (draw_subsets, stream_subsets, estimate_banzhaf),
    "strata": (draw_strata, stream_strata, ml.stratified.estimate),
}
for_each_estimator = pytest.mark.parametrize(
    ("draw", "stream", "estimate"), ESTIMATORS.values(), ids=ESTIMATORS
)


@for_each_estimator
def test_chained_streams_and_lists_are_pooled(draw, stream, estimate):
    samples = [draw(GAME, 662, seed=seed) for seed in (0, 1)]
    first, second = map(estimate, samples)
    pooled = estimate(chain(stream(GAME, 662, seed=0), stream(GAME, 662, seed=1)))
    assert_allclose(pooled.values, (first.values + second.values) / 2, atol=0.01)
    assert_allclose(pooled.stderr, np.hypot(first.stderr, second.stderr) / 2, rtol=0.1)
    assert pooled.evaluations >= 2 * 662 - 2
    assert_allclose(estimate(samples).values, pooled.values)


@for_each_estimator
def test_exhausted_stream_is_rejected(draw, stream, estimate):
    blocks = stream(GAME, 200, seed=0)
    estimate(blocks)
    with pytest.raises(ValueError, match="A stream can be read only once"):
        estimate(blocks)


@for_each_estimator
@pytest.mark.parametrize(
    ("other_game", "message"),
    [
        (ml.games.voting([1] * 6, 3), "another has 6"),
        (ml.games.voting([1] * 5, 3, list("abcde")), r"\(a, b, c, d, e\)"),
        (2 * ml.games.voting([1] * 5, 3), "the grand coalition are worth"),
        (ml.games.voting([1] * 5, 4), "one coalition differ by 1"),
    ],
)
def test_samples_of_different_games_are_rejected(
    draw, stream, estimate, other_game, message
):
    game = ml.games.voting([1] * 5, 3)
    with pytest.raises(ValueError, match=f"mixes different games.*{message}"):
        estimate([draw(game, 200, seed=0), draw(other_game, 200, seed=1)])


@for_each_estimator
def test_samples_of_a_copied_or_random_game_are_pooled(draw, stream, estimate):
    copy = pickle.loads(pickle.dumps(GAME))
    samples = [draw(GAME, 200, seed=0), draw(copy, 200, seed=1)]
    assert estimate(pickle.loads(pickle.dumps(samples))).evaluations > 390
    rng = np.random.default_rng(0)
    noisy_game = ml.Game(lambda S: rng.normal(S.sum(axis=1)), 12)
    samples = [draw(noisy_game, 200, seed=seed) for seed in (0, 1)]
    assert estimate(samples).evaluations > 390


@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_pool_with_an_enumerated_stratified_sample_is_exact(n):
    game = ml.games.random_game(n, seed=0)
    blocks = chain(stream_strata(game, 2 * n, 0), stream_strata(game, 2**n, 1))
    result = ml.stratified.estimate(blocks)
    assert_allclose(result.values, ml.exact_shapley(game).values)
    assert result.stderr is None
    assert result.evaluations == 2 * n + 2**n


def test_pool_with_a_truncated_sample_has_no_stderr():
    samples = [draw_orders(GAME, 500, 0.5, seed=0), draw_orders(GAME, 500, seed=1)]
    assert ml.permutation.estimate(samples).stderr is None


def test_banzhaf_rejects_subsets_with_another_distribution():
    with pytest.raises(ValueError, match="p=0.5 and p=0.2"):
        estimate_banzhaf([draw_subsets(GAME, 50), draw_subsets(GAME, 50, p=0.2)])
    with pytest.raises(TypeError, match="was drawn by size"):
        estimate_banzhaf(draw_strata(GAME, 50))


@pytest.mark.parametrize(
    "estimate",
    [
        ml.permutation.estimate,
        ml.stratified.estimate,
        ml.regression.estimate,
        ml.surrogate.estimate,
        ml.classwise.estimate,
    ],
)
def test_stream_of_another_sample_type_is_rejected(estimate):
    with pytest.raises(TypeError, match=r"sample must be the \w+Sample that"):
        estimate(stream_subsets(GAME, 50))
