"""Compare KernelSHAP, Leverage SHAP and permutations, after Musco and Witter.

Each run explains one random row of a dataset against the column means, for 100 boosted
trees of depth 4. It takes about two minutes, and writes two files for chapter 6:
a summary of the errors in every setting, and each run's errors at 10n evaluations.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from common import RESULTS_DIRECTORY, Row
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor

import minilib as ml
from minilib._utils.typing import Estimator, FloatArray
from minilib.rows import draw_rows, kernel_sizes
from minilib.samples import random_coalitions

RUN_COUNT = 100
DATASETS = ["california", "diabetes", "adult", "communities"]
BUDGETS = [5, 10, 20, 40, 80, 160]  # evaluations per player
BASE_BUDGET = 10  # at which every method runs
NOISE_LEVELS = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]  # relative to the predictions' std
MAX_ENUMERATED_PLAYERS = 14  # computing gamma takes all 2^n worths


def estimate_with_unpaired_middle(
    game: ml.Game, budget: int, seed: np.random.Generator
) -> ml.Values:
    """`kernel_shap`, but with the rows of size n/2 unpaired, as they are in shap."""
    n = game.n_players
    sample = draw_rows(game, budget, kernel_sizes(n), seed=seed)
    S = sample.coalitions.copy()
    worths = sample.worths.copy()
    complement_indices = np.flatnonzero(2 * sample.sizes == n)[1::2]
    if len(complement_indices):
        sizes = sample.sizes[complement_indices]
        S[complement_indices] = random_coalitions(n, sizes, seed)
        worths[complement_indices] = game(S[complement_indices])
    unpaired_sample = replace(sample, coalitions=S, worths=worths, paired=False)
    return ml.regression.estimate(unpaired_sample)


REGRESSION_METHODS = {"kernel": ml.kernel_shap, "leverage": ml.leverage_shap}
SAMPLING_OPTIONS = {  # by the suffix of the method's name
    "": {"paired": True, "replace": False},
    "-replace": {"paired": True, "replace": True},
    "-unpaired": {"paired": False, "replace": False},
    "-unpaired-replace": {"paired": False, "replace": True},
}
METHODS: dict[str, Callable[..., ml.Values]] = {
    name + suffix: partial(method, paired=options["paired"], replace=options["replace"])
    for name, method in REGRESSION_METHODS.items()
    for suffix, options in SAMPLING_OPTIONS.items()
}
METHODS["permutation"] = partial(ml.permutation_shapley, antithetic=True)
METHODS["unpaired-middle"] = estimate_with_unpaired_middle
SWEPT_METHODS = ["kernel-unpaired-replace", "kernel", "leverage", "permutation"]
SETTINGS = sorted(  # method, budget, noise level
    {
        *product(METHODS, [BASE_BUDGET], [0.0]),
        *product(SWEPT_METHODS, BUDGETS, [0.0]),
        *product(SWEPT_METHODS, [BASE_BUDGET], NOISE_LEVELS),
    }
)


def load_regression_data(name: str) -> tuple[FloatArray, FloatArray]:
    if name == "diabetes":  # the regression set, which is not the one in ml.datasets
        return load_diabetes(return_X_y=True)
    dataset = ml.datasets.load(name)
    return dataset.X, dataset.y.astype(float)


def fit_boosting(X: FloatArray, y: FloatArray) -> Estimator:
    """Fit scikit-learn's closest equivalent of the paper's XGBoost model."""
    return HistGradientBoostingRegressor(
        max_iter=100,
        max_depth=4,
        learning_rate=0.3,
        l2_regularization=1,
        min_samples_leaf=1,
        early_stopping=False,
        random_state=0,
    ).fit(X, y)


def draw_explained_row(
    X: FloatArray, dataset: str, run: int
) -> tuple[FloatArray, np.random.Generator]:
    """Return the row that the run explains, and the generator that drew it."""
    rng = np.random.default_rng([DATASETS.index(dataset), run])
    return X[rng.integers(len(X))], rng


def build_odd_game(game: ml.Game) -> ml.Game:
    """Return the odd part of the game, which alone determines a paired estimate."""
    return ml.Game(lambda S: (game(S) - game(~S)) / 2, game.n_players)


def build_noisy_game(game: ml.Game, std: float, rng: np.random.Generator) -> ml.Game:
    """Add independent normal noise to every evaluation of the game."""
    return ml.Game(lambda S: game(S) + rng.normal(0, std, len(S)), game.n_players)


def compute_relative_error(estimate: FloatArray, phi: FloatArray) -> float:
    return np.sum((estimate - phi) ** 2) / np.sum(phi**2)


def measure_errors(dataset: str) -> Iterator[Row]:
    """Yield the relative squared error of every run in every setting."""
    X, y = load_regression_data(dataset)
    n = X.shape[1]
    model = fit_boosting(X, y)
    baseline = X.mean(axis=0)
    prediction_std = model.predict(X).std()
    for run in range(RUN_COUNT):
        x, rng = draw_explained_row(X, dataset, run)
        phi = ml.tree_shap(model, x, baseline).values[0]
        game: ml.Game = ml.FeatureGame(model.predict, x, baseline)
        gamma = odd_gamma = np.nan
        if n <= MAX_ENUMERATED_PLAYERS:
            game = ml.Game.from_table(ml.exact.all_worths(game))
            gamma = ml.gamma(game)
            odd_gamma = ml.gamma(build_odd_game(game))
            np.testing.assert_allclose(
                ml.exact_shapley(game), phi, atol=1e-9 * prediction_std
            )
        for method, budget, noise_level in SETTINGS:
            noisy_game = build_noisy_game(game, noise_level * prediction_std, rng)
            estimate = METHODS[method](noisy_game, budget * n, seed=rng).values
            yield {
                "dataset": dataset,
                "n": n,
                "run": run,
                "gamma": gamma,
                "odd_gamma": odd_gamma,
                "method": method,
                "budget": budget,
                "noise": noise_level,
                "error": compute_relative_error(estimate, phi),
            }


def main() -> None:
    runs = pd.DataFrame(row for name in DATASETS for row in measure_errors(name))
    setting_columns = ["dataset", "n", "method", "budget", "noise"]
    summary = runs.groupby(setting_columns, sort=False).error.agg(
        mean="mean",
        stderr="sem",
        lower=lambda error: error.quantile(0.25),
        median="median",
        upper=lambda error: error.quantile(0.75),
    )
    summary.to_csv(RESULTS_DIRECTORY / "leverage_comparison.csv", float_format="%.4g")
    base_runs = runs[(runs.budget == BASE_BUDGET) & (runs.noise == 0)].pivot(
        index=["dataset", "run", "gamma", "odd_gamma"], columns="method", values="error"
    )
    base_runs.to_csv(
        RESULTS_DIRECTORY / "leverage_comparison_runs.csv", float_format="%.4g"
    )


if __name__ == "__main__":
    main()
