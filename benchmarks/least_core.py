"""Compare the least-core solver with pyDVL's, and the ways of sampling constraints.

python benchmarks/least_core.py [solver] [sampling]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from harness import Row, measure_cpu_seconds, report_table, run_pydvl_script

import minilib as ml
from minilib import core, models
from minilib.programs import compute_excesses
from minilib.samples import CoalitionSample
from minilib.tasks import detection_auc, flip_labels

PARTS = ("solver", "sampling")
SAMPLINGS: tuple[core.Sampling, ...] = ("sizes", "uniform", "halves")
SMALL_CONSTRAINT_COUNT = 5_000
LARGE_CONSTRAINT_COUNT = 125_000
DATASETS = ("cpu", "phoneme", "mnist_binary", "diabetes")
MIN_PAYOFF_RANGE = 1e-8  # below this, payoffs are equal up to the solver's accuracy


def compare_solvers() -> Iterator[Row]:
    """Time both solvers, without the fits, on uniform subsets of 500 points."""
    split = ml.datasets.load("phoneme").split(seed=0)
    data = split.X_train, split.y_train, split.X_val, split.y_val
    game = ml.DataGame(models.paper_logistic(), *data, empty=0.0)
    large_sample = core.draw(game, LARGE_CONSTRAINT_COUNT + 2, "uniform", seed=0)
    small_sample = large_sample.head(SMALL_CONSTRAINT_COUNT)
    pydvl = run_pydvl_script(
        "least_core.py",
        coalitions=small_sample.coalitions,
        gains=small_sample.worths,
        total=small_sample.full,
    )
    runs = [("pyDVL", small_sample, pydvl["seconds"], np.array(pydvl["values"]))]
    for sample in (small_sample, large_sample):
        seconds = measure_cpu_seconds(partial(core.solve, sample), repeat_count=2)
        runs.append(("minilib", sample, seconds, core.solve(sample).values))
    for library, sample, seconds, payoffs in runs:
        gains = sample.worths - sample.empty
        yield {
            "library": library,
            "constraints": len(sample.worths),
            "seconds": seconds,
            "speed_against_pydvl_at_5000": pydvl["seconds"] / seconds,
            "largest_excess": compute_excesses(sample.coalitions, gains, payoffs).max(),
        }


def measure_small_games() -> Iterator[Row]:
    """Yield the relative distance from the exact least core, with 14 players."""
    n = 14
    w = np.random.default_rng(0).integers(1, 10, n)
    split = ml.datasets.load("cpu").split(seed=0, sizes=(n, 300, 100))
    data = split.X_train, split.y_train, split.X_val, split.y_val
    games = {
        "voting": ml.games.voting(w, 0.6 * w.sum()),
        "airport": -1 * ml.games.airport(w),
        "glove": ml.games.glove(6, 8),
        "convex": ml.Game(lambda S: (S @ w) ** 2, n),
        "concave": ml.Game(lambda S: (S @ w) ** 0.5, n),
        "data": ml.DataGame(models.logistic(), *data),
    }
    for name, game in games.items():
        exact = ml.least_core(game).values
        for budget, sampling in product((100, 1000), SAMPLINGS):
            runs = [ml.least_core(game, budget, sampling, seed) for seed in range(10)]
            distance = np.linalg.norm(np.array(runs) - exact, axis=1).mean()
            yield {
                "game": name,
                "budget": budget,
                "sampling": sampling,
                "error": distance / np.linalg.norm(exact),
            }


def correlate_with_control(sample: CoalitionSample, payoffs: ml.Values) -> float:
    """Correlate with the payoffs of a constant game on the same coalitions."""
    constant_sample = replace(sample, worths=np.full(len(sample.worths), sample.full))
    control_payoffs = core.solve(constant_sample).values
    if np.ptp(control_payoffs) < MIN_PAYOFF_RANGE:
        return 0.0
    return np.corrcoef(control_payoffs, payoffs.values)[0, 1]


def measure_data_games() -> Iterator[Row]:
    """Value 150 points with 20% label noise, from 1,500 constraints and three seeds."""
    for dataset in DATASETS:
        split = ml.datasets.load(dataset).split(seed=0, sizes=(150, 300, 100))
        y, flipped = flip_labels(split.y_train)
        data = split.X_train, y, split.X_val, split.y_val
        game = ml.DataGame(models.logistic(), *data)
        for sampling in SAMPLINGS:
            base_samples = [core.draw(game, 1502, sampling, seed) for seed in range(3)]
            for empty_name, empty in {"chance": game.empty, "zero": 0.0}.items():
                samples = [replace(sample, empty=empty) for sample in base_samples]
                runs = [core.solve(sample) for sample in samples]
                pair_indices = np.triu_indices(len(runs), 1)
                control_correlations = list(map(correlate_with_control, samples, runs))
                yield {
                    "dataset": dataset,
                    "empty": empty_name,
                    "sampling": sampling,
                    "subsidy": np.mean([run.subsidy for run in runs]),
                    "auc": np.mean([detection_auc(run, flipped) for run in runs]),
                    "between_seeds": np.array(np.corrcoef(runs))[pair_indices].mean(),
                    "with_control": np.mean(control_correlations),
                }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS)
    parts = parser.parse_args().parts or PARTS
    if "solver" in parts:
        report_table("least_core", pd.DataFrame(compare_solvers()))
    if "sampling" in parts:
        errors = pd.DataFrame(measure_small_games()).pivot(
            index=["budget", "game"], columns="sampling", values="error"
        )
        report_table("least_core_small_games", errors.reset_index())
        report_table("least_core_data_games", pd.DataFrame(measure_data_games()))


if __name__ == "__main__":
    main()
