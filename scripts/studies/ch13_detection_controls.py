"""Controls for the detection and stability experiments (chapter 13; five minutes).

usage: python scripts/studies/ch13_detection_controls.py DIRECTORY

DIRECTORY holds one split of each dataset from the repository of Semmler and de Benito
Delgado, as NAME.npz with X_train, y_train, X_val, y_val, and their values_tmc and
values_beta for clean labels. Only scores computed from these are stored.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

import numba
import numpy as np
import pandas as pd
from common import (
    BINARY_DATASETS,
    MULTICLASS_DATASETS,
    RESULTS_DIRECTORY,
    Row,
    estimate_banzhaf_values,
)
from replication import (
    PERMUTATION_COUNT,
    TRUNCATION_TOLERANCE,
    SplitArrays,
    build_validation_game,
    compute_leave_one_out,
    draw_classwise_sample,
    draw_permutation_samples,
    estimate_beta,
    estimate_tmc,
    load_author_splits,
    parse_splits_directory,
    replace_empty_worth,
)
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler, add_dummy_feature

import minilib as ml
from minilib._utils.batching import iter_block_slices
from minilib._utils.typing import CoalitionMatrix, FloatArray, IntArray
from minilib.datasets import Split
from minilib.experiments import cells
from minilib.samples.coalitions import iter_bernoulli_subsets

RUN_COUNT = 3
PHONEME_RUN_COUNT = 8  # TMC-Shapley's AUC varies most on Phoneme
MULTICLASS_ROUND_COUNT = 100  # with a dozen classes or more, each round is slow
SOURCE_RUN_COUNT = 4
SUBSET_COUNTS = (5_000, 50_000)
LEARNING_RATE = 0.1
SEED_OFFSET = 100  # gives a run a second, independent seed


def score_detection(
    split: SplitArrays, noisy_labels: IntArray, round_count: int, run: int
) -> Iterator[Row]:
    """Yield the AUC of the four methods in the authors' stored run."""
    game = build_validation_game(split | {"y_train": noisy_labels})
    flipped = noisy_labels != split["y_train"]
    classwise_sample = draw_classwise_sample(game, round_count, run)
    classwise_values = ml.classwise.estimate(classwise_sample, normalize=True).values
    loo_values = compute_leave_one_out(game, split["y_val"])
    rankings = [("cs", "class-wise", round_count, classwise_values)]
    for utility, sample in draw_permutation_samples(game, split["y_val"], run).items():
        rankings += [
            ("tmc", utility, PERMUTATION_COUNT, estimate_tmc(sample)),
            ("beta", utility, PERMUTATION_COUNT, estimate_beta(sample)),
            ("loo", utility, 0, loo_values[utility]),
        ]
    for method, utility, draw_count, values in rankings:
        yield {
            "run": run,
            "method": method,
            "utility": utility,
            "draws": draw_count,
            "auc": ml.tasks.detection_auc(values, flipped, run),
        }


def score_author_splits(author_splits: dict[str, SplitArrays]) -> Iterator[Row]:
    """Score detection on the authors' splits, flipping other labels in each run."""
    for dataset in BINARY_DATASETS:
        split = author_splits[dataset]
        for run in range(PHONEME_RUN_COUNT if dataset == "phoneme" else RUN_COUNT):
            y, _ = ml.tasks.flip_labels(
                split["y_train"], cells.NOISE_RATE, run + SEED_OFFSET
            )
            for row in score_detection(split, np.asarray(y), PERMUTATION_COUNT, run):
                yield {"dataset": dataset} | row


def score_author_flips() -> Iterator[Row]:
    """Score detection on our fixed split, flipping y to 1 - y as the authors do."""
    for dataset in MULTICLASS_DATASETS:
        cell = cells.Cell(dataset, "logistic", "fixed", "noisy", 0)
        split = cells.build_split(cell, ml.datasets.load(dataset), seed=0)
        _, flipped = cells.apply_label_noise(cell, split, seed=0)
        y = split.y_train.astype(int)
        noisy_labels = np.where(flipped, 1 - y, y)
        rows = score_detection(vars(split), noisy_labels, MULTICLASS_ROUND_COUNT, 0)
        for row in rows:
            yield {"dataset": dataset} | row


def compute_value_totals(author_splits: dict[str, SplitArrays]) -> Iterator[Row]:
    """Yield the sums of the authors' values, and the scores of the full model."""
    for dataset, split in author_splits.items():
        model = ml.models.paper_logistic().fit(split["X_train"], split["y_train"])
        predictions = model.predict(split["X_val"])
        yield {
            "dataset": dataset,
            "tmc": split["values_tmc"].sum(),
            "beta": split["values_beta"].sum(),
            "accuracy": np.mean(predictions == split["y_val"]),
            "f1": f1_score(split["y_val"], predictions, average="weighted"),
            "majority": np.bincount(split["y_val"]).max() / len(predictions),
        }


def measure_seed_agreement(author_splits: dict[str, SplitArrays]) -> Iterator[Row]:
    """Correlate two runs of TMC-Shapley on each binary split, with clean labels."""
    for dataset in BINARY_DATASETS:
        split = author_splits[dataset]
        game = build_validation_game(split)
        runs = [draw_permutation_samples(game, split["y_val"], seed) for seed in (0, 1)]
        zero_samples = [run["accuracy"] for run in runs]
        chance_samples = [replace_empty_worth(sample, split) for sample in zero_samples]
        fit_counts = [  # less the empty and grand coalitions
            sample.truncated(TRUNCATION_TOLERANCE).evaluations - 2
            for sample in zero_samples
        ]
        yield {
            "dataset": dataset,
            "zero": spearmanr(*map(estimate_tmc, zero_samples)).statistic,
            "chance": spearmanr(*map(estimate_tmc, chance_samples)).statistic,
            "fits_per_order": np.mean(fit_counts) / PERMUTATION_COUNT,
            "beta_total_f1": np.mean([estimate_beta(run["f1"]).sum() for run in runs]),
        }


@numba.njit
def fit_logistic_sgd(
    signed_rows: FloatArray, coalitions: CoalitionMatrix, rng: np.random.Generator
) -> FloatArray:
    """Fit a logistic regression to each coalition, by one epoch of SGD."""
    coefficients = np.zeros((len(coalitions), signed_rows.shape[1]))
    for k in range(len(coalitions)):
        theta = coefficients[k]
        members = np.flatnonzero(coalitions[k])
        rng.shuffle(members)
        for i in members:
            step = LEARNING_RATE / (1 + np.exp(np.dot(signed_rows[i], theta)))
            for j in range(len(theta)):
                theta[j] += step * signed_rows[i, j]
    return coefficients


def build_signed_rows(X: FloatArray, y: IntArray) -> FloatArray:
    """Add an intercept column, and negate the rows of class 0."""
    return add_dummy_feature(X) * np.where(y, 1, -1)[:, None]


def compute_accuracies(
    learner: str, split: Split, coalitions: CoalitionMatrix, seed: int
) -> FloatArray:
    """Return the coalitions' worths. Only the "sgd" learner uses ``seed``."""
    if learner == "exact":
        return build_validation_game(vars(split))(coalitions)
    scaler = StandardScaler().fit(split.X_train)
    train_rows = build_signed_rows(scaler.transform(split.X_train), split.y_train)
    val_rows = build_signed_rows(scaler.transform(split.X_val), split.y_val)
    coefficients = fit_logistic_sgd(train_rows, coalitions, np.random.default_rng(seed))
    return np.concatenate(
        [
            (coefficients[block] @ val_rows.T > 0).mean(axis=1)
            for block in iter_block_slices(len(coefficients), len(val_rows))
        ]
    )


def measure_randomness_sources() -> Iterator[Row]:
    """Value the cpu dataset twice, resampling one source of randomness at a time."""
    n = 500
    for learner, run in product(("exact", "sgd"), range(SOURCE_RUN_COUNT)):
        split = ml.datasets.load("cpu").split(run, sizes=(n, n, n))
        other_split = replace(split, X_val=split.X_test, y_val=split.y_test)
        rng = np.random.default_rng(run)
        blocks = iter_bernoulli_subsets(n, 2 * max(SUBSET_COUNTS), 0.5, rng)
        base_coalitions, other_coalitions = np.split(np.vstack(list(blocks)), 2)
        base_worths = compute_accuracies(learner, split, base_coalitions, seed=run)
        variants = {
            "validation": (other_split, base_coalitions, run),
            "subsets": (split, other_coalitions, run),
        }
        if learner == "sgd":
            variants["training"] = (split, base_coalitions, run + SEED_OFFSET)
        for source, (variant_split, coalitions, seed) in variants.items():
            worths = compute_accuracies(learner, variant_split, coalitions, seed)
            for m in SUBSET_COUNTS:
                correlation = spearmanr(
                    estimate_banzhaf_values(base_coalitions[:m], base_worths[:m]),
                    estimate_banzhaf_values(coalitions[:m], worths[:m]),
                )
                yield {
                    "learner": learner,
                    "source": source,
                    "subsets": m,
                    "run": run,
                    "agreement": correlation.statistic,
                }


def save_control(name: str, rows: Iterable[Row]) -> None:
    path = RESULTS_DIRECTORY / f"detection_controls_{name}.csv"
    pd.DataFrame(rows).round(6).to_csv(path, index=False)


def main() -> None:
    author_splits = load_author_splits(parse_splits_directory(__doc__))
    save_control("totals", compute_value_totals(author_splits))
    save_control("agreement", measure_seed_agreement(author_splits))
    save_control("splits", score_author_splits(author_splits))
    save_control("sources", measure_randomness_sources())
    save_control("flips", score_author_flips())


if __name__ == "__main__":
    main()
