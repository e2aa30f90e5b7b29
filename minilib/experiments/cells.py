"""A cell of the grid: one run with one dataset, one model and one kind of labels."""

import hashlib
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from .. import models
from .._utils.typing import BoolArray, Estimator
from ..datasets import Dataset, Split
from ..games.data import DataGame
from ..tasks import flip_labels
from . import results_format
from .results_format import derive_seed

NOISE_RATE = 0.2  # the fraction of the training labels that "noisy" flips
EMPTY_WORTH = 0.0  # the paper's worth of the empty coalition


@dataclass(frozen=True)
class ModelSpec:
    """How to build a model, and the inputs and time that it needs."""

    build: Callable[[], Estimator]
    needs_scaling: bool  # the features are scaled once, on the whole training set
    fit_microseconds: float  # approximate; for estimating the remaining time


def _build_neural_network() -> Pipeline:
    return make_pipeline(StandardScaler(), MLPClassifier())


MODELS = {
    "logistic": ModelSpec(
        models.paper_logistic, needs_scaling=False, fit_microseconds=10
    ),
    "knn": ModelSpec(models.paper_knn, needs_scaling=True, fit_microseconds=1),
    "svm": ModelSpec(models.paper_svm, needs_scaling=True, fit_microseconds=100),
    "boosting": ModelSpec(
        models.paper_boosting, needs_scaling=False, fit_microseconds=800
    ),
    "mlp": ModelSpec(
        _build_neural_network, needs_scaling=False, fit_microseconds=50_000
    ),
}


@dataclass(frozen=True, order=True)
class Cell:
    """The coordinates of a cell, in the order of `results_format.CELL_KEYS`."""

    dataset: str
    model: str  # the model that values are computed with
    splits: str  # "fixed": all runs share a split; "resampled": each has its own
    labels: str  # "clean" or "noisy"
    run: int

    @property
    def split_name(self) -> str:
        """A name that is equal for all cells with the same split."""
        if self.splits == "fixed":
            return results_format.FIXED_SPLIT_NAME.format(dataset=self.dataset)
        return results_format.RESAMPLED_SPLIT_NAME.format(
            run=self.run, dataset=self.dataset
        )

    def to_record(self) -> dict[str, Any]:
        """Return the fields under their stored keys."""
        return dict(zip(results_format.CELL_KEYS, vars(self).values(), strict=True))

    def seed_for(self, purpose: str, seed: int) -> int:
        """Derive a seed that is independent of what else is computed, and when."""
        return derive_seed(seed, *astuple(self), purpose)

    def __str__(self) -> str:
        data = f"{self.dataset} ({self.splits} split, {self.labels} labels)"
        return f"{self.model} on {data}, run {self.run}"


def build_split(cell: Cell, data: Dataset, seed: int) -> Split:
    """Return the cell's split of ``data``, with the true labels."""
    if cell.splits == "fixed":
        return data.split(seed)
    return data.split(derive_seed(seed, cell.split_name))


def apply_label_noise(cell: Cell, split: Split, seed: int) -> tuple[Split, BoolArray]:
    """Return ``split`` with the cell's labels, and the mask of the flipped ones.

    All noisy cells with the same split flip the same labels.
    """
    noise_rate = NOISE_RATE if cell.labels == "noisy" else 0
    noise_seed = derive_seed(seed, cell.split_name, results_format.NOISE_PURPOSE)
    y_train, flipped = flip_labels(split.y_train, noise_rate, noise_seed)
    return replace(split, y_train=np.asarray(y_train)), flipped


def build_game(model: str, split: Split, seed: int, test: bool = False) -> DataGame:
    """Return the game of validation accuracy or, with ``test``, of test accuracy."""
    spec = MODELS[model]
    X_train = split.X_train
    X = split.X_test if test else split.X_val
    y = split.y_test if test else split.y_val
    if spec.needs_scaling:
        scaler = StandardScaler().fit(X_train)
        X_train = scaler.transform(X_train)
        X = scaler.transform(X)
    return DataGame(
        spec.build(), X_train, split.y_train, X, y, empty=EMPTY_WORTH, seed=seed
    )


def compute_fingerprint(*arrays: np.ndarray) -> str:
    """Return a digest of numeric ``arrays`` that is the same on every platform."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, dtype="<f8").data)
    return digest.hexdigest()[: results_format.FINGERPRINT_LENGTH]
