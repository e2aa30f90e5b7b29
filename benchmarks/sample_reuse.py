"""Compare the squared error of `stratified_shapley` and permutation sampling.

The setting is the paper's: its logistic regression, 500 training points (128 for
Diabetes), and the budget of 500 permutations, or a tenth of it. Both methods are
unbiased, so squared error is variance. For permutation sampling it is measured across
permutations. For the stratified method it is measured across seeds at the small budget,
which also checks its standard errors; at the large budget those are used instead.
It takes about two minutes.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import Z_95, Row, report_table
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

import minilib as ml
from minilib.samples import OrderSample, cost_of_orders, draw_orders

DATASETS = (
    "diabetes",
    "cpu",
    "phoneme",
    "fmnist_binary",
    "cifar10",
    "mnist_binary",
    "wine_imbalanced",
)
PERMUTATION_SAMPLE_SIZE = 300
RUN_COUNTS = {50: 3, 500: 1}  # stratified runs, by the budget in permutations
GAIN_COLUMNS = ["per_fit", "per_second", "per_fit_empty_0", "per_second_empty_0"]


def compute_marginal_variance(sample: OrderSample, empty: float) -> float:
    """Return the variance of one permutation's estimate, averaged over players.

    The worth of the empty coalition needs no fit, so one sample serves any ``empty``.
    """
    worths = sample.worths.copy()
    worths[:, 0] = empty
    return replace(sample, worths=worths).marginals().var(axis=0, ddof=1).mean()


def compute_difference_coverage(first: ml.Values, second: ml.Values) -> float:
    """Return how often the 95% interval for the difference of two runs contains 0."""
    assert first.stderr is not None and second.stderr is not None
    half_width = Z_95 * np.hypot(first.stderr, second.stderr)
    return float(np.mean(np.abs(first.values - second.values) <= half_width))


def compare_methods(dataset: str) -> Iterator[Row]:
    split = ml.datasets.load(dataset).split(seed=1)
    data = split.X_train, split.y_train, split.X_val, split.y_val
    game = ml.DataGame(ml.models.paper_logistic(), *data)
    n = game.n_players
    print(dataset, game, flush=True)
    ml.permutation_shapley(game, n + 1)  # loads the compiled code

    start_time = time.process_time()
    sample = draw_orders(game, cost_of_orders(n, PERMUTATION_SAMPLE_SIZE), seed=0)
    permutation_seconds = (time.process_time() - start_time) / sample.evaluations
    default_variance = compute_marginal_variance(sample, game.empty)
    zero_variance = compute_marginal_variance(sample, 0.0)

    for permutation_count, run_count in RUN_COUNTS.items():
        budget = cost_of_orders(n, permutation_count)
        start_time = time.process_time()
        runs = [
            ml.stratified_shapley(game, budget, seed=seed) for seed in range(run_count)
        ]
        stratified_seconds = (time.process_time() - start_time) / (run_count * budget)
        # The empty coalition's worth shifts these values, but not their variance.
        reported_variance = np.mean([run.to_frame()["stderr"] ** 2 for run in runs])
        if run_count > 1:
            variance = np.var(runs, axis=0, ddof=1).mean()
            variance_ratio = variance / reported_variance
            coverage = compute_difference_coverage(runs[0], runs[1])
        else:
            variance = reported_variance
            variance_ratio = coverage = np.nan
        default_gain = default_variance / permutation_count / variance
        zero_gain = zero_variance / permutation_count / variance
        speed_ratio = permutation_seconds / stratified_seconds
        yield {
            "dataset": dataset,
            "orders": permutation_count,
            "per_fit": default_gain,
            "per_second": default_gain * speed_ratio,
            "per_fit_empty_0": zero_gain,
            "per_second_empty_0": zero_gain * speed_ratio,
            "permutation_us": 1e6 * permutation_seconds,
            "stratified_us": 1e6 * stratified_seconds,
            "variance_over_claimed": variance_ratio,
            "coverage": coverage,
        }


def main() -> None:
    with threadpool_limits(1):
        table = pd.DataFrame(row for name in DATASETS for row in compare_methods(name))
    means = table.groupby("orders")[GAIN_COLUMNS].agg(gmean).reset_index()
    table = pd.concat([table, means.assign(dataset="geometric mean")])
    report_table("sample_reuse", table.sort_values("orders", kind="stable"))


if __name__ == "__main__":
    main()
