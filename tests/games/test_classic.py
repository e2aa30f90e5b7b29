"""The classic games have their known values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import minilib as ml


def test_security_council_has_known_shapley_values():
    values = ml.exact_shapley(ml.games.voting([7] * 5 + [1] * 10, quota=39))
    assert_allclose(values, [421 / 2145] * 5 + [4 / 2145] * 10)


def test_european_council_of_1958_has_known_shapley_and_banzhaf_values():
    game = ml.games.voting([4, 4, 4, 2, 2, 1], quota=12)
    assert_allclose(ml.exact_shapley(game), [7 / 30] * 3 + [3 / 20] * 2 + [0])
    swing_counts = 32 * ml.exact_semivalue(game, ml.weights.banzhaf(6)).values
    assert_allclose(swing_counts, [10, 10, 10, 6, 6, 0])


def test_voting_quota_tolerates_rounding_error():
    assert ml.games.voting([0.7, 0.1, 0.2], quota=0.8).worth_of([0, 1]) == 1


def test_glove_game_has_known_shapley_values():
    assert_allclose(ml.exact_shapley(ml.games.glove(1, 2)), [2 / 3, 1 / 6, 1 / 6])


def test_airport_game_has_known_shapley_values():
    values = ml.exact_shapley(ml.games.airport({"c": 18, "a": 4, "d": 30, "b": 10}))
    expected = {"a": 1, "b": 3, "c": 7, "d": 19}
    assert values.to_series().to_dict() == pytest.approx(expected)


def test_unanimity_game_divides_worth_equally_among_members():
    values = ml.exact_shapley(ml.games.unanimity({0, 2, 3}, 5))
    assert_allclose(values, [1 / 3, 0, 1 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("build_game", "parameter_name"),
    [
        (lambda: ml.games.additive([]), "weights"),
        (lambda: ml.games.voting([1, np.nan], 1), "weights"),
        (lambda: ml.games.voting([1, 2], np.nan), "quota"),
        (lambda: ml.games.airport([3, -1]), "costs"),
        (lambda: ml.games.glove(-1, 2), "left"),
        (lambda: ml.games.unanimity([1, 3], 3), "members"),
    ],
)
def test_invalid_argument_error_names_the_parameter(build_game, parameter_name):
    with pytest.raises(ValueError, match=f"{parameter_name} must"):
        build_game()
