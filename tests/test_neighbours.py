"""KNN-Shapley against enumeration of its game, and that game against its definition."""

import tracemalloc
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import oracles
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import minilib as ml
from minilib import neighbours
from minilib.neighbours import knn_game


def make_points(n=9, n_val=7, class_count=2, seed=0, resolution=None):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + n_val, 2))
    X = X if resolution is None else np.round(X * resolution) / resolution
    y = rng.permutation(n) % class_count
    y_val = rng.permutation(n_val) % class_count
    return X[:n], y, X[n:], y_val


def build_reference_game(X, y, X_val, y_val, k):
    """Build the game from its definition, breaking ties by row index."""

    def compute_worth(S):
        match_count = 0
        for point, label in zip(X_val, y_val):
            nearest = sorted(S, key=lambda i: (np.sum((X[i] - point) ** 2), i))[:k]
            match_count += sum(y[i] == label for i in nearest)
        return match_count / (k * len(y_val))

    return ml.Game.from_sets(compute_worth, len(y))


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("k", [1, 3, 8, 20])
def test_values_equal_enumeration_for_k_below_and_above_n(class_count, k):
    data = make_points(8, class_count=class_count)
    game = build_reference_game(*data, k)
    coalitions = ml.exact.all_coalitions(8)
    assert_allclose(knn_game(*data, k)(coalitions), game(coalitions), atol=1e-14)
    assert_allclose(ml.knn_shapley(*data, k), ml.exact_shapley(game), atol=1e-14)


@given(
    st.integers(2, 9),
    st.integers(1, 10),
    st.sampled_from([0.5, 1, 10]),
    st.integers(0, 99),
)
def test_values_with_ties_equal_exact_shapley_of_knn_game(n, k, resolution, seed):
    data = make_points(n, class_count=3, seed=seed, resolution=resolution)
    expected = ml.exact_shapley(knn_game(*data, k))
    assert_allclose(ml.knn_shapley(*data, k), expected, atol=1e-14)


def test_ties_are_averaged_over_row_permutations():
    X = np.array([[1], [-1], [1], [2]])
    y = np.array([0, 1, 0, 1])
    X_val = np.array([[0], [3]])
    y_val = np.array([0, 1])
    expected = np.zeros(4)
    for order in map(list, permutations(range(4))):
        game = build_reference_game(X[order], y[order], X_val, y_val, k=2)
        expected[order] += oracles.compute_shapley_by_permutations(game) / 24
    assert_allclose(ml.knn_shapley(X, y, X_val, y_val, k=2), expected)


def test_batch_size_does_not_change_values(monkeypatch):
    data = make_points(40, 30, resolution=2)
    expected = ml.knn_shapley(*data)
    monkeypatch.setattr(neighbours, "MAX_DISTANCES_PER_BATCH", 170)
    assert_allclose(ml.knn_shapley(*data), expected, atol=1e-15)


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [0.0, 1.0], [7, 3]])
def test_label_type_does_not_change_values(labels):
    X, y, X_val, y_val = make_points()
    labels = np.array(labels)
    values = ml.knn_shapley(X, labels[y], X_val, labels[y_val])
    assert_allclose(values, ml.knn_shapley(X, y, X_val, y_val))


def test_frames_keep_row_index_and_columns_align_by_name():
    X, y, X_val, y_val = make_points(resolution=1)
    frame = pd.DataFrame(X, list("abcdefghi"), ["u", "v"]).assign(y=y)
    frame = frame.sample(frac=1, random_state=0)
    val_frame = pd.DataFrame(X_val, columns=["u", "v"])[["v", "u"]]
    values = ml.knn_shapley(frame[["u", "v"]], frame.y, val_frame, y_val)
    assert values.names.equals(frame.index)
    expected = ml.knn_shapley(X, y, X_val, y_val)
    assert_allclose(values.to_series().sort_index(), expected, atol=1e-15)
    assert knn_game(frame[["u", "v"]], frame.y, val_frame, y_val).names.equals(
        frame.index
    )


@pytest.mark.parametrize(
    "transform",
    [
        sparse.csr_matrix,
        sparse.coo_array,
        lambda X: X + 1.7e9,
        lambda X: X * 1e-9,
        np.int8,
    ],
)
def test_feature_format_offset_and_scale_do_not_change_values(transform):
    X, y, X_val, y_val = make_points(30, resolution=1)
    values = ml.knn_shapley(transform(X), y, transform(X_val), y_val)
    assert_allclose(values, ml.knn_shapley(X, y, X_val, y_val), atol=1e-15)


@pytest.mark.parametrize("resolution", [None, 1])
@pytest.mark.parametrize("offset_fraction", [0.3, 1])
def test_wide_sparse_input_with_an_offset_equals_dense(resolution, offset_fraction):
    X, y, X_val, y_val = make_points(30, 20, resolution=resolution)
    X[: round(30 * offset_fraction), 0] += 1.7e9
    X_val[: round(20 * offset_fraction), 0] += 1.7e9
    dense_data = (X, y, X_val, y_val)
    wide_X = sparse.csr_array(X)
    wide_X_val = sparse.csr_array(X_val)
    wide_X.resize(30, 10**6)
    wide_X_val.resize(20, 10**6)
    sparse_data = (wide_X, y, wide_X_val, y_val)
    tracemalloc.start()
    values = ml.knn_shapley(*sparse_data)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 50e6  # the dense tables would take 400 MB
    assert_allclose(values, ml.knn_shapley(*dense_data), atol=1e-15)
    S = np.random.default_rng(0).random((5, 30)) < 0.5
    assert_allclose(knn_game(*sparse_data)(S), knn_game(*dense_data)(S))


def test_duplicate_sparse_entries_are_summed():
    X, y, X_val, y_val = make_points()
    entries = np.hstack([X / 2, X / 2]).ravel()
    duplicated = sparse.csr_array((entries, [0, 1] * 18, 4 * np.arange(10)))
    values = ml.knn_shapley(duplicated, y, X_val, y_val)
    assert_allclose(values, ml.knn_shapley(X, y, X_val, y_val), atol=1e-15)


@pytest.mark.parametrize("build_table", [pl.DataFrame, pa.table])
def test_columns_of_other_table_libraries_align_by_name(build_table):
    X, y, X_val, y_val = make_points()
    table = build_table({"u": X[:, 0], "v": X[:, 1]})
    val_table = build_table({"v": X_val[:, 1], "u": X_val[:, 0]})
    values = ml.knn_shapley(table, y, val_table, y_val)
    assert_allclose(values, ml.knn_shapley(X, y, X_val, y_val), atol=1e-15)


def test_absent_and_singleton_classes_equal_enumeration():
    X, _, X_val, _ = make_points(7, 5)
    y = np.array([0, 0, 0, 1, 1, 2, 3])
    y_val = np.array([4, 2, 1, 0, 0])
    data = (X, y, X_val, y_val)
    values = ml.knn_shapley(*data, k=2)
    assert_allclose(
        values, ml.exact_shapley(build_reference_game(*data, 2)), atol=1e-15
    )
    assert values.values.any()


def test_invalid_arguments_raise():
    X, y, X_val, y_val = make_points()
    with pytest.raises(ValueError, match="k must be at least 1"):
        ml.knn_shapley(X, y, X_val, y_val, k=0)
    with pytest.raises(ValueError, match="different types"):
        ml.knn_shapley(X, y, X_val, y_val.astype(str))
    with pytest.raises(ValueError, match="X_val must be a table of finite numbers"):
        ml.knn_shapley(X, y, X_val * np.nan, y_val)
    with pytest.raises(ValueError, match="X_train must be .* encode text"):
        ml.knn_shapley(
            pd.DataFrame(X).assign(t="a"), y, pd.DataFrame(X_val).assign(t="a"), y_val
        )
