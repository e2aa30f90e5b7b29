"""Samplers and estimators for the paper's open questions (chapter 14)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .. import core, samples, strata, stratified, weights
from .._utils.typing import FloatArray
from ..samples.coalitions import count_coalitions
from ..samples.statistics import MembershipMoments
from ..values import Values
from .method_spec import Trial

# Weighted Banzhaf's inclusion probability p, in per cent. The method "banzhaf" has 50.
INCLUSION_PERCENTAGES = (1, 3, 10, 30, 70, 90)
#: The boundaries between bands of coalition sizes, in per cent of the players.
EDGES = (0, 1, 2, 4, 8, 15, 25, 40, 60, 80, 100)

# Families of methods. Each maps the name of a method to the value of its option.
BANZHAF_VARIANTS = {
    f"banzhaf_{percent:02}": percent for percent in INCLUSION_PERCENTAGES
}
#: The lower and upper boundary of each band, by the name of its method.
BANDS = {f"sizes_{low:02}_{high:02}": (low, high) for low, high in pairwise(EDGES)}
LEAST_CORE_VARIANTS: dict[str, core.Sampling] = {
    "least_core_sizes": "sizes",
    "least_core_halves": "halves",
}


@dataclass(frozen=True, eq=False, repr=False)
class SizeSample(strata.StratifiedSample):
    """A stratified sample that caches its moments for each coalition size."""

    @cached_property
    def moments_by_size(self) -> list[MembershipMoments]:
        """The moments for the sizes 1 to n - 1."""
        moments = [MembershipMoments() for _ in range(1, len(self.names))]
        for block in self.blocks():
            size = block.coalitions[0].sum()
            moments[size - 1].add(block.coalitions, block.worths)
        return moments


def estimate_size_band(
    sample: SizeSample, min_percent: int, max_percent: int
) -> Values:
    """Estimate each point's mean worth when included minus that when excluded.

    The difference is taken among coalitions of equal size s, and averaged over the
    sizes with ``min_percent < 100 * s / n <= max_percent``. The evaluations count the
    coalitions of those sizes.
    """
    n = len(sample.names)
    evaluations = 0
    differences: list[FloatArray] = []
    for s, moments in enumerate(sample.moments_by_size, start=1):
        if min_percent * n < 100 * s <= max_percent * n:
            covariance = moments.covariance * (1 - 1 / count_coalitions(n, s))
            differences.append(covariance * n**2 / (s * (n - s)))
            evaluations += moments.count
    values = np.mean(differences, axis=0)
    failures = sample.failure_log.validate_rate()
    return Values(values, None, sample.names, evaluations, failures=failures)


def estimate_stratified_beta(sample: SizeSample, alpha: float, beta: float) -> Values:
    return stratified.estimate(sample, weights.beta(len(sample.names), alpha, beta))


def draw_trial_strata(trial: Trial) -> SizeSample:
    """Draw a stratified sample with as many fits as the trial's permutations."""
    sample = strata.draw_strata(trial.game, trial.permutation_budget, trial.seed)
    return SizeSample(**vars(sample))


def draw_bernoulli_subsets(trial: Trial, p: float) -> samples.CoalitionSample:
    return samples.draw_subsets(trial.game, trial.subset_budget, p, trial.seed)


def draw_trial_constraints(
    trial: Trial, sampling: core.Sampling
) -> samples.CoalitionSample:
    return core.draw(trial.game, trial.subset_budget, sampling, trial.seed)
