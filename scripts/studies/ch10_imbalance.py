"""Remove wrong labels by value under class imbalance (chapter 10; one minute)."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from common import RESULTS_DIRECTORY, Row
from sklearn.metrics import balanced_accuracy_score

import minilib as ml
from minilib._utils.typing import FloatArray, IntArray
from minilib.datasets import Dataset

DATASETS = ("cpu", "phoneme")
MINORITY_FRACTIONS = (0.5, 0.25, 0.1)
SPLIT_SIZES = (200, 500, 1000)  # of the training, validation and test sets
RUN_COUNT = 10
ROUND_COUNT = 150
NOISE_RATE = 0.1


def draw_split_indices(
    y: IntArray, minority_fraction: float, rng: np.random.Generator
) -> list[IntArray]:
    """Draw three disjoint sets of rows, each with ``minority_fraction`` in class 1."""
    parts_by_class = []
    for label, fraction in enumerate([1 - minority_fraction, minority_fraction]):
        stops = np.cumsum([round(fraction * size) for size in SPLIT_SIZES])
        indices = rng.permutation(np.flatnonzero(y == label))
        parts_by_class.append(np.split(indices, stops)[:-1])
    return [np.concatenate(parts) for parts in zip(*parts_by_class)]


def estimate_values(
    game: ml.DataGame, rng: np.random.Generator
) -> dict[str, FloatArray]:
    budget = ml.classwise.cost_of_rounds(game, ROUND_COUNT)
    sample = ml.classwise.draw_rounds(game, budget, "sizes", seed=rng)
    return {
        "shapley": ml.permutation_shapley(game, budget, seed=rng).values,
        "subsets": ml.cs_shapley(game, budget, seed=rng).values,
        "sizes": ml.classwise.estimate(sample).values,
        "rescaled": ml.classwise.estimate(sample, normalize=True).values,
        "random": rng.random(game.n_players),
    }


def run_trial(dataset: Dataset, minority_fraction: float, seed: int) -> Iterator[Row]:
    """Remove as many low-valued points as there are flipped labels, and refit."""
    rng = np.random.default_rng(seed)
    train, val, test = draw_split_indices(dataset.y, minority_fraction, rng)
    X = dataset.X[train]
    y, flipped = ml.tasks.flip_labels(dataset.y[train], NOISE_RATE, rng)
    model = ml.models.logistic()
    game = ml.DataGame(model, X, y, dataset.X[val], dataset.y[val])
    removal_masks = {
        method: values.argsort().argsort() < flipped.sum()
        for method, values in estimate_values(game, rng).items()
    }
    removal_masks["perfect"] = flipped
    for method, removed in removal_masks.items():
        predictions = model.fit(X[~removed], y[~removed]).predict(dataset.X[test])
        yield {
            "dataset": dataset.name,
            "share": minority_fraction,
            "seed": seed,
            "method": method,
            "found": removed[flipped].mean(),
            "rare_lost": removed[~flipped & (y == 1)].mean(),
            "accuracy": np.mean(predictions == dataset.y[test]),
            "balanced": balanced_accuracy_score(dataset.y[test], predictions),
        }


def main() -> None:
    datasets = [ml.datasets.load(name) for name in DATASETS]
    settings = product(datasets, MINORITY_FRACTIONS, range(RUN_COUNT))
    table = pd.DataFrame(row for setting in settings for row in run_trial(*setting))
    table.round(4).to_csv(RESULTS_DIRECTORY / "imbalance.csv", index=False)


if __name__ == "__main__":
    main()
