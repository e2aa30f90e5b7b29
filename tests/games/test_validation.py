"""Validation of coalitions, orders, worths and tables of worths."""

import numpy as np
import pytest

import minilib as ml


def test_column_vector_of_worths_is_accepted():
    game = ml.Game(lambda S: S.sum(axis=1, keepdims=True), 3)
    assert game([[1, 1, 0], [0, 0, 0]]).tolist() == [2, 0]


@pytest.mark.parametrize("worth", [np.nan, np.inf, -np.inf])
def test_non_finite_worth_error_names_the_coalition(worth):
    game = ml.Game(lambda S: np.where(S @ [1, 2, 4] == 5, worth, 0), 3, list("abc"))
    with pytest.raises(ValueError, match=r"coalition \{a, c\}"):
        ml.exact_shapley(game)


@pytest.mark.parametrize("worth", [lambda S: S, lambda S: 1.0, lambda S: S.sum(axis=0)])
def test_worths_of_wrong_shape_are_rejected(worth):
    with pytest.raises(ValueError, match="worth returned shape"):
        ml.exact_shapley(ml.Game(worth, 3))


@pytest.mark.parametrize(
    ("coalitions", "message"),
    [
        ([True, False], r"not \(2,\)"),
        ([[True]], r"not \(1, 1\)"),
        ([[0, 2]], "not 2"),
        ([[0.5, 1]], "not 0.5"),
        ([[None, 1]], "not None"),
    ],
)
def test_invalid_coalitions_are_rejected(coalitions, message):
    with pytest.raises(ValueError, match=f"coalitions must.*{message}"):
        ml.games.additive([1, 2])(coalitions)


@pytest.mark.parametrize(
    ("orders", "message"),
    [
        ([[0, 0]], r"orders\[0\] contains player 0"),
        ([[0, 1], [1, 1]], r"orders\[1\] contains player 1"),
        ([[2]], r"orders\[0\] contains player 2"),
        ([[0, 3]], "not from 0 to 3"),
        ([[-1]], "not from -1"),
        ([0, 1], r"shape \(2,\)"),
        ([[0.0]], "dtype float64"),
    ],
)
def test_invalid_orders_are_rejected(orders, message):
    with pytest.raises(ValueError, match=f"orders must.*{message}"):
        ml.examples.trio().prefixes(orders, start=[False, False, True])


@pytest.mark.parametrize(
    ("worths", "message"),
    [
        ({"a": 1, "b": 2}, r"no entry for the coalition \{a, b\}"),
        ({"a": 1, "z": 2}, "'z'"),
        ({("a", "b"): 1, ("b", "a"): 2}, "two different worths, 1 and 2"),
    ],
)
def test_invalid_worth_dict_is_rejected(worths, message):
    with pytest.raises(ValueError, match=message):
        ml.exact_shapley(ml.Game.from_sets(worths, ["a", "b"]))


@pytest.mark.parametrize(
    ("worths", "names", "message"),
    [
        ([], None, "2, 4, 8"),
        ([0], None, "2, 4, 8"),
        ([1, 2, 5], None, "the empty one included"),
        ([[0, 1], [2, 5]], None, r"not shape \(2, 2\)"),
        ([0, 1, np.nan, 5], None, "entry 2 is nan"),
        ([0, 1, 2, 5], list("abc"), "names has 3 entries"),
    ],
)
def test_invalid_worth_table_is_rejected(worths, names, message):
    with pytest.raises(ValueError, match=message):
        ml.Game.from_table(worths, names)
