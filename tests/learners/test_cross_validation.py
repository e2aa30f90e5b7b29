"""Stratified folds, and pooling of the training and validation sets."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from minilib.learners.cross_validation import (
    pool_validation_rows,
    split_stratified_folds,
)
from minilib.learners.inputs import validate_model_and_data


def test_folds_partition_rows_and_balance_classes():
    y = np.arange(18) % 3
    data = validate_model_and_data(LogisticRegression(), np.zeros((18, 1)), y)
    folds = split_stratified_folds(data, 3, np.random.default_rng(0))
    assert sorted(np.concatenate(folds)) == list(range(18))
    assert all(np.bincount(y[fold]).tolist() == [2, 2, 2] for fold in folds)


def test_pooling_keeps_categorical_dtype_when_categories_differ():
    X = pd.DataFrame({"letter": pd.Categorical(["a", "b"])})
    X_val = pd.DataFrame({"letter": pd.Categorical(["b", "c"])})
    data = validate_model_and_data(LogisticRegression(), X, [0, 1], X_val, [1, 0])
    column = pool_validation_rows(data).X_train["letter"]
    assert column.dtype == "category"
    assert column.tolist() == list("abbc")
