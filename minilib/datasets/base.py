"""A dataset, and its split into training, validation and test sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._utils.typing import FloatArray, IntArray, Seed

DEFAULT_TRAIN_SIZE = 500


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Disjoint training, validation and test sets.

    Attributes
    ----------
    X_train, X_val, X_test : ndarray of shape (n_rows, n_features)
        The features of each set.
    y_train, y_val, y_test : ndarray of shape (n_rows,)
        The targets of each set.
    train_rows, val_rows, test_rows : ndarray of shape (n_rows,)
        The indices of each set's rows in the `Dataset`.
    """

    X_train: FloatArray
    y_train: NDArray
    X_val: FloatArray
    y_val: NDArray
    X_test: FloatArray
    y_test: NDArray
    train_rows: IntArray
    val_rows: IntArray
    test_rows: IntArray

    def __repr__(self) -> str:
        return (
            f"Split({len(self.y_train):,} training, {len(self.y_val):,} validation, "
            f"{len(self.y_test):,} test rows)"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A numeric table and its targets, with names and credit.

    Attributes
    ----------
    name : str
        The name that `load` accepts.
    X : ndarray of shape (n_rows, n_features)
        The features. A categorical column holds integer codes.
    y : ndarray of shape (n_rows,)
        Class indices, or regression targets.
    feature_names : list of str
        The name of each column of ``X``.
    class_names : list of str or None
        The name of each class, or None for regression.
    categories : dict of str to list of str
        For each categorical column, the label of each code.
    images : ndarray of uint8 or None
        The images, if they are bundled.
    description, credit, licence : str
        The content, the source and the terms of use.
    """

    name: str
    X: FloatArray
    y: NDArray
    feature_names: list[str]
    class_names: list[str] | None
    categories: dict[str, list[str]]
    images: NDArray[np.uint8] | None
    description: str
    credit: str
    licence: str

    def frame(self) -> pd.DataFrame:
        """Return ``X`` as a DataFrame.

        Returns
        -------
        DataFrame of shape (n_rows, n_features)
            The named features, with categorical columns decoded.
        """
        frame = pd.DataFrame(self.X, columns=self.feature_names)
        for column, labels in self.categories.items():
            frame[column] = pd.Categorical.from_codes(frame[column].astype(int), labels)
        return frame

    def split(self, seed: Seed = 0, sizes: tuple[int, int, int] | None = None) -> Split:
        """Draw training, validation and test sets, stratified by class.

        Parameters
        ----------
        seed : int, Generator or None, default=0
            The seed of the draw.
        sizes : tuple of three int, default=None
            The number of rows in each set. By default 500, 500 and 2,000, or the same
            ratio for a table of fewer than 3,000 rows.

        Returns
        -------
        Split
            The three sets, each in random order.
        """
        train_size = min(DEFAULT_TRAIN_SIZE, len(self.y) // 6)
        sizes = sizes or (train_size, train_size, 4 * train_size)
        if len(sizes) != 3 or min(sizes) < 0 or sum(sizes) > len(self.y):
            raise ValueError(
                f"sizes must be three counts that total at most {len(self.y):,}, the "
                f"number of rows in {self.name}, not {sizes}"
            )
        rng = np.random.default_rng(seed)
        strata = self.y if self.class_names else np.zeros(len(self.y))
        rows = _sample_stratified_permutation(strata, rng)
        subsets = np.split(rows, np.cumsum(sizes))[:3]
        train_rows, val_rows, test_rows = (rng.permutation(s) for s in subsets)
        return Split(
            X_train=self.X[train_rows],
            y_train=self.y[train_rows],
            X_val=self.X[val_rows],
            y_val=self.y[val_rows],
            X_test=self.X[test_rows],
            y_test=self.y[test_rows],
            train_rows=train_rows,
            val_rows=val_rows,
            test_rows=test_rows,
        )

    def __repr__(self) -> str:
        row_count, feature_count = self.X.shape
        return (
            f"{self.name}: {row_count:,} rows, {feature_count} features. "
            f"{self.description}\nCredit: {self.credit}\nLicence: {self.licence}"
        )


def _sample_stratified_permutation(
    strata: NDArray, rng: np.random.Generator
) -> IntArray:
    """Permute the rows so that every contiguous slice has the strata's proportions."""
    sort_keys = np.empty(len(strata))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        sort_keys[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
    return np.argsort(sort_keys)
