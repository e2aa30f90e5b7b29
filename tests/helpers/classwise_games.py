"""Small 1-NN data games, with an independent oracle for the class-wise utility."""

from functools import cache
from math import exp

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

import minilib as ml

BINARY_LABELS = (0, 1, 0, 0, 1, 0, 1, 0)
TERNARY_LABELS = (2, 0, 1, 1, 0, 2, 0, 1, 0)
LABEL_PAIRS = [["no", "yes"], [False, True], [0.0, 1.0], [3, 7]]


def generate_data(labels, val_labels=None):
    rng = np.random.default_rng(0)
    y = np.array(labels)
    y_val = rng.choice(val_labels or labels, 40)
    X = rng.normal(size=(len(y), 2)) + y[:, None]
    X_val = rng.normal(size=(len(y_val), 2)) + y_val[:, None]
    return X, y, X_val, y_val


def build_game(*data, **options):
    return ml.DataGame(KNeighborsClassifier(1), *data, empty=0.0, **options)


class NearestNeighbourOracle:
    """The class-wise scores of 1-NN on a frozenset of rows, without minilib."""

    def __init__(self, X, y, X_val, y_val):
        self.y = y
        self.y_val = y_val
        self.distances = np.linalg.norm(X_val[:, None] - X, axis=2)
        self.compute_accuracies = cache(self._compute_accuracies)

    def _compute_accuracies(self, S, label):
        """Return the in-class and the out-of-class accuracy."""
        if not S:
            return 0.0, 0.0
        rows = list(S)
        predictions = self.y[rows][self.distances[:, rows].argmin(axis=1)]
        is_correct = predictions == self.y_val
        in_class = self.y_val == label
        return np.mean(is_correct & in_class), np.mean(is_correct & ~in_class)

    def compute_utility(self, S, label):
        in_class, out_of_class = self.compute_accuracies(S, label)
        return in_class * exp(out_of_class)

    def compute_marginal(self, i, S):
        """Return the contribution of row ``i`` to the utility of its class."""
        label = self.y[i]
        return self.compute_utility(S | {i}, label) - self.compute_utility(S, label)
