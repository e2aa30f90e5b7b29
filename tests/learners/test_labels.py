"""Inconsistent spellings and ID columns are refused wherever labels are accepted."""

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import minilib as ml

X = np.random.default_rng(0).normal(size=(24, 2))
MODEL = GaussianNB()
ONE_SET_FUNCTIONS = {
    "data_oob": lambda X, y: ml.data_oob(MODEL, X, y, 5),
    "cv_loss": lambda X, y: ml.baselines.cv_loss(MODEL, X, y),
    "value_data": lambda X, y: ml.value_data(MODEL, X, y),
    "DataGame": lambda X, y: ml.DataGame(MODEL, X, y, X[:2], y[:2]),
}
TWO_SET_FUNCTIONS = {
    "DataGame": lambda *data: ml.DataGame(MODEL, *data),
    "one_model": lambda *data: ml.baselines.one_model(MODEL, *data),
    "value_data": lambda *data: ml.value_data(MODEL, *data),
    "knn_shapley": ml.knn_shapley,
}
SPELLINGS = [
    ("Yes", "yes "),
    ("not sure", "not\N{NO-BREAK SPACE}sure"),
    ("caf\xe9", "cafe\N{COMBINING ACUTE ACCENT}"),
    ("yes", "\N{ZERO WIDTH NO-BREAK SPACE}yes"),
    ("1", "1.0"),
]


def assert_names_spellings(error, *labels):
    assert all(ascii(label) in str(error.value) for label in labels)


@pytest.mark.parametrize("name", TWO_SET_FUNCTIONS)
@pytest.mark.parametrize(("first", "second"), SPELLINGS)
def test_spellings_that_differ_across_sets_are_refused(name, first, second):
    with pytest.raises(ValueError, match=r"y_val has.*two spellings") as error:
        TWO_SET_FUNCTIONS[name](X, [first, "No"] * 12, X, [second, "No"] * 12)
    assert_names_spellings(error, first, second)


@pytest.mark.parametrize(
    "function", [*ONE_SET_FUNCTIONS.values(), lambda X, y: ml.tasks.flip_labels(y)]
)
@pytest.mark.parametrize(
    "y", [pl.Series(["Yes", "No", "yes "] * 8), np.array([1, 0, "1"] * 8, object)]
)
def test_spellings_that_differ_within_a_set_are_refused(function, y):
    with pytest.raises((ValueError, TypeError), match=r"spellings|mixes") as error:
        function(X, y)
    assert_names_spellings(error, y[2])


@pytest.mark.parametrize(("first", "second"), [*SPELLINGS, (1, "1")])
def test_spellings_that_differ_in_groups_are_refused(first, second):
    y = np.arange(24) % 2
    with pytest.raises(ValueError, match="groups has") as error:
        ml.DataGame(MODEL, X, y, X, y, groups=[first, second, "other"] * 8)
    assert_names_spellings(error, first, second)


def test_similar_but_distinct_labels_are_accepted():
    y = ["1.1", "1.10", "01", "1", "resume", "r\xe9sum\xe9"] * 4
    assert len(ml.DataGame(MODEL, X, y, X, y).classes) == 6


@pytest.mark.parametrize("name", ONE_SET_FUNCTIONS)
@pytest.mark.parametrize("y", [np.arange(100), np.arange(50_000) // 2])
def test_id_column_is_refused(name, y):
    with pytest.raises(ValueError, match="ID column"):
        ONE_SET_FUNCTIONS[name](np.zeros((len(y), 1)), y)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_one_training_row_per_class_is_accepted():
    y = np.arange(24)
    model = ml.models.paper_knn().set_params(n_neighbors=1)
    assert ml.DataGame(model, X, y, X + 1e-6, y, fast=False).ends()[1] == 1


@pytest.mark.parametrize(
    "labels", [["A", "a"], ["AA", "Aa", "aa"], ["C", "C++"], list("ABCDEFGHIJKa")]
)
def test_labels_that_really_differ_equal_their_integer_codes(labels):
    y = np.resize(labels, len(X))
    _, codes = np.unique(y, return_inverse=True)
    game = ml.DataGame(MODEL, X, y, X + 0.1, y)
    assert game.ends() == ml.DataGame(MODEL, X, codes, X + 0.1, codes).ends()


@pytest.mark.parametrize("labels", ["YyNn", "ABCDFa", ["A", "a", "a "]])
def test_inconsistent_letters_are_refused(labels):
    y = np.resize(list(labels), len(X))
    with pytest.raises(ValueError, match="two spellings"):
        ml.DataGame(MODEL, X, y, X, y)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_thousand_classes_with_two_rows_each_are_accepted():
    y = np.arange(2000) // 2
    rows = y[:, None] + np.tile([[0], [0.1]], (1000, 1))
    model = ml.models.paper_knn().set_params(n_neighbors=1)
    assert ml.DataGame(model, rows, y, rows + 0.01, y, fast=False).ends()[1] == 1


@pytest.mark.parametrize("name", TWO_SET_FUNCTIONS)
def test_class_with_another_name_in_the_validation_set_is_refused(name):
    y_train = np.tile(["yes", "no"], 12)
    y_val = np.tile(["Y", "no"], 12)
    with pytest.raises(ValueError, match="'yes', which y_val lacks, and y_val has 'Y'"):
        TWO_SET_FUNCTIONS[name](X, y_train, X, y_val)


def test_rare_classes_may_be_absent_from_either_set():
    y = ["a", "b"] * 11
    game = ml.DataGame(MODEL, X, [*y, "c", "c"], X, [*y, "d", "d"])
    assert game.classes.tolist() == ["a", "b", "c", "d"]
