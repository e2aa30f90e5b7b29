"""Edge-case inputs, each tested on every method that accepts it."""

import gc
import pickle
import tracemalloc
import weakref
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeRegressor

import minilib as ml
from minilib import models
from minilib.explaining.dispatch import METHODS
from minilib.learners.sklearn_learner import RefitWarning


def parametrize_cases(parameter_name, cases):
    """Parametrise a test with the values of ``cases``, using its keys as ids."""
    return pytest.mark.parametrize(parameter_name, cases.values(), ids=cases)


# Any game

SAMPLED_METHOD_NAMES = [
    "permutation_shapley",
    "beta_shapley",
    "msr_banzhaf",
    "stratified_shapley",
    "kernel_shap",
    "leverage_shap",
    "surrogate_shapley",
    "least_core",
]
VALUE_METHODS = {
    name: partial(getattr(ml, name), budget=60, seed=0) for name in SAMPLED_METHOD_NAMES
} | {
    "exact_shapley": ml.exact_shapley,
    "leave_one_out": ml.leave_one_out,
    "nucleolus": ml.nucleolus,
}
ANALYSIS_METHODS = {
    "harsanyi_dividends": ml.harsanyi_dividends,
    "gamma": ml.gamma,
    "shapley_interactions": ml.shapley_interactions,
}
GAME = ml.games.random_game(7, seed=0)


def fail_on_evaluation(coalitions):
    pytest.fail(f"{len(coalitions)} coalitions were evaluated before validation")


@parametrize_cases("method", VALUE_METHODS)
def test_values_are_shift_invariant_and_scale_equivariant(method):
    game = ml.Game(lambda S: 1e-6 * (GAME(S)[:, None] + 5), 7, list("abcdefg"))
    result = method(game)
    assert_allclose(1e6 * result.values, method(GAME), atol=1e-4)
    assert list(result.names) == list("abcdefg")
    assert "a" in result


@pytest.mark.parametrize("method_name", VALUE_METHODS)
@pytest.mark.parametrize("weights", [[3.0], [3.0, 5.0]])
def test_additive_game_of_one_or_two_players_gives_its_weights(method_name, weights):
    has_sampling_error = method_name == "msr_banzhaf"
    result = VALUE_METHODS[method_name](ml.games.additive(weights))
    assert_allclose(result, weights, rtol=0.4 if has_sampling_error else 1e-7)


@parametrize_cases("method", VALUE_METHODS | ANALYSIS_METHODS)
@pytest.mark.parametrize(
    ("worth", "message"),
    [
        (lambda S: np.where(S.all(axis=1), np.nan, 1), r"nan for coalition \{0, 1, 2"),
        (lambda S: np.where(S.all(axis=1), np.inf, 1), r"inf for coalition \{0, 1, 2"),
        (lambda S: S, "worth returned shape"),
    ],
)
def test_invalid_worths_are_rejected(method, worth, message):
    with pytest.raises(ValueError, match=message):
        method(ml.Game(worth, 7))


@parametrize_cases("method", VALUE_METHODS | ANALYSIS_METHODS)
def test_game_is_usable_after_keyboard_interrupt(method):
    pending_interrupts = [KeyboardInterrupt]

    def compute_worths(S):
        if pending_interrupts:
            raise pending_interrupts.pop()
        return GAME(S)

    game = ml.Game(compute_worths, 7)
    with pytest.raises(KeyboardInterrupt):
        method(game)
    assert_array_equal(method(game), method(GAME))


@parametrize_cases(
    "method",
    ANALYSIS_METHODS | {"exact_shapley": ml.exact_shapley, "nucleolus": ml.nucleolus},
)
def test_enumeration_of_forty_players_is_rejected(method):
    with pytest.raises(ValueError, match=r"1,099,511,627,776.*\(game, budget\)"):
        method(ml.Game(fail_on_evaluation, 40))


@pytest.mark.parametrize("method", [ml.kernel_shap, ml.leverage_shap])
def test_regression_exceeding_memory_limit_is_rejected_and_never_chosen(method):
    with pytest.raises(ValueError, match="at most 30,000 .* stratified_shapley"):
        method(ml.Game(fail_on_evaluation, 5000), 250_000)
    assert ml.explaining.choose_method(5000, 50_000, effort=1) == "permutation"


def test_names_are_not_interpreted_as_indices():
    game = ml.games.additive({"a": 1, "b": 10}, names=["b", "a"])
    assert game.worth_of("a") == 1
    assert game(pd.DataFrame({"a": [True], "b": [False]})) == [1]
    with pytest.raises(ValueError, match="a names several players"):
        ml.games.additive([1, 10], names=["a", "a"]).worth_of("a")
    with pytest.raises(ValueError, match="members must be one or more player indices"):
        ml.games.unanimity([True, False], 2)


def test_worth_table_round_trips_through_from_sets():
    table = ml.exact.worth_table(GAME)
    rebuilt_game = ml.Game.from_sets(table, np.int64(7))
    assert ml.exact.worth_table(rebuilt_game).equals(table)
    assert rebuilt_game.worth_of(3) == table.iloc[4]
    with pytest.raises(TypeError, match="use Game.from_sets"):
        ml.Game(table, 7)


# Data valuation


def draw_features(y):
    """Draw three features in multiples of 1/4, which are exact in float32."""
    return (4 * RNG.normal(size=(len(y), 3))).round() / 4 + y[:, None]


def build_frame(array, **options):
    return pd.DataFrame(array, columns=list("abc"), **options)


def build_read_only_view(array):
    return np.broadcast_to(array, array.shape)


def build_duplicate_index(array):
    return np.arange(len(array)) // 2


RNG = np.random.default_rng(0)
Y = np.array([0, 1, 1, 0, 1, 1, 0, 0])
Y_VAL = RNG.integers(2, size=30)
X = draw_features(Y)
X_VAL = draw_features(Y_VAL)
DATA = (X, Y, X_VAL, Y_VAL)

DATA_METHODS = {
    "compiled": lambda *data: ml.leave_one_out(ml.DataGame(models.logistic(), *data)),
    "sklearn": lambda *data: ml.leave_one_out(ml.DataGame(GaussianNB(), *data)),
    "cs": lambda *data: ml.cs_shapley(ml.DataGame(models.paper_knn(), *data)),
    "knn": ml.knn_shapley,
    "oob": lambda X, y, *_: ml.data_oob(GaussianNB(), X, y, 4, seed=0),
}
DATA_GAME_METHODS = VALUE_METHODS | {
    "cs_shapley": partial(ml.cs_shapley, budget=60, seed=0)
}
DATA_CONVERTERS = {
    "lists": lambda X, y: (X.tolist(), y.tolist()),
    "narrow dtypes": lambda X, y: (
        np.asfortranarray(X, np.float32),
        y.astype(np.uint8),
    ),
    "read-only": lambda X, y: (build_read_only_view(X), build_read_only_view(y)),
    "nullable": lambda X, y: (
        build_frame(X).convert_dtypes(),
        pd.Series(y, dtype="boolean"),
    ),
    "strings": lambda X, y: (build_frame(X), pd.Series(y.astype(str), dtype="string")),
    "one column": lambda X, y: (build_frame(X), pd.DataFrame({"y": y}, dtype="Int64")),
    "duplicate index": lambda X, y: (
        build_frame(X, index=build_duplicate_index(X)),
        pd.Series(y, build_duplicate_index(y)),
    ),
}


@parametrize_cases("method", DATA_METHODS)
@parametrize_cases("convert_data", DATA_CONVERTERS)
def test_data_values_are_independent_of_container_and_dtype(method, convert_data):
    actual = method(*convert_data(X, Y), *convert_data(X_VAL, Y_VAL))
    assert_allclose(actual, method(*DATA))


@parametrize_cases("method", DATA_METHODS)
@pytest.mark.parametrize(
    ("X_train", "y_train", "message"),
    [
        (build_frame(X), pd.Series(Y)[::-1], "another order"),
        (build_frame(X)[::-1], pd.DataFrame({"y": Y}), "another order"),
        (X, X[:, 0], "must hold classes"),
        (X, pd.array([*Y[1:], None], dtype="Int64"), "missing value at position 7"),
    ],
)
def test_misaligned_continuous_or_missing_labels_are_rejected(
    method, X_train, y_train, message
):
    with pytest.raises(ValueError, match=message):
        method(X_train, y_train, X_VAL, Y_VAL)


def test_multiple_targets_are_aligned_by_name():
    y = build_frame(X**2).convert_dtypes()
    y_val = build_frame(X_VAL**2)[list("cab")]
    expected = ml.DataGame(Ridge(), X, X**2, X_VAL, X_VAL**2).ends()
    assert_allclose(ml.DataGame(Ridge(), X, y, X_VAL, y_val).ends(), expected)


def test_nullable_missing_value_is_passed_to_model_that_has_a_compiled_learner():
    model = KNeighborsClassifier(3, metric="nan_euclidean")
    X_train = build_frame(X).copy()
    X_train.iloc[0, 0] = np.nan
    game = ml.DataGame(model, X_train.convert_dtypes(), Y, build_frame(X_VAL), Y_VAL)
    _, full = game.ends()
    assert full == model.fit(X_train, Y).score(build_frame(X_VAL), Y_VAL)


@parametrize_cases("method", DATA_GAME_METHODS)
def test_n_jobs_changes_neither_result_nor_global_random_state(method):
    state = np.random.get_state()  # noqa: NPY002
    serial_game = ml.DataGame(models.logistic(), *DATA, n_jobs=1)
    parallel_game = ml.DataGame(models.logistic(), *DATA, n_jobs=2)
    assert_array_equal(method(serial_game), method(parallel_game))
    assert_equal(np.random.get_state(), state)  # noqa: NPY002


class FailingClassifier(GaussianNB):
    """Raises an error when fitted on an odd number of rows without the first."""

    def fit(self, X, y):
        if len(y) % 2 == 1 and not np.array_equal(X[0], DATA[0][0]):
            raise RuntimeError("an odd number of rows")
        return super().fit(X, y)


@parametrize_cases("method", DATA_GAME_METHODS)
def test_failed_fits_are_counted_and_reported(method):
    game = ml.DataGame(FailingClassifier(), *DATA)
    with pytest.warns(RefitWarning, match="an odd number of rows"):
        result = method(game)
    assert np.isfinite(result).all()
    assert result.failures == game.failures > 0


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize("completed_fit_count", [0, 1])
@parametrize_cases(
    "method",
    {
        "game": lambda model: ml.leave_one_out(ml.DataGame(model, *DATA)),
        "oob": lambda model: ml.data_oob(model, X, Y, 5, seed=0),
    },
)
def test_keyboard_interrupt_propagates_from_mlp_fit(
    method, completed_fit_count, monkeypatch
):
    fit_count = 0

    def generate_batches(row_count, _):
        nonlocal fit_count
        fit_count += 1
        if fit_count > completed_fit_count:
            raise KeyboardInterrupt
        return [slice(0, row_count)]

    target = "sklearn.neural_network._multilayer_perceptron.gen_batches"
    monkeypatch.setattr(target, generate_batches)
    with pytest.raises(KeyboardInterrupt):
        method(MLPClassifier(max_iter=1))
    assert fit_count == completed_fit_count + 1


def test_model_warning_is_emitted_once():
    with pytest.warns(ConvergenceWarning) as records:
        ml.data_oob(LogisticRegression(max_iter=1), X, Y, 5, seed=0)
    assert len(records) == 1


@pytest.mark.parametrize("method_name", ["knn", "oob"])
def test_peak_memory_is_bounded_for_five_thousand_rows(method_name):
    method = DATA_METHODS[method_name]
    split = ml.datasets.load("cpu").split(sizes=(5000, 1000, 0))
    method(*DATA)  # so that no import is measured
    tracemalloc.start()
    try:
        method(split.X_train, split.y_train, split.X_val, split.y_val)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 35e6  # the full distance matrix alone would take 40 MB


@parametrize_cases(
    "build_game",
    {
        "compiled": lambda: ml.DataGame(models.logistic(), *DATA, fast=True),
        "sklearn": lambda: ml.DataGame(models.logistic(), *DATA, fast=False),
        "features": lambda: ml.FeatureGame(lambda rows: rows[:, 0], X[0], X_VAL),
    },
)
def test_game_is_freed_without_cyclic_garbage_collection(build_game):
    game = build_game()
    ml.permutation_shapley(game, 20, seed=0)
    gc.disable()
    try:
        reference = weakref.ref(game)
        del game
        assert reference() is None
    finally:
        gc.enable()


# Explaining predictions

TARGET = X_VAL[:, 0] * X_VAL[:, 1] + X_VAL[:, 2]
TREE = DecisionTreeRegressor(random_state=0).fit(build_frame(X_VAL), TARGET)
ROWS_AND_BACKGROUNDS = {
    "lists": (X[:2].tolist(), X_VAL.tolist()),
    "records": (build_frame(X[:2]).to_dict("records"), build_frame(X_VAL)),
    "float32 and read-only": (X[:2].astype(np.float32), build_read_only_view(X_VAL)),
    "nullable": (build_frame(X[:2]).convert_dtypes(), build_frame(X_VAL)),
    "duplicate index": (
        build_frame(X[:2], index=[0, 0]),
        build_frame(X_VAL, index=build_duplicate_index(X_VAL)),
    ),
    "reordered": (build_frame(X[:2]), build_frame(X_VAL)[list("cab")]),
}


@pytest.fixture(params=METHODS)
def explain(request):
    return partial(ml.explain, method=request.param, budget=20, seed=0)


@parametrize_cases("tables", ROWS_AND_BACKGROUNDS)
def test_explanation_is_independent_of_container_and_dtype(explain, tables):
    expected = explain(TREE, build_frame(X[:2]), build_frame(X_VAL))
    assert_allclose(explain(TREE, *tables), expected)


def test_array_with_reordered_frame_is_rejected(explain):
    for rows, background in [
        (X, build_frame(X_VAL)[list("cab")]),
        (build_frame(X)[list("cab")], X),
    ]:
        with pytest.raises(ValueError, match="order is ambiguous"):
            explain(TREE, rows, background)


def test_timestamps_and_fractions_keep_precision_with_integer_background(explain):
    start = 1_700_000_000
    X_train = np.array([[start + t, x] for t in (0, 3600) for x in (0, 0.5)] * 5)
    model = HistGradientBoostingRegressor(
        max_iter=1, learning_rate=1, min_samples_leaf=1
    )
    model.fit(X_train, [0, 1, 10, 11] * 5)
    assert_allclose(explain(model, X_train[3], [[start, 0]]), [[10, 1]])


def test_groups_that_omit_a_column_are_rejected():
    groups = pd.Series({"c": "one", "a": "two", "z": "one"})
    with pytest.raises(ValueError, match="one label for each of the 3 columns"):
        ml.explain(TREE, build_frame(X), build_frame(X_VAL), groups=groups)


def build_rare_gain_game(offset, dtype):
    """Return an additive game, plus a gain that few coalitions have."""

    def compute_worths(S):
        has_gain = S[:, :8].all(axis=1) & ~S[:, 8:16].any(axis=1)
        terms = np.column_stack([np.full(len(S), offset), 0.01 * S, 100 * has_gain])
        return terms.astype(dtype).sum(axis=1)

    return ml.Game(compute_worths, 30)


@pytest.mark.parametrize(
    "method",
    [ml.permutation_shapley, ml.stratified_shapley, ml.kernel_shap, ml.leverage_shap],
)
@pytest.mark.parametrize("offset", [0, -0.15, 1000])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_sample_with_only_rounding_error_has_no_stderr(method, offset, dtype):
    result = method(build_rare_gain_game(offset, dtype), 1000, seed=0)
    assert_allclose(result.values, 0.01, atol=1e-3)
    assert result.stderr is None


@pytest.mark.parametrize(
    "method",
    [
        ml.stratified_shapley,
        ml.leverage_shap,
        ml.surrogate_shapley,
        ml.samples.draw_orders,
        ml.samples.draw_subsets,
        ml.strata.draw_strata,
    ],
)
def test_budget_that_exceeds_memory_is_rejected_before_any_evaluation(method):
    with pytest.raises(ValueError, match="budget must be at most .*1,000,000,000,000"):
        method(ml.Game(fail_on_evaluation, 60), 10**12)


@pytest.mark.parametrize("method", [ml.cs_shapley, ml.tasks.draw_class_subsets])
def test_classwise_budget_that_exceeds_memory_is_rejected(method):
    game = ml.DataGame(ml.models.logistic(), *ml.examples.dozen(), fast=False)
    with pytest.raises(ValueError, match="budget must be at most .*1,000,000,000,000"):
        method(game, 10**12)


def build_conditional_game():
    game = ml.DataGame(ml.models.logistic(), *ml.examples.dozen(), fast=False)
    return ml.classwise.conditional_game(game, 0, np.arange(12) > 8)


@parametrize_cases(
    "build_game",
    {
        "table": lambda: GAME,
        "labelled_table": lambda: ml.Game.from_table(ml.exact.worth_table(GAME)),
        "sets": lambda: ml.Game.from_sets(len, "abc"),
        "trio": ml.examples.trio,
        "additive": lambda: ml.games.additive([1, 2]),
        "voting": lambda: ml.games.voting([3, 2, 1], 4),
        "glove": lambda: ml.games.glove(1, 2),
        "airport": lambda: ml.games.airport([1, 2]),
        "combination": lambda: GAME + 2 * ml.games.unanimity([0, 1], 7),
        "conditional": build_conditional_game,
    },
)
def test_game_survives_pickling(build_game):
    game = build_game()
    copy = pickle.loads(pickle.dumps(game))
    coalitions = np.tri(game.n_players, dtype=bool)
    assert_array_equal(copy(coalitions), game(coalitions))
    assert copy.names.equals(game.names)


@pytest.mark.parametrize("factor", [GAME, "2", None, [1, 2], 1j])
def test_game_is_multiplied_only_by_a_number(factor):
    with pytest.raises(TypeError, match="multiplied only by a number"):
        GAME * factor


@pytest.mark.parametrize("build_table", [pl.DataFrame, pa.table, pd.DataFrame])
def test_coalitions_and_names_from_any_table_library_are_matched(build_table):
    names = build_table({"name": ["a", "b"]})["name"]
    game = ml.games.additive([1, 10], names)
    assert game(build_table({"b": [False], "a": [True]})) == [1]
    assert game.worth_of(names) == 11
    assert ml.exact_shapley(ml.Game.from_sets(len, names))["b"] == 1


def test_start_coalition_in_a_series_is_matched_by_name():
    game = ml.games.additive({"a": 1, "b": 10, "c": 100})
    start = pd.Series({"c": True, "b": False, "a": False})
    assert game.prefixes([[1]], start).tolist() == [[100, 110]]
