"""Compute pyDVL's results on a tiny training set, for ../conventions.py to compare."""

import json
import sys
import warnings
from typing import Any

import numpy as np
import pydvl.valuation as dvl
from pydvl.valuation.types import Sample
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

INPUTS = np.load(sys.argv[1])
TRAIN = dvl.Dataset(INPUTS["X_train"], INPUTS["y_train"])
VALIDATION = dvl.Dataset(INPUTS["X_val"], INPUTS["y_val"])
SAMPLE_COUNT = int(INPUTS["sample_count"])


class CachedUtility(dvl.ModelUtility):
    """Fits each subset once, however many methods evaluate it."""

    scores: dict[tuple, float] = {}

    def _utility(self, sample: Sample) -> float:
        key = str(self.model), len(self.training_data), frozenset(sample.subset)
        if key not in self.scores:
            self.scores[key] = super()._utility(sample)
        return self.scores[key]


class TrioUtility(dvl.ModelUtility):
    """A game whose core has an interior. The training rows only index its players."""

    def _utility(self, sample: Sample) -> float:
        return INPUTS["trio"][np.sum(2**sample.subset)]


def build_utility(model: Any = None, default: float = 0.0) -> CachedUtility:
    scorer = dvl.SupervisedScorer("accuracy", VALIDATION, default=default)
    return CachedUtility(model or KNeighborsClassifier(1), scorer)


def compute_values(valuation: Any, data: dvl.Dataset = TRAIN) -> np.ndarray:
    return valuation.fit(data).result.values


def compute_exact_values(
    method: type, default: float = 0.0, data: dvl.Dataset = TRAIN, **options: Any
) -> np.ndarray:
    utility = build_utility(default=default)
    sampler = dvl.DeterministicUniformSampler()
    return compute_values(method(utility, sampler, dvl.NoStopping(), **options), data)


def estimate_shapley(truncation: dvl.TruncationPolicy) -> np.ndarray:
    sampler = dvl.PermutationSampler(truncation=truncation, seed=0)
    return compute_values(
        dvl.ShapleyValuation(build_utility(), sampler, dvl.MinUpdates(SAMPLE_COUNT))
    )


def compute_classwise_values(normalize: bool) -> np.ndarray:
    scorer = dvl.ClasswiseSupervisedScorer("accuracy", VALIDATION)
    contexts = dvl.DeterministicUniformSampler(
        index_iteration=dvl.FiniteNoIndexIteration
    )
    valuation = dvl.ClasswiseShapleyValuation(
        dvl.ClasswiseModelUtility(KNeighborsClassifier(1), scorer),
        dvl.ClasswiseSampler(dvl.DeterministicPermutationSampler(), contexts),
        dvl.NoStopping(),
        normalize_values=normalize,
    )
    return compute_values(valuation)


def solve_least_core(valuation: Any, data: dvl.Dataset = TRAIN) -> list[float]:
    """Return the payoffs, followed by the subsidy."""
    result = valuation.fit(data).result
    return [*result.values, result.subsidy]


def solve_exact_least_core(
    utility: dvl.ModelUtility, data: dvl.Dataset = TRAIN, **options: Any
) -> list[float]:
    valuation = dvl.ExactLeastCoreValuation(utility, progress=False, **options)
    return solve_least_core(valuation, data)


def draw_samples(sampler: dvl.IndexSampler) -> list[list[int]]:
    samples = sampler.generate(TRAIN.indices)
    return [next(samples).subset.tolist() for _ in range(SAMPLE_COUNT)]


def compute_exact_results() -> dict[str, Any]:
    grouped = dvl.GroupedDataset.from_dataset(TRAIN, INPUTS["groups"].tolist())
    one_class_sample = Sample(None, np.flatnonzero(INPUTS["y_train"] == 0))
    logistic_utility = build_utility(LogisticRegression()).with_dataset(TRAIN)
    knn = dvl.KNNShapleyValuation(KNeighborsClassifier(3), VALIDATION, progress=False)
    return {
        "shapley": compute_exact_values(dvl.ShapleyValuation),
        "shapley_half": compute_exact_values(dvl.ShapleyValuation, default=0.5),
        "banzhaf": compute_exact_values(dvl.BanzhafValuation),
        "beta": compute_exact_values(dvl.BetaShapleyValuation, alpha=16, beta=1),
        "loo": compute_values(dvl.LOOValuation(build_utility())),
        "classwise": compute_classwise_values(normalize=False),
        "classwise_normalized": compute_classwise_values(normalize=True),
        "grouped": compute_exact_values(dvl.ShapleyValuation, data=grouped),
        "one_class": logistic_utility(one_class_sample),
        "knn": compute_values(knn),
    }


def compute_sampled_results() -> dict[str, Any]:
    truncation = dvl.TMCShapleyValuation(build_utility()).sampler.truncation
    msr = dvl.MSRBanzhafValuation(build_utility(), dvl.MaxChecks(SAMPLE_COUNT), seed=0)
    all_data = INPUTS["X_all"], INPUTS["y_all"]
    bagging = BaggingClassifier(
        KNeighborsClassifier(1), n_estimators=400, random_state=0
    ).fit(*all_data)
    return {
        "orders": draw_samples(dvl.PermutationSampler(seed=0)),
        "permutation": estimate_shapley(dvl.NoTruncation()),
        "truncated": estimate_shapley(dvl.RelativeTruncation(rtol=0.1)),
        "tmc_defaults": [truncation.rtol, truncation.burn_in_fraction],
        "subsets": draw_samples(dvl.MSRSampler(seed=0)),
        "msr": compute_values(msr),
        "oob": compute_values(dvl.DataOOBValuation(bagging), dvl.Dataset(*all_data)),
    }


def compute_core_results() -> dict[str, Any]:
    sampled_core = dvl.MonteCarloLeastCoreValuation(
        build_utility(), 1000, progress=False, seed=0
    )
    trio_data = dvl.Dataset(INPUTS["X_train"][:3], INPUTS["y_train"][:3])
    scorer = dvl.SupervisedScorer("accuracy", VALIDATION, 0.0)
    trio = TrioUtility(KNeighborsClassifier(1), scorer)
    return {
        "core": solve_exact_least_core(build_utility()),
        "core_half": solve_exact_least_core(build_utility(default=0.5)),
        "core_sampled": solve_least_core(sampled_core),
        "trio": solve_exact_least_core(trio, trio_data, non_negative_subsidy=False),
        "trio_non_negative": solve_exact_least_core(
            trio, trio_data, non_negative_subsidy=True
        ),
    }


def main() -> None:
    warnings.simplefilter("ignore")  # each subset of one class fails with a warning
    results = compute_exact_results() | compute_sampled_results()
    results |= compute_core_results()
    print(json.dumps(results, default=np.ndarray.tolist))


if __name__ == "__main__":
    main()
