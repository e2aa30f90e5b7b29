"""The allocation, weights and sampling of the regression's rows."""

from math import comb

import numpy as np
import pytest
from helpers.known_games import build_additive_game
from numpy.testing import assert_allclose

import minilib as ml
from minilib import rows


def test_allocation_moves_rows_from_full_sizes_to_the_others():
    capacities = np.array([comb(6, s) for s in range(1, 6)], float)
    counts, weights = rows.allocate_rows(45, rows.leverage_sizes(6), capacities)
    assert_allclose(counts, [6, 11, 11, 11, 6])
    assert_allclose(counts * weights, [1 / 5, 1 / 8, 1 / 9, 1 / 8, 1 / 5])


def test_allocation_never_exceeds_the_capacities():
    capacities = np.array([4.0, 6.0, 4.0])
    counts, _ = rows.allocate_rows(100, rows.kernel_sizes(4), capacities)
    assert counts.tolist() == [4, 6, 4]


def test_allocation_with_infinite_capacities_is_proportional():
    counts, _ = rows.allocate_rows(110, rows.kernel_sizes(4), np.full(3, np.inf))
    assert_allclose(counts, [40, 30, 40])


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("get_sizes", [rows.kernel_sizes, rows.leverage_sizes])
@pytest.mark.parametrize("n", [5, 6])
def test_expected_row_weight_is_the_kernel_weight(n, get_sizes, paired, replace):
    game = ml.games.random_game(n, seed=0)
    run_count = 300
    total_weights = np.zeros(2**n)
    for seed in range(run_count):
        sample = rows.draw_rows(
            game, 26, get_sizes(n), paired=paired, replace=replace, seed=seed
        )
        np.add.at(total_weights, sample.coalitions @ 2 ** np.arange(n), sample.weights)
    sizes = np.bitwise_count(np.arange(1, 2**n - 1)).tolist()
    inverse_kernel = [comb(n, s) * s * (n - s) for s in sizes]
    ratios = total_weights[1:-1] / run_count * inverse_kernel
    assert np.allclose(ratios, 1, atol=0.4)
    ratios_by_size = np.bincount(sizes, ratios)[1:] / np.bincount(sizes)[1:]
    assert np.allclose(ratios_by_size, 1, atol=0.08)


def test_size_counts_follow_the_distribution():
    game = build_additive_game(np.ones(40))
    s = np.arange(1, 40)

    def count_sizes(sizes):
        sample = rows.draw_rows(game, 1 + 2 * 39 * 8, sizes, paired=False, seed=0)
        return np.bincount(sample.sizes)[1:]

    assert np.ptp(count_sizes(rows.leverage_sizes(40))) <= 1
    assert np.ptp((count_sizes(rows.kernel_sizes(40)) * s * (40 - s))[1:-1]) < 800


def test_zero_size_probability_raises():
    with pytest.raises(ValueError, match="sizes must be 3 positive numbers"):
        rows.draw_rows(ml.games.random_game(4, seed=0), 16, [1, 0, 1])


def test_head_of_rows_drawn_with_replacement_is_reweighted():
    game = ml.games.random_game(10, seed=0)
    options = {"sizes": ml.rows.leverage_sizes(10), "replace": True, "seed": 0}
    sample = ml.rows.draw_rows(game, 202, **options)
    head = sample.head(40)
    assert ml.regression.estimate(head).values.sum() == pytest.approx(
        sample.full - sample.empty
    )
    np.testing.assert_allclose(head.weights, 5 * sample.weights[:40])
    with pytest.raises(ValueError, match="count must be even"):
        sample.head(41)


def test_head_of_rows_sorted_by_size_is_rejected_by_regression():
    game = ml.games.random_game(10, seed=0)
    head = ml.rows.draw_rows(game, 202, ml.rows.leverage_sizes(10), seed=0).head(40)
    assert head.coalitions.shape == (40, 10)
    with pytest.raises(TypeError, match="must be the RowSample that draw_rows returns"):
        ml.regression.estimate(head)
