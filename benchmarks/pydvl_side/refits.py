"""Measure pyDVL's CPU seconds per fit in a valuation, for ../refits.py."""

import time
from typing import Any

from jobs import run_jobs
from pydvl.valuation import (
    Dataset,
    MaxSamples,
    ModelUtility,
    MSRBanzhafValuation,
    MSRSampler,
    PermutationSampler,
    ShapleyValuation,
    SupervisedScorer,
)
from pydvl.valuation.types import Sample

MSR_SUBSET_COUNT = 20


class CountingUtility(ModelUtility):
    fit_count = 0  # on the class, because a valuation copies its utility

    def _utility(self, sample: Sample) -> float:
        CountingUtility.fit_count += 1
        return super()._utility(sample)


def time_valuation(
    model: Any, train: Dataset, scorer: SupervisedScorer, method: str
) -> float:
    """Return the seconds per fit of one permutation, or of MSR Banzhaf."""
    utility = CountingUtility(model, scorer, show_warnings=False)
    if method == "permutation":
        sampler = PermutationSampler(seed=0)
        valuation = ShapleyValuation(utility, sampler, MaxSamples(sampler, 1))
    else:
        stopping_criterion = MaxSamples(MSRSampler(), MSR_SUBSET_COUNT)
        valuation = MSRBanzhafValuation(utility, stopping_criterion, seed=0)
        stopping_criterion.sampler = valuation.sampler
    CountingUtility.fit_count = 0
    start_time = time.process_time()
    valuation.fit(train)
    return (time.process_time() - start_time) / CountingUtility.fit_count


if __name__ == "__main__":
    run_jobs(time_valuation)
