"""The splits and methods of Semmler and de Benito Delgado, for chapters 12 and 13."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from common import ALL_DATASETS

import minilib as ml
from minilib._utils.typing import FloatArray, IntArray
from minilib.classwise import RoundSample
from minilib.samples import OrderSample

type SplitArrays = dict[str, np.ndarray]  # X_train, y_train, X_val, y_val and others

PERMUTATION_COUNT = 500
TRUNCATION_TOLERANCE = 1e-4


def parse_splits_directory(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("directory", type=Path, help="holds NAME.npz for each dataset")
    return parser.parse_args().directory


def load_author_splits(directory: Path) -> dict[str, SplitArrays]:
    return {name: dict(np.load(directory / f"{name}.npz")) for name in ALL_DATASETS}


def build_validation_game(split: SplitArrays) -> ml.DataGame:
    """Build the paper's game, in which the empty coalition has worth 0."""
    data = split["X_train"], split["y_train"], split["X_val"], split["y_val"]
    return ml.DataGame(ml.models.paper_logistic(), *data, empty=0)


def compute_utilities(
    correct_counts: FloatArray, y_val: IntArray
) -> dict[str, FloatArray]:
    """Return the accuracy and, for two classes, the weighted F1 score.

    The last axis of ``correct_counts`` holds the correct predictions in each class.
    """
    utilities = {"accuracy": correct_counts.sum(axis=-1) / len(y_val)}
    if correct_counts.shape[-1] == 2:
        class_sizes = np.bincount(y_val)
        predicted_counts = correct_counts + (class_sizes - correct_counts)[..., ::-1]
        class_f1 = 2 * correct_counts / (class_sizes + predicted_counts)
        utilities["f1"] = class_f1 @ class_sizes / len(y_val)
    return utilities


def draw_permutation_samples(
    game: ml.DataGame, y_val: IntArray, seed: int
) -> dict[str, OrderSample]:
    """Draw one set of permutations, and evaluate it under each utility."""
    players = np.tile(np.arange(game.n_players), (PERMUTATION_COUNT, 1))
    orders = np.random.default_rng(seed).permuted(players, axis=1)
    utilities = compute_utilities(game.class_prefixes(orders), y_val)
    return {
        utility: OrderSample(orders, worths, game.names)
        for utility, worths in utilities.items()
    }


def replace_empty_worth(sample: OrderSample, split: SplitArrays) -> OrderSample:
    """Score the empty coalition by the accuracy of a random training label."""
    train_frequencies = np.bincount(split["y_train"]) / len(split["y_train"])
    val_frequencies = np.bincount(split["y_val"]) / len(split["y_val"])
    worths = sample.worths.copy()
    worths[:, 0] = train_frequencies @ val_frequencies
    return replace(sample, worths=worths)


def draw_classwise_sample(
    game: ml.DataGame,
    round_count: int,
    seed: int,
    contexts: Literal["sizes", "subsets"] = "sizes",
) -> RoundSample:
    budget = ml.classwise.cost_of_rounds(game, round_count)
    return ml.classwise.draw_rounds(
        game, budget, contexts, TRUNCATION_TOLERANCE, seed=seed
    )


def estimate_tmc(sample: OrderSample) -> FloatArray:
    return ml.permutation.estimate(sample.truncated(TRUNCATION_TOLERANCE)).values


def estimate_beta(sample: OrderSample) -> FloatArray:
    weights = ml.weights.beta(len(sample.names), 16, 1)
    return ml.permutation.estimate(sample, weights).values


def compute_leave_one_out(game: ml.DataGame, y_val: IntArray) -> dict[str, FloatArray]:
    """Return the leave-one-out values under each utility."""
    n = game.n_players
    coalitions = ~np.eye(n + 1, n, dtype=bool)  # the last is the grand coalition
    utilities = compute_utilities(game.class_scores(coalitions), y_val)
    return {utility: worths[-1] - worths[:-1] for utility, worths in utilities.items()}
