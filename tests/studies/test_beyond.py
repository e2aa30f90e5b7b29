"""The methods for the paper's open questions, and their stored results."""

from itertools import combinations

import ch14_open_questions as study
import numpy as np
import pandas as pd
import pytest
from common import BEYOND_DIRECTORY, PAPER_DIRECTORY
from numpy.testing import assert_allclose

import minilib as ml
from minilib.experiments import Grid, beyond, read, run
from minilib.experiments.method_spec import Trial
from minilib.experiments.methods import METHODS

MAX_STORED_BYTES = 5e6


def draw_sample(method, game, draw_count):
    return METHODS[method].sample.draw(Trial(game, None, draw_count, seed=0))


def test_stratified_shapley_and_beta_share_one_sample():
    game = ml.games.random_game(6, seed=0)
    sample = draw_sample("stratified", game, draw_count=20)  # covers every coalition
    shapley = METHODS["stratified"]
    beta = METHODS["stratified_beta"]
    assert shapley.sample is beta.sample
    assert_allclose(shapley.estimate(sample), ml.exact_shapley(game))
    expected = ml.exact_semivalue(game, ml.weights.beta(6, 16, 1))
    assert_allclose(beta.estimate(sample), expected)


def test_band_estimate_compares_coalitions_of_equal_size():
    game = ml.games.random_game(6, seed=0)

    def compute_mean_difference(i, size):
        coalitions = [set(S) for S in combinations(range(6), size)]
        with_i = np.mean([game.worth_of(S) for S in coalitions if i in S])
        without_i = np.mean([game.worth_of(S) for S in coalitions if i not in S])
        return with_i - without_i

    actual = beyond.estimate_size_band(
        draw_sample("stratified", game, 20), min_percent=25, max_percent=50
    )
    expected = [
        (compute_mean_difference(i, 2) + compute_mean_difference(i, 3)) / 2
        for i in range(6)
    ]
    assert_allclose(actual, expected)
    assert actual.evaluations == 15 + 20


def test_bands_partition_a_sample_with_the_permutation_budget():
    game = ml.Game(lambda S: S[:, 0].astype(float), 128)
    sample = draw_sample("stratified", game, draw_count=30)
    assert sample.evaluations == ml.samples.cost_of_orders(128, 30)
    bands = [METHODS[name].estimate(sample) for name in beyond.BANDS]
    assert sum(band.evaluations for band in bands) == len(sample.worths)
    assert all(band.values.argmax() == 0 for band in bands)


def test_sampled_coalition_sizes_match_method_names():
    game = ml.Game(lambda S: S.sum(axis=1).astype(float), 100)
    for method in beyond.BANZHAF_VARIANTS:
        expected_size = int(method[-2:])
        assert abs(draw_sample(method, game, 1_000).sizes.mean() - expected_size) < 0.6
    assert set(draw_sample("least_core_halves", game, 1_000).sizes) == {50}
    assert set(draw_sample("least_core_sizes", game, 1_000).sizes) == set(range(1, 100))


def test_stored_cell_is_reproduced_from_its_seed(tmp_path):
    cases = {  # method: labels, relative tolerance
        "cs_banzhaf": ("clean", 0.02),
        "banzhaf_03": ("noisy", 0.02),
        "stratified": ("clean", 0.02),
        "least_core_halves": ("noisy", 0.25),
    }
    budget = study.BUDGETS["fits-5k"]
    grid = Grid(["diabetes"], methods=[*cases], directions=["high"], runs=1, **budget)
    recomputed = run(grid, tmp_path)
    stored = read(BEYOND_DIRECTORY / "fits-5k")
    assert recomputed.settings.items() <= stored.settings.items()
    filters = {"dataset": "diabetes", "model": "logistic", "run": 0}
    for method, (labels, tolerance) in cases.items():
        actual = recomputed.values(method=method, labels=labels, **filters).value
        expected = stored.values(method=method, labels=labels, **filters).value
        # Rounding on another processor may change a few predictions.
        max_distance = tolerance * expected.std() * len(expected) ** 0.5
        assert np.linalg.norm(actual - expected) <= max_distance, method


def test_every_stage_is_stored_with_the_paper_splits_and_flipped_labels():
    paper = read(PAPER_DIRECTORY)
    flipped = {entry.cell: entry.flipped for entry in paper.entries}
    results = {name: read(BEYOND_DIRECTORY / name) for name in study.BUDGETS}
    for budget_name, methods, labels, datasets, run_count in study.STAGES:
        costs = results[budget_name].costs(
            run=range(run_count), method=methods, labels=labels, dataset=datasets
        )
        assert len(costs) == len(methods) * len(labels) * len(datasets) * run_count
    for stored in results.values():
        split_settings = {
            key: value for key, value in stored.settings.items() if "split" in key
        }
        assert len(split_settings) >= 7
        assert split_settings.items() <= paper.settings.items()
        for entry in stored.entries:
            assert (entry.flipped == flipped[entry.cell]).all()
    paths = [
        path for name in results for path in (BEYOND_DIRECTORY / name).rglob("*.npz")
    ]
    assert sum(path.stat().st_size for path in paths) < MAX_STORED_BYTES


@pytest.mark.parametrize("name", ["stability", "pooled", "classes", "sizes"])
def test_table_is_reproduced_from_stored_values(name):
    groups = study.load_run_groups(BEYOND_DIRECTORY / "fits-5k", None, ["diabetes"])
    build_rows = study.TABLE_BUILDERS[name]
    actual = pd.DataFrame(row for runs in groups for row in build_rows(runs))
    stored = pd.read_csv(BEYOND_DIRECTORY / f"{name}.csv")
    expected = stored.query("dataset == 'diabetes' and folder == 'fits-5k'")
    pd.testing.assert_frame_equal(
        actual, expected.reset_index(drop=True), check_dtype=False, atol=5e-3
    )
