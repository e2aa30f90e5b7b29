"""Constructing a game, and evaluating its coalitions and prefixes."""

import numpy as np
import pandas as pd
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st

import minilib as ml


def test_worth_function_cannot_modify_input_coalitions():
    def overwrite_coalitions(S):
        S[:] = False
        return np.zeros(len(S))

    coalitions = np.ones((2, 3), bool)
    ml.Game(overwrite_coalitions, 3)(coalitions)
    assert coalitions.all()


def test_from_sets_accepts_collections_and_single_players_as_keys():
    worths = {"ab": 1, frozenset({"c"}): 2, ("c", "ab"): 7, (): 0.5}
    game = ml.Game.from_sets(worths, ["ab", "c"])
    assert ml.exact.all_worths(game).tolist() == [0.5, 1, 2, 7]


def test_from_table_reads_worths_by_coalition_index():
    game = ml.Game.from_table(range(8), list("abc"))
    expected = oracles.build_worth_dict(ml.games.additive([1, 2, 4]))
    assert oracles.build_worth_dict(game) == expected
    assert game.worth_of({"a", "c"}) == 5


@pytest.mark.parametrize("build_table", [ml.exact.all_worths, ml.exact.worth_table])
def test_from_table_round_trips(build_table):
    game = ml.games.random_game(4, seed=0)
    rebuilt_game = ml.Game.from_table(build_table(game))
    assert oracles.build_worth_dict(rebuilt_game) == oracles.build_worth_dict(game)


def test_from_table_reads_names_from_series_labels():
    trio = ml.examples.trio()
    assert ml.Game.from_table(ml.exact.worth_table(trio)).names.equals(trio.names)


def test_invalid_players_are_rejected():
    with pytest.raises(ValueError, match="players must be distinct"):
        ml.Game.from_sets(len, ["a", "a"])
    with pytest.raises(ValueError, match="names has 1 entries"):
        ml.Game(len, 2, ["a"])
    with pytest.raises(ValueError, match="n_players must be at least 1"):
        ml.Game(len, 0)
    with pytest.raises(ValueError, match="'harpist' is not a player"):
        ml.examples.trio().worth_of({"harpist"})
    with pytest.raises(ValueError, match="same players.*singer.*L1"):
        ml.examples.trio() + ml.games.glove(1, 2)


def test_multiindex_names_are_preserved():
    names = pd.MultiIndex.from_product([["x"], [7, 3]], names=["site", "row"])
    values = ml.exact_shapley(ml.games.additive([1, 2], names))
    pd.testing.assert_index_equal(values.to_series().index, names)


@given(st.integers(0, 99), st.sampled_from([1, 3, 1000]), st.booleans())
def test_prefixes_match_brute_force(seed, batch_size, is_truncated):
    rng = np.random.default_rng(seed)
    source_game = ml.games.random_game(6, seed)
    v = oracles.build_worth_dict(source_game)
    game, evaluated = oracles.record_coalitions(source_game)
    game.batch_size = batch_size
    orders = np.array([rng.permutation(5)[:4] for _ in range(7)])
    stop = (0.3, 1.5) if is_truncated else None

    worths = game.prefixes(orders, start=np.arange(6) == 5, stop=stop)

    expected_evaluations = 1
    for order, actual in zip(orders, worths):
        expected = [v[frozenset({5})]]
        for k in range(1, 5):
            expected.append(v[frozenset({5, *order[:k]})])
            expected_evaluations += 1
            if is_truncated and 0.3 <= expected[-1] <= 1.5:
                break
        assert actual.tolist() == expected + expected[-1:] * (5 - len(expected))
    assert len(evaluated) == expected_evaluations


def test_game_is_usable_after_keyboard_interrupt():
    pending_interrupts = [KeyboardInterrupt()]

    def compute_worths(S):
        if pending_interrupts:
            raise pending_interrupts.pop()
        return S @ [1, 2]

    game = ml.Game(compute_worths, 2)
    with pytest.raises(KeyboardInterrupt):
        ml.exact_shapley(game)
    assert list(ml.exact_shapley(game)) == [1, 2]
