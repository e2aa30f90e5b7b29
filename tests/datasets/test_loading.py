import numpy as np
import pytest

import minilib as ml

EXPECTED_SHAPES = {
    "adult": (48842, 14),
    "california": (20640, 8),
    "cifar10": (5000, 32),
    "communities": (1994, 99),
    "covertype": (20000, 54),
    "cpu": (8192, 21),
    "diabetes": (768, 8),
    "fmnist_binary": (6000, 32),
    "mnist_binary": (6000, 32),
    "mnist_multi": (6000, 32),
    "phoneme": (5404, 5),
    "wine_imbalanced": (4898, 11),
}


@pytest.mark.parametrize("name", ml.datasets.names())
def test_dataset_loads_with_credit_and_splits(name):
    data = ml.datasets.load(name)
    assert data.X.shape == data.frame().shape == EXPECTED_SHAPES[name]
    assert np.isfinite(data.X).all()
    assert data.credit in repr(data) and data.licence
    split = data.split(seed=1)
    rows = np.concatenate([split.train_rows, split.val_rows, split.test_rows])
    assert len(set(rows)) == len(rows)
    assert np.array_equal(split.X_val, data.X[split.val_rows])
    assert np.array_equal(split.y_test, data.y[split.test_rows])
    if data.class_names:
        for y in (split.y_train, split.y_val, split.y_test):
            expected = np.bincount(data.y) * len(y) / len(data.y)
            assert np.abs(np.bincount(y) - expected).max() < 2.5


def test_split_has_default_sizes_and_depends_on_seed():
    data = ml.datasets.load("diabetes")
    assert repr(data.split()) == "Split(128 training, 128 validation, 512 test rows)"
    assert np.array_equal(data.split(3).train_rows, data.split(3).train_rows)
    assert set(data.split(3).train_rows) != set(data.split(4).train_rows)
    with pytest.raises(ValueError, match="at most 768"):
        data.split(sizes=(500, 500, 0))


def test_categories_are_decoded():
    assert set(ml.datasets.load("adult").frame().sex) == {"Female", "Male"}


def test_unknown_name_error_lists_valid_names():
    with pytest.raises(ValueError, match="diabetes, cpu"):
        ml.datasets.load("iris")
