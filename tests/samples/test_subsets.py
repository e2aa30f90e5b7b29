"""Drawing and selecting samples of Bernoulli subsets."""

from numpy.testing import assert_allclose, assert_array_equal

import minilib as ml
from minilib.samples import draw_subsets


def test_subsets_contain_each_player_with_probability_p():
    game = ml.games.random_game(6, seed=0)
    sample = draw_subsets(game, 4002, p=0.2, seed=0)
    assert_allclose(sample.coalitions.mean(axis=0), 0.2, atol=0.025)
    assert_array_equal(sample.worths, game(sample.coalitions))
    assert (sample.empty, sample.full) == game.ends()
    assert sample.evaluations == 4002


def test_head_equals_sample_of_smaller_budget():
    game = ml.games.random_game(5, seed=0)
    expected = draw_subsets(game, 9, seed=1)
    assert_array_equal(draw_subsets(game, 99, seed=1).head(7).worths, expected.worths)
