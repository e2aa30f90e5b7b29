"""Measure the coverage of CS-Shapley's 95% intervals, and the time of KNN-Shapley."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from harness import Z_95, Row, measure_cpu_seconds, report_table

import minilib as ml
from minilib import classwise

TOTAL_ROUND_COUNT = 2_000
RUN_ROUND_COUNTS = (20, 50, 200)
GAMES = [("cpu", 12), ("covertype", 12), ("diabetes", 128), ("phoneme", 200)]
# In a larger game, the reference values come from 2,000 independent rounds.
MAX_ENUMERATED_PLAYERS = 12
KNN_POINT_COUNTS = (500, 5_000)


def measure_coverage(dataset: str, n: int) -> Row:
    split = ml.datasets.load(dataset).split(seed=0, sizes=(n, 300, 100))
    data = split.X_train, split.y_train, split.X_val, split.y_val
    game = ml.DataGame(ml.models.logistic(), *data)
    budget = classwise.cost_of_rounds(game, TOTAL_ROUND_COUNT)
    sample = classwise.draw_rounds(game, budget, seed=0)
    reference_budget = None if n <= MAX_ENUMERATED_PLAYERS else budget
    reference = ml.cs_shapley(game, reference_budget, seed=1)
    row: Row = {"dataset": dataset, "points": n}
    for round_count in RUN_ROUND_COUNTS:
        parts = np.split(sample.marginals, TOTAL_ROUND_COUNT // round_count)
        runs = [classwise.estimate(replace(sample, marginals=part)) for part in parts]
        covered = [
            np.abs(run.values - reference.values) <= Z_95 * run.stderr
            for run in runs
            if run.stderr is not None
        ]
        row[f"given at {round_count}"] = len(covered) / len(runs)
        row[f"cover at {round_count}"] = np.mean(covered) if covered else np.nan
    return row


def time_knn_shapley(n: int, has_ties: bool) -> Row:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2, n, 32))
    y = rng.integers(2, size=(2, n))
    if has_ties:
        X = X.round()
    job = partial(ml.knn_shapley, X[0], y[0], X[1], y[1])
    seconds = measure_cpu_seconds(job, repeat_count=1)
    return {"points": n, "ties": has_ties, "seconds": seconds}


def main() -> None:
    rows = [measure_coverage(dataset, n) for dataset, n in GAMES]
    report_table("classwise_intervals", pd.DataFrame(rows))
    settings = product(KNN_POINT_COUNTS, (False, True))
    rows = [time_knn_shapley(n, has_ties) for n, has_ties in settings]
    report_table("knn_shapley", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
