"""KNN-Shapley: exact Shapley values of a nearest-neighbour game, by sorting.

The worth is not the accuracy of a k-NN classifier. Each of a coalition's k members
nearest to a validation point contributes 1/k if it has that point's label, whatever the
majority label is. Ties in distance are averaged over, so row order has no effect.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ._utils.batching import iter_slices
from ._utils.progress import track_progress
from ._utils.typing import BoolArray, CoalitionMatrix, FloatArray, IntArray, Table
from ._utils.validation import validate_integer
from .games.base import Game
from .learners.inputs import TrainValData, get_row_names, validate_data
from .values import Values

MAX_DISTANCES_PER_BATCH = 2**18  # bounds the memory use
TIE_TOLERANCE = 1e-11  # a smaller relative difference of squared distances is rounding
# A squared distance below this fraction of the squared norms has lost too many digits
# to cancellation to be compared at TIE_TOLERANCE.
MIN_RELATIVE_DISTANCE = 1e-3


def compute_ranked_values(matches: FloatArray, k: int) -> FloatArray:
    """Return phi_i = sum over j >= i of (a_j - a_{j+1}) / max(j, k), with a = matches.

    The last axis lists the players nearest first, and a_{n+1} = 0.
    """
    ranks = np.arange(1, matches.shape[-1] + 1)
    terms = -np.diff(matches, append=0) / np.maximum(ranks, k)
    return np.cumsum(terms[..., ::-1], axis=-1)[..., ::-1]


def by_rank(matches: FloatArray, k: int) -> FloatArray:
    """Compute KNN-Shapley values for players that are sorted by distance.

    Parameters
    ----------
    matches : ndarray of shape (n,) or (n_val, n)
        1 where a player has the validation point's label and 0 elsewhere, nearest
        player first. Each row is one validation point.
    k : int
        The number of neighbours.

    Returns
    -------
    ndarray of the same shape as ``matches``
        The Shapley values, nearest player first.

    Notes
    -----
    Derived in :ref:`sec-knn-shapley`.

    Examples
    --------
    >>> by_rank(np.array([1.0, 0.0, 1.0]), k=1) * 6
    array([ 5., -1.,  2.])
    """
    return compute_ranked_values(matches, k)


def knn_shapley(
    X_train: Table, y_train: ArrayLike, X_val: Table, y_val: ArrayLike, k: int = 5
) -> Values:
    """Compute the exact Shapley values of `knn_game`, without evaluating a coalition.

    Parameters
    ----------
    X_train : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        Finite numbers. Distances are Euclidean, so scale the features first.
    y_train : array-like of shape (n_rows,)
        The training labels.
    X_val : array-like, DataFrame or sparse matrix of shape (n_val, n_features)
        The validation features. The columns of a DataFrame are aligned by name.
    y_val : array-like of shape (n_val,)
        The validation labels.
    k : int, default=5
        The number of neighbours.

    Returns
    -------
    Values
        One value for each training row, named by the index of ``X_train``.

    Notes
    -----
    Derived in :ref:`sec-knn-shapley`.

    References
    ----------
    Jia et al. (2019). Efficient task-specific data valuation for nearest neighbor
    algorithms.

    Examples
    --------
    >>> knn_shapley([[0], [1], [2]], ["a", "b", "a"], [[0]], ["a"], k=1).values * 6
    array([ 5., -1.,  2.])
    """
    k = validate_integer(k, "k")
    data = _validate_numeric_data(X_train, y_train, X_val, y_val)
    n = len(data.y_train)
    n_val = len(data.y_val)
    value_sums = np.zeros(n)
    with track_progress(n_val, "validation points") as advance:
        # 1. Sort the players by distance to each validation point.
        for rankings, is_match, is_group_start in _iter_rankings(data):
            # 2. Compute the values in that order.
            matches = is_match.astype(float)
            if is_group_start.all():
                values = compute_ranked_values(matches, k)
            else:
                values = _compute_tied_values(matches, is_group_start, k)
            # 3. Add them up by player.
            value_sums += np.bincount(rankings.ravel(), values.ravel(), minlength=n)
            advance(len(rankings))
    return Values(value_sums / n_val, names=get_row_names(X_train))


def knn_game(
    X_train: Table, y_train: ArrayLike, X_val: Table, y_val: ArrayLike, k: int = 5
) -> Game:
    """Build the game whose Shapley values `knn_shapley` computes.

    Parameters
    ----------
    X_train, y_train, X_val, y_val : array-like
        The training and validation sets, as for `knn_shapley`.
    k : int, default=5
        The number of neighbours.

    Returns
    -------
    Game
        A coalition's worth for one validation point is the number of its ``k`` nearest
        members that have the point's label, divided by ``k``. The game averages this
        over the validation points.

    Notes
    -----
    Derived in :ref:`sec-knn-shapley`.

    Examples
    --------
    >>> knn_game([[0], [1], [2]], ["a", "b", "a"], [[0]], ["a"], k=2).worth_of({0, 1})
    0.5
    """
    k = validate_integer(k, "k")
    data = _validate_numeric_data(X_train, y_train, X_val, y_val)

    def compute_worths(S: CoalitionMatrix) -> FloatArray:
        match_counts = np.zeros(len(S))
        for batch in _iter_rankings(data):
            for ranking, is_match, is_group_start in zip(*batch):
                match_counts += _count_matching_neighbours(
                    S[:, ranking], is_match, is_group_start, k
                )
        return match_counts / (k * len(data.y_val))

    return Game(compute_worths, len(data.y_train), get_row_names(X_train))


def _count_matching_neighbours(
    is_member: CoalitionMatrix, is_match: BoolArray, is_group_start: BoolArray, k: int
) -> FloatArray:
    """Count the matches among each coalition's k nearest members, averaging ties."""
    group_starts = np.flatnonzero(is_group_start)
    # Each count has a row for each coalition and a column for each tie group.
    member_counts = np.add.reduceat(is_member, group_starts, axis=1)
    match_counts = np.add.reduceat(is_member & is_match, group_starts, axis=1)
    neighbour_counts = np.diff(member_counts.cumsum(axis=1).clip(max=k), prepend=0)
    return np.sum(neighbour_counts * match_counts / member_counts.clip(min=1), axis=1)


def _iter_rankings(
    data: TrainValData,
) -> Iterator[tuple[IntArray, BoolArray, BoolArray]]:
    """Yield three arrays for each batch of validation points, with a row per point.

    They hold the players, nearest first; whether each has the point's label; and
    whether each starts a *tie group*, a run of players at the same distance.
    """
    batch_size = max(1, MAX_DISTANCES_PER_BATCH // len(data.y_train))
    for batch in iter_slices(len(data.y_val), batch_size):
        distances = _compute_squared_distances(data.X_val[batch], data.X_train)
        rankings = distances.argsort(axis=1)
        distances = np.take_along_axis(distances, rankings, axis=1)
        is_match = data.train_codes[rankings] == data.val_codes[batch, None]
        is_group_start = np.diff(distances, prepend=-1) > TIE_TOLERANCE * distances
        yield rankings, is_match, is_group_start


def _compute_squared_distances(X_val: Table, X_train: Table) -> FloatArray:
    if sparse.issparse(X_train):
        return _compute_sparse_squared_distances(X_val, X_train)
    # cdist subtracts before it squares, so a large offset causes no cancellation.
    return cdist(X_val, X_train, "sqeuclidean")


def _compute_sparse_squared_distances(X_val: Table, X_train: Table) -> FloatArray:
    """Return |a|² + |b|² - 2a·b or, for the pairs where that cancels, |a - b|²."""
    norms = row_norms(X_val, squared=True)[:, None] + row_norms(X_train, squared=True)
    distances = norms - 2 * safe_sparse_dot(X_val, X_train.T, dense_output=True)
    pairs = np.argwhere(distances < MIN_RELATIVE_DISTANCE * norms)
    max_row_size = max(np.diff(X_val.indptr).max(), np.diff(X_train.indptr).max(), 1)
    for batch in iter_slices(len(pairs), MAX_DISTANCES_PER_BATCH // max_row_size + 1):
        val_rows, train_rows = pairs[batch].T
        differences = X_val[val_rows] - X_train[train_rows]
        distances[val_rows, train_rows] = row_norms(differences, squared=True)
    return distances


def _compute_tied_values(
    matches: FloatArray, is_group_start: BoolArray, k: int
) -> FloatArray:
    """Average `compute_ranked_values` over all permutations within the tie groups."""
    group_indices = is_group_start.cumsum().reshape(matches.shape) - 1
    group_starts = np.flatnonzero(is_group_start)
    group_sizes = np.diff(group_starts, append=matches.size)

    def compute_group_means(entries: FloatArray) -> FloatArray:
        return np.add.reduceat(entries, group_starts) / group_sizes

    # The values are linear in the matches, so split each match into two parts.
    # 1. The mean of its group, for which the order within the group is irrelevant.
    mean_matches = compute_group_means(matches.ravel())[group_indices]
    values = compute_ranked_values(mean_matches, k)

    # 2. Its deviation from that mean, which transfers value only within the group.
    ranks = np.arange(1, matches.shape[1] + 1)
    weights = np.tile(1 / np.maximum(ranks, k), len(matches))
    mean_weights = compute_group_means(weights)
    excess_weights = mean_weights - weights[group_starts + group_sizes - 1]
    slopes = mean_weights + excess_weights / (group_sizes - 1).clip(min=1)
    return values + (matches - mean_matches) * slopes[group_indices]


def _validate_numeric_data(
    X_train: Table, y_train: ArrayLike, X_val: Table, y_val: ArrayLike
) -> TrainValData:
    """Return the data with float features, both dense or both sparse."""
    data = validate_data(
        X_train, y_train, X_val, y_val, has_classes=True, require_val=True
    )
    X_train = _validate_finite_features(data.X_train, "X_train")
    X_val = _validate_finite_features(data.X_val, "X_val")
    if sparse.issparse(X_train) or sparse.issparse(X_val):
        X_train = sparse.csr_array(X_train)
        X_val = sparse.csr_array(X_val)
        X_train.sum_duplicates()  # row_norms would square each duplicate entry
        X_val.sum_duplicates()
    return replace(data, X_train=X_train, X_val=X_val)


def _validate_finite_features(X: Table, name: str) -> Table:
    try:
        return check_array(X, accept_sparse="csr", dtype=float, order="C")
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise ValueError(
            f"{name} must be a table of finite numbers to compute distances; encode "
            f"text and impute missing values first ({cause})"
        ) from error
