"""k nearest neighbours, with uniform weights and Euclidean distance.

In a subset of fewer than k points, all of them vote. A tied vote goes to the lowest
class. Of two equally distant points, the earlier training row counts as the nearer.
scikit-learn's choice depends on its search algorithm and on rounding, so there is no
learner for data on which that choice matters.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from ..._utils.compilation import compile_with_cache
from ..._utils.typing import BoolArray, Estimator, FloatArray, IntArray
from ..base import ClassificationProblem, Learner
from .base import ANY_VALUE, SubsetLearner, SupportedParameters, WarmStart, is_supported
from .distances import (
    MAX_DISTANCE_COUNT,
    compute_squared_distances,
    standardise_features,
)

SUPPORTED_PARAMETERS: SupportedParameters = {
    "n_neighbors": ANY_VALUE,
    "weights": ["uniform"],
    "metric": ["minkowski", "euclidean", "l2"],
    "p": [2],
    "metric_params": [None],
    "algorithm": ANY_VALUE,
    "leaf_size": ANY_VALUE,
    "n_jobs": ANY_VALUE,
}
EMPTY_KEY = np.iinfo(np.int32).max  # marks an unfilled slot; exceeds every real key
# Behind a scaler and beyond these limits, scikit-learn's trees and heaps are as fast.
MAX_SCALED_ROWS = 2000
MAX_SCALED_NEIGHBOURS = 50
# A scan of a ranking takes about k * n / size steps, and inserting a subset's rows
# about k * size vectorised ones. Inserting is faster if size² < this factor * n.
INSERTION_SPEED_FACTOR = 16

# The mean fraction of predictions that may depend on how ties are broken. Two rules
# differ on about half of those.
MAX_TIE_RATE = 0.005
TIE_SUBSET_COUNT = 16  # the random subsets on which the rate is estimated
MAX_TIE_VAL_ROWS = 200
MAX_TIE_DISTANCE_COUNT = 2**20
# Squared distances tie if they differ by less than these fractions of themselves (a
# scaler may round to single precision) and of the points' squared norms (scikit-learn's
# brute-force search subtracts those).
DISTANCE_TOLERANCE = 1e-6
NORM_TOLERANCE = 4 * np.finfo(float).eps


def build_learner(model: Estimator, problem: ClassificationProblem) -> Learner | None:
    """Return a learner that refits ``model``, or None if it is not supported."""
    if not is_supported(model, KNeighborsClassifier, SUPPORTED_PARAMETERS):
        return None
    n = len(problem.y_train)
    if n * len(problem.y_val) > MAX_DISTANCE_COUNT:
        return None
    if 2 * n * problem.n_classes > EMPTY_KEY:  # the keys would overflow
        return None
    k = min(model.n_neighbors, n)
    if problem.scale and (
        n > MAX_SCALED_ROWS or model.n_neighbors > MAX_SCALED_NEIGHBOURS
    ):
        return None
    if estimate_tie_rate(problem, k) > MAX_TIE_RATE:
        return None
    return ScaledKNNLearner(problem, k) if problem.scale else KNNLearner(problem, k)


def estimate_tie_rate(problem: ClassificationProblem, k: int) -> float:
    """Estimate the fraction of predictions that depend on how distance ties are broken.

    On subsets of all scales, compare favouring low classes with favouring high ones.
    """
    n = len(problem.y_train)
    rng = np.random.default_rng(0)  # the same data must always select the same learner
    val_count = min(MAX_TIE_VAL_ROWS, max(1, MAX_TIE_DISTANCE_COUNT // n))
    rates = []
    for size in np.geomspace(min(k + 1, n), n, TIE_SUBSET_COUNT).round().astype(int):
        rows = rng.permutation(n)[:size]
        y = problem.y_train[rows]
        X = problem.X_train[rows]
        X_val = problem.X_val[rng.permutation(len(problem.X_val))[:val_count]]
        if problem.scale:
            X, X_val = standardise_features(X, X_val)
        distances = compute_squared_distances(X_val, X)
        # The variance covers the rounding of the centred product above.
        norms = np.sum(X_val**2, axis=1, keepdims=True) + X_val.var(axis=0).sum()
        shifts = DISTANCE_TOLERANCE * distances + NORM_TOLERANCE * norms
        shifts *= y
        low_predictions = _predict_from_distances(distances + shifts, y, k)
        high_predictions = _predict_from_distances(distances - shifts, y, k)
        rates.append(np.mean(low_predictions != high_predictions))
    return float(np.mean(rates))


class KNNLearner:
    """k-NN with fixed distances, so that each validation point ranks the rows once."""

    def __init__(self, problem: ClassificationProblem, k: int) -> None:
        self.k = k
        self.n_classes = problem.n_classes
        self.y = problem.y_train.astype(np.int32)
        self.y_val = np.sort(problem.y_val).astype(np.int32)
        X_val = problem.X_val[np.argsort(problem.y_val)]
        n = len(self.y)
        n_val = len(self.y_val)
        # A key packs a rank and, in its low bits, a label, so sorting moves both.
        self.label_bits = self.n_classes.bit_length()
        self.keys = np.empty((n, n_val), np.int32)
        self.rankings = np.empty((n_val, n), np.int32)
        for v in range(n_val):
            distances = cdist(X_val[v : v + 1], problem.X_train, "sqeuclidean")[0]
            rows = np.argsort(distances, kind="stable")
            self.rankings[v] = rows
            self.keys[rows, v] = np.arange(n) << self.label_bits | self.y[rows]

    def score_prefixes(self, rows: IntArray, lengths: IntArray) -> IntArray:
        return self.make_prefix_scorer(rows)(lengths)

    def make_prefix_scorer(self, rows: IntArray) -> Callable[[IntArray], IntArray]:
        nearest_keys = np.full((self.k, len(self.y_val)), EMPTY_KEY, np.int32)
        votes = np.zeros((self.n_classes, len(self.y_val)), np.int32)
        state = (self.keys, self.label_bits, self.y_val, nearest_keys, votes)
        rows = np.array(rows, np.int64)
        size = 0

        def score_next_prefixes(lengths: IntArray) -> IntArray:
            nonlocal size
            counts = _score_by_insertion(
                *state, rows, size, np.array(lengths, np.int64)
            )
            if len(lengths):
                size = int(lengths[-1])
            return counts

        return score_next_prefixes

    def score_subsets(self, masks: BoolArray) -> IntArray:
        correct_counts = np.zeros((len(masks), self.n_classes), np.int64)
        sizes = masks.sum(axis=1)
        is_small = sizes**2 < INSERTION_SPEED_FACTOR * len(self.y)
        for m in np.flatnonzero(is_small):
            rows = np.flatnonzero(masks[m])
            correct_counts[m] = self.score_prefixes(rows, sizes[m : m + 1])[0]
        correct_counts[~is_small] = _score_by_scan(
            self.rankings, self.y, self.y_val, self.n_classes, self.k, masks[~is_small]
        )
        return correct_counts


class ScaledKNNLearner(SubsetLearner):
    """k-NN behind a scaler, which is refitted and so changes every distance."""

    def __init__(self, problem: ClassificationProblem, k: int) -> None:
        self.problem = problem
        self.k = k

    def fit_predict(
        self, rows: IntArray, y: IntArray, warm_start: WarmStart
    ) -> IntArray:
        X, X_val = standardise_features(self.problem.X_train[rows], self.problem.X_val)
        distances = compute_squared_distances(X_val, X)
        return _predict_from_distances(distances, y, min(self.k, len(rows)))


@compile_with_cache(nogil=True)
def _score_by_insertion(
    keys: IntArray,
    label_bits: int,
    y_val: IntArray,
    nearest_keys: IntArray,
    votes: IntArray,
    rows: IntArray,
    size: int,
    lengths: IntArray,
) -> IntArray:
    """Insert ``rows[size:]`` one at a time, and score each prefix in ``lengths``.

    ``nearest_keys`` and ``votes`` are updated in place. The inner loops run over the
    validation points, without branches and in 32 bits, so that they vectorise.
    """
    n_classes, n_val = votes.shape
    label_mask = (1 << label_bits) - 1
    correct_counts = np.zeros((len(lengths), n_classes), np.int64)
    evicted_keys = np.empty(n_val, np.int32)
    best_votes = np.empty(n_val, np.int32)
    class_bounds = np.searchsorted(y_val, np.arange(n_classes + 1))  # y_val is sorted
    for step, length in enumerate(lengths):
        for row in rows[size:length]:
            # 1. Insert the row among the k nearest, and evict the farthest of k + 1.
            for v in range(n_val):
                evicted_keys[v] = keys[row, v]
            for slot in range(len(nearest_keys)):
                for v in range(n_val):
                    current = nearest_keys[slot, v]
                    candidate = evicted_keys[v]
                    nearest_keys[slot, v] = min(current, candidate)
                    evicted_keys[v] = max(current, candidate)
            # 2. Add the vote of the row, and subtract that of the evicted point.
            for c in range(n_classes):
                is_added = keys[row, 0] & label_mask == c
                for v in range(n_val):
                    is_evicted = np.int32(evicted_keys[v] & label_mask) == np.int32(c)
                    votes[c, v] += is_added - is_evicted
        size = length
        if not size:
            continue
        # 3. Pack each vote count with its reversed class: the maximum then has the
        # most votes and, in a tie, the lowest class.
        best_votes[:] = 0
        for c in range(n_classes):
            for v in range(n_val):
                packed = np.int32(votes[c, v] << label_bits | label_mask - c)
                best_votes[v] = max(best_votes[v], packed)
        # 4. Count the correct predictions in each class.
        for c in range(n_classes):
            class_votes = best_votes[class_bounds[c] : class_bounds[c + 1]]
            correct_count = 0
            for v in range(len(class_votes)):
                correct_count += class_votes[v] & label_mask == label_mask - c
            correct_counts[step, c] = correct_count
    return correct_counts


@compile_with_cache(nogil=True)
def _score_by_scan(
    rankings: IntArray,
    y: IntArray,
    y_val: IntArray,
    n_classes: int,
    k: int,
    masks: BoolArray,
) -> IntArray:
    """Score each subset by scanning each validation point's ranking for k members."""
    correct_counts = np.zeros((len(masks), n_classes), np.int64)
    votes = np.empty(n_classes, np.int64)
    for m, is_member in enumerate(masks):
        for v, label in enumerate(y_val):
            votes[:] = 0
            vote_count = 0
            for row in rankings[v]:
                votes[y[row]] += is_member[row]
                vote_count += is_member[row]
                if vote_count == k:
                    break
            correct_counts[m, label] += votes.argmax() == label
    return correct_counts


@compile_with_cache(nogil=True)
def _predict_from_distances(distances: FloatArray, y: IntArray, k: int) -> IntArray:
    """Return the majority label of the k nearest columns, for each row."""
    predictions = np.empty(len(distances), np.int64)
    nearest_distances = np.empty(k)
    nearest_labels = np.zeros(k, np.int64)
    votes = np.empty(y.max() + 1, np.int64)
    for v in range(len(distances)):
        nearest_distances[:] = np.inf
        for i, distance in enumerate(distances[v]):
            if distance < nearest_distances[k - 1]:  # one step of an insertion sort
                slot = k - 1
                while slot and distance < nearest_distances[slot - 1]:
                    nearest_distances[slot] = nearest_distances[slot - 1]
                    nearest_labels[slot] = nearest_labels[slot - 1]
                    slot -= 1
                nearest_distances[slot] = distance
                nearest_labels[slot] = y[i]
        votes[:] = 0
        for label in nearest_labels:
            votes[label] += 1
        predictions[v] = votes.argmax()
    return predictions
