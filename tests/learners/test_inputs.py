"""Input formats give the same worths as arrays, and invalid inputs raise early."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.svm import SVC

import minilib as ml
from minilib import models

rng = np.random.default_rng(0)
Y = np.array([0, 1, 1, 0, 1, 1])
Y_VAL = rng.integers(2, size=25)
X = rng.normal(size=(6, 3)) + Y[:, None]
X_VAL = rng.normal(size=(25, 3)) + Y_VAL[:, None]
FRAME = pd.DataFrame(X, index=list("uvwxyz"), columns=list("abc"))
DEFAULT_DATA = {"X_train": X, "y_train": Y, "X_val": X_VAL, "y_val": Y_VAL}
ORDERS = [[3, 0, 1, 5, 2, 4]]
parametrize_fast = pytest.mark.parametrize("fast", [True, False])


def build_game(model=None, **overrides):
    return ml.DataGame(
        models.logistic() if model is None else model, **DEFAULT_DATA | overrides
    )


def assert_same_worths(actual_game, expected_game):
    assert np.allclose(actual_game.prefixes(ORDERS), expected_game.prefixes(ORDERS))
    assert actual_game.failures == 0


@parametrize_fast
@pytest.mark.parametrize("labels", [("yes", "no"), (False, True), (0.0, 1.0), (3, 7)])
def test_label_type_does_not_change_worths(labels, fast):
    y = np.array(labels)[Y]
    y_val = np.array(labels)[Y_VAL]
    game = build_game(y_train=y, y_val=y_val, fast=fast)
    assert_same_worths(game, build_game())
    assert game.fast == fast
    assert (game.classes[game.player_classes] == y).all()


@pytest.mark.parametrize(
    "make_container",
    [
        list,
        pd.DataFrame,
        pd.Categorical,
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: y.astype(object),
        lambda y: y[:, None],
    ],
)
def test_label_container_does_not_change_worths(make_container):
    assert_same_worths(
        build_game(y_train=make_container(Y), y_val=make_container(Y_VAL)), build_game()
    )


@parametrize_fast
@pytest.mark.parametrize("index", [list("uvwxyz"), [5, 2, 0, 9, 1, 3]])
def test_values_keep_row_index_and_columns_align_by_name(index, fast):
    X_train = pd.DataFrame(X, index=index, columns=list("abc"))
    X_val = pd.DataFrame(X_VAL, columns=list("abc"))[list("cab")]
    game = build_game(
        X_train=X_train, y_train=pd.Series(Y, index), X_val=X_val, fast=fast
    )
    assert_same_worths(game, build_game())
    assert game.fast == fast
    assert list(ml.leave_one_out(game).to_series().index) == index
    assert_same_worths(build_game(X_train=X_train, fast=fast), build_game())


def test_missing_values_and_categories_are_passed_to_model():
    def build_frame(features):
        colour = pd.Categorical(np.where(features[:, 1] > 0.5, "red", "blue"))
        return pd.DataFrame(
            {"size": np.where(features[:, 2] > 1, np.nan, features[:, 0]), "c": colour}
        )

    encoder = make_column_transformer(
        (SimpleImputer(strategy="constant", fill_value=0), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["c"]),
    )
    model = make_pipeline(encoder, LogisticRegression())
    game = build_game(model, X_train=build_frame(X), X_val=build_frame(X_VAL))
    expected = model.fit(build_frame(X)[:4], Y[:4]).score(build_frame(X_VAL), Y_VAL)
    assert build_frame(X)["size"].isna().any()
    assert game.worth_of(range(4)) == expected


@pytest.mark.parametrize("make_container", [list, pd.Series])
def test_documents_are_passed_to_model(make_container):
    documents = np.array(["dull film", "fine film"])
    X_train = make_container(documents[Y].tolist())
    X_val = make_container(documents[Y_VAL].tolist())
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert build_game(model, X_train=X_train, X_val=X_val).worth_of([0, 1]) == 1


@pytest.mark.parametrize("sparse_type", [sparse.coo_matrix, sparse.csc_array])
def test_sparse_matrices_are_passed_to_model(sparse_type):
    game = build_game(
        LogisticRegression(), X_train=sparse_type(X), X_val=sparse_type(X_VAL)
    )
    assert_same_worths(game, build_game(LogisticRegression()))


@pytest.mark.parametrize(
    "overrides",
    [
        {"y_train": [0, 1, 1, 1, 1, 1]},
        {"y_train": [0, 1, 2, 0, 1, 1]},
        {"y_val": np.r_[-1, Y_VAL[1:]]},
        {"y_val": np.ones(25, int)},
    ],
)
def test_rare_and_absent_classes_give_finite_values(overrides):
    values = ml.exact_shapley(build_game(**overrides)).values
    assert np.isfinite(values).all()
    assert values.any()
    assert_same_worths(build_game(**overrides), build_game(**overrides, fast=False))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model": LogisticRegression(C=-1)}, "model cannot be fitted.*'C'"),
        ({"X_train": X * np.nan}, "model cannot be fitted.*NaN"),
        ({"X_val": X_VAL * np.nan}, "X_val.*NaN"),
        ({"model": LogisticRegression}, "model must be"),
        ({"model": KMeans(2)}, "classifier or regressor"),
        ({"model": SVC(kernel="precomputed")}, "precomputed"),
        ({"y_val": Y_VAL.astype(str)}, "share no label"),
        ({"y_train": [0, 1, "1", 0, 1, 1]}, "y_train mixes"),
        ({"y_train": ["a", "b", np.nan, "a", "b", "a"]}, "y_train.*position 2"),
        ({"y_train": np.ones(6)}, "y_train must hold at least two classes"),
        ({"y_train": Y[:5]}, "y_train must have one entry"),
        ({"model": Ridge(), "y_train": Y.astype(str)}, "y_train must hold finite"),
        ({"X_val": None, "y_val": None}, "X_val must be a table.*None"),
        ({"X_val": X_VAL[:, :2]}, "same columns"),
        ({"X_val": X_VAL[:0], "y_val": []}, "X_val has no rows"),
        ({"X_train": FRAME, "X_val": FRAME[["a", "b"]]}, "X_val lacks.*c"),
        ({"X_train": FRAME, "y_train": FRAME["a"][::-1] > 0}, "another order"),
        ({"groups": [1, 2]}, "groups must have one entry"),
        ({"groups": [1, 2, None, 1, 2, 3]}, "groups has a missing"),
        ({"scoring": "acuracy"}, "scoring"),
        ({"scoring": ["accuracy", "f1"]}, "scoring must be one"),
        ({"empty": np.nan}, "empty must"),
        ({"n_jobs": 0}, "n_jobs must"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_invalid_argument_raises_in_constructor(overrides, message):
    with pytest.raises((ValueError, TypeError), match=f"(?s){message}"):
        build_game(**overrides)


@pytest.mark.parametrize("build_table", [pl.DataFrame, pa.table])
def test_model_that_requires_arrays_gets_them_in_training_order(build_table):
    centre_rows = FunctionTransformer(lambda X: X - X[:, :2].mean(axis=1)[:, None])
    model = make_pipeline(centre_rows, LogisticRegression())
    game = build_game(
        model,
        X_train=build_table(dict(zip("abc", X.T))),
        X_val=build_table(dict(zip("cba", X_VAL.T[::-1]))),
    )
    assert_same_worths(game, build_game(model))
