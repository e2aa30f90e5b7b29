"""Measure how often value +- 1.96 stderr contains the true value (about a minute).

Each row repeats one method on one game at one budget. Coverage pools the players
of the runs that reported a standard error. The reference values of small games are
exact; those of large ones come from a run with a much smaller error than those tested.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from harness import Z_95, Row, report_table
from sklearn.ensemble import GradientBoostingRegressor

import minilib as ml
from minilib import models
from minilib._utils.typing import Estimator, FloatArray

PERMUTATION_COUNTS = (40, 100, 200, 500, 2000)  # each sets a budget
METHODS: dict[str, tuple[Callable[..., ml.Values], str]] = {
    "permutation": (ml.permutation_shapley, "shapley"),
    "antithetic": (partial(ml.permutation_shapley, antithetic=True), "shapley"),
    "beta": (partial(ml.beta_shapley, sampling="permutations"), "beta"),
    "beta_strata": (ml.beta_shapley, "beta"),
    "banzhaf": (ml.msr_banzhaf, "banzhaf"),
    "stratified": (ml.stratified_shapley, "shapley"),
}
SAMPLE_REUSE_METHODS = ("banzhaf", "stratified", "beta_strata")  # need a small budget
REFERENCE_BUDGET = 400_000  # enough to enumerate the small games
# A row's runs aim at this many intervals, within a limit on their total budget.
TARGET_INTERVAL_COUNT = 2_000
MAX_TOTAL_BUDGET = 400_000
MIN_RUN_COUNT = 6
ROUNDING_TOLERANCE = 1e-12


def tabulate_game(game: ml.Game) -> ml.Game:
    """Evaluate every coalition once, and return a game that looks the worths up."""
    return ml.Game.from_table(ml.exact.all_worths(game))


def build_feature_game(name: str) -> ml.Game:
    """Build the game of boosted trees for one row, with five background rows."""
    dataset = ml.datasets.load(name)
    X = dataset.X[:1500]
    y = dataset.y[:1500]
    model = GradientBoostingRegressor(max_depth=4, random_state=0).fit(X, y)
    return ml.FeatureGame(model.predict, X[0], X[1:6])


def build_data_game(
    name: str, n: int, model: Estimator, empty: float | None = None
) -> ml.Game:
    split = ml.datasets.load(name).split(seed=1, sizes=(n, 100, 0))
    std = split.X_train.std(axis=0)
    data = split.X_train / std, split.y_train, split.X_val / std, split.y_val
    return ml.DataGame(model, *data, empty=empty)


def iter_games() -> Iterator[tuple[str, ml.Game]]:
    yield "EEC council", ml.games.voting([4, 4, 4, 2, 2, 1], 12)
    yield "Security Council", ml.games.voting([7] * 5 + [1] * 10, 39)
    yield "skewed vote", ml.games.voting([30, 20, 10, 8, 5, 4, 3, 2] + [1] * 6, 45)
    yield "unanimity, 8 of 10", ml.games.unanimity(range(8), 10)
    yield "glove", ml.games.glove(6, 9)
    yield "airport", ml.games.airport(np.arange(1, 16) ** 2)
    yield "features: california", tabulate_game(build_feature_game("california"))
    yield "features: adult", tabulate_game(build_feature_game("adult"))
    diabetes_game = build_data_game("diabetes", 14, models.logistic())
    yield "data: 14, logistic", tabulate_game(diabetes_game)
    yield "data: 60, k-NN", build_data_game("cpu", 60, models.paper_knn())
    mnist_game = build_data_game("mnist_binary", 60, models.paper_knn(), empty=0)
    yield "data: 60, k-NN, empty=0", mnist_game


def compute_reference_values(game: ml.Game) -> dict[str, FloatArray]:
    n = game.n_players
    sample = ml.strata.draw_strata(game, REFERENCE_BUDGET, seed=0)
    if sample.evaluations < 2**n:
        banzhaf = ml.msr_banzhaf(game, REFERENCE_BUDGET, seed=0)
    else:
        banzhaf = ml.stratified.estimate(sample, ml.weights.banzhaf(n))
    return {
        "shapley": ml.stratified.estimate(sample).values,
        "beta": ml.stratified.estimate(sample, ml.weights.beta(n, 16, 1)).values,
        "banzhaf": banzhaf.values,
    }


def score_intervals(runs: list[ml.Values], reference: FloatArray) -> Row:
    errors = np.abs(np.array(runs) - reference)
    # Every interval covers a value that has no error, such as a null player's.
    has_error = errors.max(axis=0) > ROUNDING_TOLERANCE
    covered = [
        (error <= Z_95 * run.stderr)[has_error]
        for error, run in zip(errors, runs)
        if run.stderr is not None
    ]
    return {
        "runs": len(runs),
        "reported": len(covered) / len(runs),
        "coverage": np.mean(covered) if covered else np.nan,
        "squared_error": np.mean(errors**2),
    }


def measure_coverage() -> Iterator[Row]:
    for name, game in iter_games():
        n = game.n_players
        references = compute_reference_values(game)
        for method, (estimate, semivalue) in METHODS.items():
            for permutation_count in PERMUTATION_COUNTS:
                budget = ml.samples.cost_of_orders(n, permutation_count)
                if method in SAMPLE_REUSE_METHODS:
                    budget = max(budget // 5, 3 * n)
                run_count = min(TARGET_INTERVAL_COUNT // n, MAX_TOTAL_BUDGET // budget)
                runs = [
                    estimate(game, budget, seed=[1, seed])
                    for seed in range(max(MIN_RUN_COUNT, run_count))
                ]
                yield {
                    "game": name,
                    "method": method,
                    "orders": permutation_count,
                    "budget": budget,
                    **score_intervals(runs, references[semivalue]),
                }


if __name__ == "__main__":
    report_table("intervals", pd.DataFrame(measure_coverage()))
