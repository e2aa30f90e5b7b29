import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import minilib as ml


def test_flipped_labels_are_uniform_over_the_other_classes():
    y = np.repeat([3, 7, 9], 2000)
    noisy, flipped = ml.tasks.flip_labels(y, 0.5)
    assert flipped.sum() == 3000
    assert np.array_equal(noisy != y, flipped)
    transition_counts = pd.crosstab(y[flipped], noisy[flipped]).to_numpy()
    assert np.abs(transition_counts[~np.eye(3, dtype=bool)] - 500).max() < 80


def test_series_metadata_is_preserved_and_input_is_not_modified():
    y = pd.Series(list("aabb"), index=list("wxyz"), name="kind", dtype="category")
    noisy, _ = ml.tasks.flip_labels(y, 1)
    assert noisy.to_dict() == dict(zip("wxyz", "bbaa"))
    assert noisy.name == "kind"
    assert noisy.dtype == y.dtype
    assert y.tolist() == list("aabb")


@pytest.mark.parametrize("build_column", [list, pd.Series, pl.Series, pa.array])
def test_two_spellings_of_one_label_raise(build_column):
    with pytest.raises(ValueError, match="y has 'Yes' and 'yes '"):
        ml.tasks.flip_labels(build_column(["Yes", "No", "yes ", "No"]))


def test_auc_matches_manual_calculation():
    # Precisions 1, 1/2 at recall 1/2, and 2/3, 2/4 at recall 1.
    auc = ml.tasks.detection_auc([1, 2, 3, 4], [True, False, True, False])
    assert auc == pytest.approx((3 / 4 + 7 / 12) / 2 * 0.5)


def test_ties_are_not_broken_by_row_order():
    flipped = np.arange(2000) < 400
    auc = ml.tasks.detection_auc(np.zeros(2000), flipped)
    assert auc == pytest.approx(0.2, abs=0.04)


def test_invalid_arguments_raise_with_the_parameter_name():
    with pytest.raises(ValueError, match="boolean mask"):
        ml.tasks.detection_auc([1, 2], [0, 1])
    with pytest.raises(ValueError, match="flipped .* not all False"):
        ml.tasks.detection_auc([1, 2], [False, False])
    with pytest.raises(ValueError, match="y must .* 1 missing"):
        ml.tasks.flip_labels([0, 1, np.nan])
    with pytest.raises(ValueError, match="two or more classes"):
        ml.tasks.flip_labels([1, 1])
    with pytest.raises(ValueError, match="fraction"):
        ml.tasks.flip_labels([0, 1], 20)
