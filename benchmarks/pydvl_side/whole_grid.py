"""Measure pyDVL's CPU seconds per fit on given subsets, for ../whole_grid.py."""

import time
from typing import Any

import numpy as np
from jobs import run_jobs
from pydvl.valuation import Dataset, ModelUtility, SupervisedScorer
from pydvl.valuation.types import Sample


def time_utility(
    model: Any, train: Dataset, scorer: SupervisedScorer, subsets: list[list[int]]
) -> float:
    """Return the seconds per call of the utility, without a valuation's overhead."""
    utility = ModelUtility(model, scorer, catch_errors=True, show_warnings=False)
    utility = utility.with_dataset(train)
    samples = [Sample(None, np.array(subset)) for subset in subsets]
    if utility(samples[-1]) == 0:  # the score of a failed fit; also a warm-up call
        raise RuntimeError(f"model {model} failed to fit {len(subsets[-1])} points")
    start_time = time.process_time()
    for sample in samples:
        utility(sample)
    return (time.process_time() - start_time) / len(samples)


if __name__ == "__main__":
    run_jobs(time_utility)
