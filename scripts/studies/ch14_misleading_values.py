"""Measure failure modes of data values on `cpu` (chapter 14; about a minute).

Each run draws its own split. The trials duplicate some training rows, shrink the
validation set, or corrupt its labels.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from common import RESULTS_DIRECTORY, estimate_error_probabilities, get_game_data

import minilib as ml
from minilib import baselines, tasks
from minilib._utils.typing import BoolArray, FloatArray, IntArray
from minilib.datasets import Split

type TrialResult = tuple[str, int | str, str, float]  # trial, setting, method, score

MODEL = ml.models.logistic()
RUN_COUNT = 8  # also the offset of a run's second seed, which no other run uses
BUDGET = 10_000
COPY_COUNTS = (1, 3, 10, 30)
DUPLICATED_ROW_COUNT = 5
VALIDATION_SIZES = (20, 50, 150, 500)
NOISE_RATE = 0.2


def estimate_shapley(split: Split, seed: int) -> FloatArray:
    game = ml.DataGame(MODEL, *get_game_data(split))
    return ml.stratified_shapley(game, BUDGET, seed=seed).values


def flip_training_labels(split: Split, seed: int) -> tuple[Split, BoolArray]:
    y, flipped = tasks.flip_labels(split.y_train, NOISE_RATE, seed)
    return replace(split, y_train=np.asarray(y)), flipped


def duplicate_rows(split: Split, indices: IntArray, copy_count: int) -> Split:
    """Return the split with ``copy_count`` copies of the rows at ``indices``."""
    rows = np.append(np.arange(len(split.y_train)), indices.repeat(copy_count - 1))
    return replace(split, X_train=split.X_train[rows], y_train=split.y_train[rows])


def run_duplication_trial(split: Split, seed: int) -> Iterator[TrialResult]:
    """Yield the rank of copied top rows, and the error probability of flipped ones."""
    n = len(split.y_train)
    ranking = np.argsort(-estimate_shapley(split, seed + RUN_COUNT))
    top_indices = ranking[:DUPLICATED_ROW_COUNT]
    noisy_split, flipped = flip_training_labels(split, seed)
    flipped_indices = np.flatnonzero(flipped)[:DUPLICATED_ROW_COUNT]
    for copy_count in COPY_COUNTS:
        values = estimate_shapley(duplicate_rows(split, top_indices, copy_count), seed)
        percentiles = pd.Series(values[:n]).rank(pct=True)
        yield "copies", copy_count, "best", percentiles[top_indices].mean()
        probabilities = estimate_error_probabilities(
            MODEL,
            duplicate_rows(noisy_split, flipped_indices, copy_count),
            np.random.default_rng(seed),
            validation=False,
        )
        yield "copies", copy_count, "wrong", probabilities[flipped_indices].mean()


def compute_aucs(split: Split, flipped: BoolArray, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    X, y, X_val, y_val = get_game_data(split)
    rankings = {
        "stratified": estimate_shapley(split, seed),
        "one_model": baselines.one_model(MODEL, X, y, X_val, y_val).values,
        "value_data": -estimate_error_probabilities(MODEL, split, rng),
        "cv_loss": baselines.cv_loss(MODEL, X, y, seed=seed).values,
    }
    return {
        method: tasks.detection_auc(values, flipped)
        for method, values in rankings.items()
    }


def run_random_noise_trial(split: Split, seed: int) -> Iterator[TrialResult]:
    """Detect random flips with a smaller validation set, or one with flipped labels."""
    split, flipped = flip_training_labels(split, seed)
    variants: dict[int | str, Split] = {
        size: replace(split, X_val=split.X_val[:size], y_val=split.y_val[:size])
        for size in VALIDATION_SIZES
    }
    noisy_y_val, _ = tasks.flip_labels(split.y_val, NOISE_RATE, seed + RUN_COUNT)
    variants["flipped"] = replace(split, y_val=np.asarray(noisy_y_val))
    for setting, variant in variants.items():
        for method, auc in compute_aucs(variant, flipped, seed).items():
            yield "random", setting, method, auc


def run_systematic_noise_trial(split: Split, seed: int) -> Iterator[TrialResult]:
    """Relabel class 1 as 0 where the least correlated feature exceeds a threshold."""
    correlations = np.corrcoef(split.X_train.T, split.y_train)[-1, :-1]
    column = np.abs(correlations).argmin()
    is_positive = split.y_train == 1
    quantile = 1 - NOISE_RATE / is_positive.mean()
    threshold = np.quantile(split.X_train[is_positive, column], quantile)
    noisy_y_train = np.where(split.X_train[:, column] > threshold, 0, split.y_train)
    noisy_y_val = np.where(split.X_val[:, column] > threshold, 0, split.y_val)
    flipped = noisy_y_train != split.y_train
    for setting, y_val in {"clean": split.y_val, "shared": noisy_y_val}.items():
        variant = replace(split, y_train=noisy_y_train, y_val=y_val)
        for method, auc in compute_aucs(variant, flipped, seed).items():
            yield "consistent", setting, method, auc
    yield "consistent", "shared", "chance", np.mean(flipped)


def main() -> None:
    dataset = ml.datasets.load("cpu")
    trials = run_duplication_trial, run_random_noise_trial, run_systematic_noise_trial
    rows = [
        (run, *result)
        for run in range(RUN_COUNT)
        for run_trial in trials
        for result in run_trial(dataset.split(run), run)
    ]
    table = pd.DataFrame(rows, columns=["run", "trial", "setting", "method", "score"])
    path = RESULTS_DIRECTORY / "misleading_values.csv"
    table.assign(fits=BUDGET).to_csv(path, index=False, float_format="%.4f")


if __name__ == "__main__":
    main()
