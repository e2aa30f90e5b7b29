"""The registry of methods, by the name that their results are stored under.

This is the only file in which a method is registered. See `MethodSpec` for the meaning
of an entry, and `results_format` for the names that must not change.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from .. import (
    class_banzhaf,
    classwise,
    core,
    permutation,
    samples,
    semivalues,
    stratified,
    tasks,
    weights,
)
from .._utils.typing import FloatArray
from ..auditing.audit import value_data
from ..bagging import data_oob
from ..baselines import cv_loss, one_model
from ..exact import leave_one_out
from ..neighbours import knn_shapley
from ..stratified import stratified_shapley
from ..values import Values
from . import beyond
from .method_spec import MethodSpec, SampleSpec, Trial


def _standardise_split(
    trial: Trial,
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Return ``X_train, y_train, X_val, y_val``, scaled once on the training set.

    Distance-based methods need this, and the other models are unaffected by it.
    """
    split = trial.split
    scaler = StandardScaler().fit(split.X_train)
    X_train = scaler.transform(split.X_train)
    X_val = scaler.transform(split.X_val)
    return X_train, split.y_train, X_val, split.y_val


def _compute_tenth_budget(trial: Trial) -> int:
    """Return a tenth of the fits in the trial's permutations without truncation."""
    return trial.draw_count * trial.game.n_players // 10


def compute_knn_shapley(trial: Trial, k: int) -> Values:
    return knn_shapley(*_standardise_split(trial), k=k)


def compute_data_oob(trial: Trial, bag_count: int) -> Values:
    X_train, y_train, _, _ = _standardise_split(trial)
    return data_oob(trial.game.model, X_train, y_train, bag_count, trial.seed)


def compute_cv_loss(trial: Trial, fold_count: int) -> Values:
    X_train, y_train, _, _ = _standardise_split(trial)
    return cv_loss(trial.game.model, X_train, y_train, fold_count, trial.seed)


def compute_one_model(trial: Trial) -> Values:
    return one_model(trial.game.model, *_standardise_split(trial), trial.seed)


def compute_stratified_tenth(trial: Trial) -> Values:
    return stratified_shapley(trial.game, _compute_tenth_budget(trial), seed=trial.seed)


def compute_value_data(trial: Trial) -> Values:
    budget = _compute_tenth_budget(trial)
    return value_data(trial.game.model, *_standardise_split(trial), budget, trial.seed)


def compute_random_values(trial: Trial) -> Values:
    ranks = np.random.default_rng(trial.seed).permutation(trial.game.n_players)
    return Values(ranks.astype(float))


def compute_leave_one_out(trial: Trial) -> Values:
    return leave_one_out(trial.game)


def draw_trial_orders(trial: Trial) -> samples.OrderSample:
    return samples.draw_orders(trial.game, trial.permutation_budget, seed=trial.seed)


def draw_trial_rounds(trial: Trial, **options: Any) -> classwise.RoundSample:
    budget = classwise.cost_of_rounds(trial.game, trial.draw_count)
    return classwise.draw_rounds(trial.game, budget, seed=trial.seed, **options)


def draw_trial_subsets(trial: Trial) -> samples.CoalitionSample:
    return tasks.draw_class_subsets(trial.game, trial.subset_budget, trial.seed)


def estimate_tmc(sample: samples.OrderSample, truncate: float) -> Values:
    return permutation.estimate(sample.truncated(truncate))


def estimate_beta(sample: samples.OrderSample, alpha: float, beta: float) -> Values:
    return permutation.estimate(sample, weights.beta(len(sample.names), alpha, beta))


# Methods with the same sample share its model fits.
ORDERS = SampleSpec("orders", draw_trial_orders, "orders")
ROUNDS = SampleSpec(
    "rounds", partial(draw_trial_rounds, contexts="sizes", truncate=1e-4), "orders"
)
SUBSETS = SampleSpec("subsets", draw_trial_subsets, "subsets")
STRATA = SampleSpec("strata", beyond.draw_trial_strata, "orders")

METHODS = {
    # The paper's methods.
    "random": MethodSpec(SampleSpec("random", compute_random_values)),
    "loo": MethodSpec(SampleSpec("loo", compute_leave_one_out)),
    "tmc": MethodSpec(ORDERS, partial(estimate_tmc, truncate=1e-4)),
    "beta": MethodSpec(ORDERS, partial(estimate_beta, alpha=16, beta=1)),
    "cs": MethodSpec(ROUNDS, partial(classwise.estimate, normalize=True)),
    "banzhaf": MethodSpec(SUBSETS, semivalues.estimate_banzhaf),
    "least_core": MethodSpec(SUBSETS, core.solve),
    "in_class": MethodSpec(SUBSETS, tasks.in_class_banzhaf, is_ranking=False),
    # Methods for the paper's open questions.
    "stratified": MethodSpec(STRATA, stratified.estimate),
    "stratified_beta": MethodSpec(
        STRATA, partial(beyond.estimate_stratified_beta, alpha=16, beta=1)
    ),
    "cs_banzhaf": MethodSpec(SUBSETS, class_banzhaf.estimate),
    **{
        name: MethodSpec(
            SampleSpec(
                sampling,
                partial(beyond.draw_trial_constraints, sampling=sampling),
                "subsets",
            ),
            core.solve,
        )
        for name, sampling in beyond.LEAST_CORE_VARIANTS.items()
    },
    **{
        name: MethodSpec(
            SampleSpec(
                f"subsets {percent}",
                partial(beyond.draw_bernoulli_subsets, p=percent / 100),
                "subsets",
            ),
            semivalues.estimate_banzhaf,
        )
        for name, percent in beyond.BANZHAF_VARIANTS.items()
    },
    **{
        name: MethodSpec(
            STRATA,
            partial(beyond.estimate_size_band, min_percent=low, max_percent=high),
        )
        for name, (low, high) in beyond.BANDS.items()
    },
    # Low-cost baselines, and value_data.
    "knn_shapley": MethodSpec(
        SampleSpec("knn_shapley", partial(compute_knn_shapley, k=5))
    ),
    "oob": MethodSpec(SampleSpec("oob", partial(compute_data_oob, bag_count=100))),
    "cv_loss": MethodSpec(
        SampleSpec("cv_loss", partial(compute_cv_loss, fold_count=5))
    ),
    "one_model": MethodSpec(SampleSpec("one_model", compute_one_model)),
    "stratified_tenth": MethodSpec(
        SampleSpec("stratified_tenth", compute_stratified_tenth, "orders")
    ),
    "value_data": MethodSpec(SampleSpec("value_data", compute_value_data, "orders")),
}
