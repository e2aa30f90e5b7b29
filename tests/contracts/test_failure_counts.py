"""Every result carries its own failure count, and may not rest mostly on failures."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

import minilib as ml
from minilib._utils.failures import record_fits

pytestmark = pytest.mark.filterwarnings("ignore:the model failed on")


class FailingGame(ml.Game):
    """Records a failed fit for each coalition of 1 to ``max_size`` players."""

    def __init__(self, n, max_size):
        self.set_players(n, None)
        self.max_size = max_size
        self.fit_count = 0
        self.failures = 0

    def worth(self, coalitions):
        for size in coalitions.sum(axis=1):
            errors = ["ValueError: too few rows"] if 0 < size <= self.max_size else []
            self.fit_count += 1
            self.failures += len(errors)
            record_fits(1, errors)
        return np.sqrt(coalitions @ np.arange(self.n_players))


class MinRowsClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        if len(y) < 4:
            raise ValueError("too few rows")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.where(X[:, 0] > 0, self.classes_[-1], self.classes_[0])


def estimate_in_two_steps(draw, estimate, game):
    sample = draw(game, 200, seed=0)
    return estimate(sample)


METHODS = {
    name: partial(getattr(ml, name), budget=200, seed=0)
    for name in [
        "permutation_shapley",
        "msr_banzhaf",
        "stratified_shapley",
        "kernel_shap",
        "leverage_shap",
        "surrogate_shapley",
    ]
} | {
    "exact_shapley": ml.exact_shapley,
    "draw_orders": partial(
        estimate_in_two_steps, ml.samples.draw_orders, ml.permutation.estimate
    ),
    "draw_subsets": partial(
        estimate_in_two_steps, ml.samples.draw_subsets, ml.semivalues.estimate_banzhaf
    ),
    "draw_strata": partial(
        estimate_in_two_steps, ml.strata.draw_strata, ml.stratified.estimate
    ),
}
for_each_method = pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)


@for_each_method
def test_result_counts_only_its_own_failures(method):
    game = FailingGame(8, max_size=2)
    assert method(game).failures == game.failures > 0
    game.failures = 0
    assert method(game + 2 * game).failures == game.failures > 0


@for_each_method
def test_mostly_failed_result_raises_before_budget_is_spent(method):
    game = FailingGame(8, max_size=7)
    with pytest.raises(ValueError, match="first error was ValueError: too few rows"):
        method(3 * game)
    assert game.failures == (129 if method is ml.exact_shapley else 101)


def test_leave_one_out_raises_if_most_fits_fail():
    assert ml.leave_one_out(FailingGame(8, max_size=6)).failures == 0
    with pytest.raises(ValueError, match="too few rows"):
        ml.leave_one_out(FailingGame(8, max_size=7))


def test_wrapper_of_many_games_is_judged_by_its_failure_rate():
    game = FailingGame(8, max_size=3)
    mean_game = ml.Game(lambda S: np.mean([game(S) for _ in range(5)], axis=0), 8)
    assert ml.stratified_shapley(mean_game, 200, seed=0).failures == game.failures > 200


@pytest.mark.parametrize(
    "method",
    [
        lambda game, *shape: ml.beta_shapley(game, 4000, *shape, seed=0),
        lambda game, *shape: ml.beta_shapley(
            game, 400, *shape, sampling="permutations"
        ),
        lambda game, *shape: ml.exact_semivalue(game, ml.weights.beta(12, *shape)),
    ],
    ids=["strata", "permutations", "exact"],
)
def test_failures_at_the_sizes_with_most_weight_raise(method):
    game = FailingGame(12, max_size=3)
    assert method(game, 1, 16).failures == game.failures > 0
    with pytest.raises(ValueError, match="% of the weight .* too few rows"):
        method(game, 16, 1)


def test_interleaved_streams_count_separately():
    games = [FailingGame(8, max_size=1), FailingGame(8, max_size=2)]
    streams = [ml.strata.stream_strata(game, 100, seed=0) for game in games]
    samples = zip(*zip(*streams, strict=True), strict=True)
    for game, blocks in zip(games, samples, strict=True):
        assert ml.stratified.estimate(blocks).failures == game.failures


def test_threads_that_share_a_game_count_separately():
    method = partial(ml.msr_banzhaf, FailingGame(8, max_size=2), 3000)
    expected = [method(seed=seed).failures for seed in range(4)]
    with ThreadPoolExecutor(4) as executor:
        actual = executor.map(lambda seed: method(seed=seed).failures, range(4))
    assert list(actual) == expected


def test_head_of_permutations_has_its_part_of_the_failures():
    sample = ml.samples.draw_orders(FailingGame(8, max_size=2), 200, seed=0)
    assert ml.permutation.estimate(sample.head(5)).failures == 10


def value_conditional_game(game):
    context = np.arange(game.n_players) == game.n_players - 1
    return ml.exact_shapley(ml.classwise.conditional_game(game, 0, context))


@pytest.mark.parametrize(
    "method",
    [
        partial(ml.permutation_shapley, budget=60, seed=0),
        partial(ml.cs_shapley, budget=100, seed=0),
        partial(ml.cs_banzhaf, budget=60, seed=0),
        partial(
            estimate_in_two_steps,
            ml.tasks.draw_class_subsets,
            ml.class_banzhaf.estimate,
        ),
        value_conditional_game,
    ],
)
def test_second_result_of_a_data_game_has_its_own_count(method):
    game = ml.DataGame(MinRowsClassifier(), *ml.examples.dozen())
    first = method(game)
    assert first.failures == game.failures > 0
    assert method(game).failures == first.failures
