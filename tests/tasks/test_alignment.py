"""Labelled arguments in another order, and tables of other libraries."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minilib as ml
from minilib import tasks

LABELS = list("uvwxyz")
VALUES = pd.Series([3.0, -1, 4, -2, 5, 0], LABELS)
FLIPPED = VALUES < 0
RUNS = np.random.default_rng(0).random((5, 3))


@given(st.permutations(LABELS))
def test_results_do_not_depend_on_the_order_of_labelled_values(labels):
    reordered = VALUES[labels]
    game = ml.Game(lambda S: S @ np.arange(6), 6, names=LABELS)
    for compute in (
        lambda values: tasks.precision_recall(values, FLIPPED),
        lambda values: tasks.in_class_shares(VALUES, values, [0, 3]),
        lambda values: tasks.rank_stability([VALUES, values], [0.2, 0.5]),
        lambda values: tasks.removal_scores(game, values, steps=range(6)),
    ):
        expected = compute(VALUES.to_numpy())
        assert compute(reordered).equals(expected)
        assert compute(ml.Values(reordered, names=labels)).equals(expected)


@pytest.mark.parametrize(
    ("values", "flipped"),
    [
        (VALUES.sort_values(), FLIPPED.to_numpy()),
        (ml.Values(VALUES).to_series().sort_values(), FLIPPED.to_numpy()),
        (VALUES.reset_index(drop=True)[::-1], FLIPPED.reset_index(drop=True)),
        (VALUES.rename({"u": "a"}), FLIPPED),
    ],
)
def test_values_that_cannot_be_aligned_raise(values, flipped):
    with pytest.raises(ValueError, match="values has the labels .* another order"):
        tasks.detection_auc(values, flipped)


def test_unlabelled_argument_is_matched_by_position():
    shuffled_index = [4, 2, 0, 5, 1, 3]
    expected = tasks.detection_auc(VALUES, FLIPPED)
    for values, flipped in (
        (VALUES.set_axis(shuffled_index), FLIPPED.to_numpy()),
        (VALUES.to_numpy(), FLIPPED.set_axis(shuffled_index)),
        (ml.Values(VALUES), FLIPPED),
    ):
        assert tasks.detection_auc(values, flipped) == expected


def test_default_labels_against_a_shuffle_of_them_are_refused():
    shuffled = FLIPPED.reset_index(drop=True).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="another order"):
        tasks.detection_auc(ml.Values(VALUES), shuffled)


@pytest.mark.parametrize("build_table", [pl.DataFrame, pa.table])
def test_other_table_libraries_give_the_pandas_result(build_table):
    columns = dict(zip("abc", RUNS.T)) | {
        "y": list("pqpqr"),
        "flipped": RUNS[:, 0] > 0.5,
    }
    table = build_table(columns)
    frame = pd.DataFrame(columns)
    for compute in (tasks.t_interval, tasks.bootstrap_interval, tasks.value_decay):
        assert compute(table.select(list("abc"))).equals(compute(frame[list("abc")]))
    assert tasks.t_interval(table["a"]).equals(tasks.t_interval(frame.a))
    assert tasks.wad(table["a"]) == tasks.wad(frame.a)
    actual = tasks.precision_recall(table["b"], table["flipped"])
    assert actual.equals(tasks.precision_recall(frame.b, frame.flipped))
    noisy, _ = tasks.flip_labels(table["y"], 0.6)
    assert noisy.tolist() == tasks.flip_labels(frame.y, 0.6)[0].tolist()
