"""Compare our CPU time for the paper's logistic-regression grid with pyDVL's.

    python benchmarks/whole_grid.py [CLICK_DIRECTORY]

Ours is what the stored run spent on values, plus the removal curves, timed here.
pyDVL's is extrapolated from the fits that the stored run counted, and the times that
refits.py and least_core.py store. The kinds of fit that they lack are timed here.
"""

import argparse
from collections import defaultdict

import numpy as np
import pandas as pd
from harness import (
    BOOK_RESULTS_DIRECTORY,
    RESULTS_DIRECTORY,
    build_liblinear_model,
    measure_cpu_seconds,
    report_table,
    run_pydvl_jobs,
)

from minilib import datasets, experiments, tasks
from minilib.datasets import Split
from minilib.experiments.cells import build_game, build_split
from minilib.experiments.grid import RANKING_METHODS
from minilib.experiments.storage import Entry
from minilib.tasks.removal import MIN_REMAINING_POINTS

TIMED_FIT_COUNT = 40  # for each kind of fit
SOLVER_PLAYER_COUNT = 500  # at which least_core.py times pyDVL's solver
SECONDS_PER_HOUR = 3600


def measure_pydvl_fit_seconds(
    splits: dict[str, Split], costs: pd.DataFrame
) -> pd.DataFrame:
    """Time each kind of fit separately, because the time depends on the subset size."""
    rng = np.random.default_rng(0)
    fit_jobs = {}
    msr_jobs = {}
    for dataset, split in splits.items():
        n = len(split.y_train)
        model = build_liblinear_model(split.y_train)
        validation_data = split.X_train, split.y_train, split.X_val, split.y_val
        test_data = split.X_train, split.y_train, split.X_test, split.y_test
        tmc_costs = costs.loc[dataset, "tmc"]
        mean_truncated_length = tmc_costs.evaluations / tmc_costs.draws
        size_ranges = {
            "order": (1, n),
            "truncated": (1, mean_truncated_length),
            "half": (n / 2, n / 2),
            "whole": (n - 1, n - 1),
            "curve": (MIN_REMAINING_POINTS, n),
        }
        for kind, (min_size, max_size) in size_ranges.items():
            subsets = [
                rng.permutation(n)[: round(size)].tolist()
                for size in np.linspace(min_size, max_size, TIMED_FIT_COUNT)
            ]
            data = test_data if kind == "curve" else validation_data
            fit_jobs[dataset, kind] = model, data, subsets
        msr_jobs[dataset] = model, validation_data, "msr_banzhaf"
    fit_times = run_pydvl_jobs("whole_grid.py", fit_jobs.values())
    fit_seconds = pd.Series(dict(zip(fit_jobs, fit_times))).unstack()
    msr_times = run_pydvl_jobs("refits.py", msr_jobs.values())
    msr_seconds = pd.Series(dict(zip(msr_jobs, msr_times)))
    fit_factors = compute_calibration_factors(fit_seconds.order, "permutation")
    msr_factors = compute_calibration_factors(msr_seconds, "msr_banzhaf")
    return fit_seconds.mul(fit_factors, axis=0).assign(msr=msr_seconds * msr_factors)


def compute_calibration_factors(seconds: pd.Series, method: str) -> pd.Series:
    """Return, for each dataset, the ratio of the time in refits.py to ``seconds``.

    The stored times were measured under the same load as ours, and ``seconds`` was not.
    A dataset that refits.py lacks gets the mean factor.
    """
    stored = pd.read_csv(RESULTS_DIRECTORY / "refits_logistic.csv", index_col="dataset")
    stored = stored[(stored.method == method) & (stored.model == "paper")]
    factors = stored.pydvl_us / 1e6 / seconds
    return factors.fillna(factors.mean())


def count_curve_fits(entry: Entry) -> int:
    """Count the fits in the entry's removal curves, excluding transfers."""
    return sum(
        len(curve.removed)
        for removal, curve in entry.curves.items()
        if removal.target == entry.cell.model
    )


def measure_curve_seconds(entry: Entry, split: Split) -> float:
    """Time the removal curves of one run, excluding transfers."""

    def compute_curves() -> None:
        game = build_game("logistic", split, seed=0, test=True)
        for method, target, direction in entry.curves:
            if target == entry.cell.model:
                tasks.removal_scores(game, entry.values[method], direction == "high")

    # The first repeat loads the compiled code.
    return measure_cpu_seconds(compute_curves, repeat_count=2)


def estimate_hours(
    split: Split, entries: list[Entry], costs: pd.DataFrame, fit_seconds: pd.Series
) -> dict[str, float]:
    """Estimate the hours for one dataset, with shared and with separate samples.

    With shared samples, TMC reuses Beta Shapley's fits, and the least core Banzhaf's.
    """
    curve_seconds = len(entries) * measure_curve_seconds(entries[0], split)
    separate_seconds = costs.seconds.sum() + curve_seconds
    reused_seconds = costs.sample_seconds[["tmc", "least_core"]].sum()

    # The solver's time at another size is unknown, so Diabetes, with 128, omits it.
    solver_seconds = 0.0
    if len(split.y_train) == SOLVER_PLAYER_COUNT:
        solvers = pd.read_csv(RESULTS_DIRECTORY / "least_core.csv", index_col="library")
        solver_seconds = costs.valuations.least_core * solvers.seconds["pyDVL"]
    fit_counts = costs.evaluations
    pydvl_shared_seconds = (
        fit_counts.loo * fit_seconds.whole
        + (fit_counts.beta + fit_counts.cs) * fit_seconds.order
        + fit_counts.banzhaf * fit_seconds.msr
        + solver_seconds
        + sum(map(count_curve_fits, entries)) * fit_seconds.curve
    )
    pydvl_separate_seconds = (
        pydvl_shared_seconds
        + fit_counts.tmc * fit_seconds.truncated
        + fit_counts.least_core * fit_seconds.half
    )
    totals = {
        "ours_h": separate_seconds - reused_seconds,
        "ours_curves_h": curve_seconds,
        "ours_apart_h": separate_seconds,
        "pydvl_apart_h": pydvl_separate_seconds,
        "pydvl_shared_h": pydvl_shared_seconds,
    }
    return {column: seconds / SECONDS_PER_HOUR for column, seconds in totals.items()}


def compare_grid_hours(click_directory: str | None) -> pd.DataFrame:
    results = experiments.read(BOOK_RESULTS_DIRECTORY / "paper")
    costs = results.costs(model="logistic", method=RANKING_METHODS).assign(valuations=1)
    costs = costs.groupby(["dataset", "method"]).sum(numeric_only=True)
    entries_by_dataset = defaultdict(list)
    for entry in results.entries:
        cell = entry.cell
        if (cell.model, cell.splits, cell.labels) == ("logistic", "fixed", "clean"):
            entries_by_dataset[cell.dataset].append(entry)
    splits = {}
    for name, (entry, *_) in entries_by_dataset.items():
        dataset = datasets.load(name, click_directory if name == "click" else None)
        splits[name] = build_split(entry.cell, dataset, entry.settings["seed"])
    fit_seconds = measure_pydvl_fit_seconds(splits, costs)
    hours = {
        name: estimate_hours(
            splits[name], entries, costs.loc[name], fit_seconds.loc[name]
        )
        for name, entries in entries_by_dataset.items()
    }
    table = pd.DataFrame(hours).T
    table.loc["all"] = table.sum()
    table["ratio"] = table.pydvl_apart_h / table.ours_h
    table["ratio_both_share"] = table.pydvl_shared_h / table.ours_h
    table["ratio_neither_shares"] = table.pydvl_apart_h / table.ours_apart_h
    table = table.join((1000 * fit_seconds).add_prefix("pydvl_").add_suffix("_ms"))
    return table.reset_index(names="dataset")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("click_directory", nargs="?")
    report_table("whole_grid", compare_grid_hours(parser.parse_args().click_directory))


if __name__ == "__main__":
    main()
