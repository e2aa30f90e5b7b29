"""Threads and joblib backends change neither the results nor the process's state."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import minilib as ml
from minilib.learners.isolation import get_global_rng_state, limit_to_one_thread

rng = np.random.default_rng(0)
Y = np.arange(30) % 2
X = pd.DataFrame(rng.normal(size=(30, 2)) + Y[:, None], columns=["a", "b"])
COALITIONS = rng.random((18, 30)) < 0.7
# The splitter draws from numpy's global generator.
SEARCH = GridSearchCV(ExtraTreeClassifier(), {"max_depth": [1, 3]}, cv=ShuffleSplit(1))
# The second step finds column "a" only under transform_output="pandas".
PIPELINE = make_pipeline(
    StandardScaler(), make_column_transformer(("passthrough", ["a"])), SEARCH
)


def get_process_state():
    thread_counts = [pool["num_threads"] for pool in threadpool_info()]
    return list(warnings.filters), get_global_rng_state(), thread_counts


def compute_results(n_jobs):
    with config_context(transform_output="pandas"):
        game = ml.DataGame(PIPELINE, X, Y, X, Y, n_jobs=n_jobs)
        bagged = ml.data_oob(PIPELINE, X, Y, 6, seed=0, n_jobs=n_jobs)
    worths = game(COALITIONS)
    assert game.failures == bagged.failures == 0
    return np.r_[worths, bagged.values]


@pytest.fixture(scope="module")
def expected_results():
    return compute_results(n_jobs=1)


@pytest.mark.parametrize(
    "backend", ["loky", "threading", "multiprocessing", "sequential", "dask"]
)
def test_backend_changes_neither_results_nor_process_state(backend, expected_results):
    with ExitStack() as stack:
        if backend == "dask":
            client = Client(
                processes=False, threads_per_worker=2, dashboard_address=None
            )
            stack.enter_context(client)
        stack.enter_context(parallel_config(backend))
        initial_state = get_process_state()
        assert_array_equal(compute_results(n_jobs=2), expected_results)
        assert get_process_state() == initial_state


def test_threads_that_share_a_game_get_its_worths_and_restore_process_state():
    with config_context(transform_output="pandas"):
        game = ml.DataGame(PIPELINE, X, Y, X, Y)
    expected = game(COALITIONS[:6])
    with threadpool_limits(2), ThreadPoolExecutor(3) as executor:
        initial_state = get_process_state()
        actual = list(executor.map(game, [COALITIONS[:6]] * 3))
        assert get_process_state() == initial_state
    assert_array_equal(actual, [expected] * 3)


def test_threads_that_run_value_data_get_one_result_and_restore_process_state():
    def compute_values(_):
        return ml.value_data(ExtraTreeClassifier(), X, Y, budget=40, seed=0).values

    expected = compute_values(None)
    initial_state = get_process_state()
    with ThreadPoolExecutor(3) as executor:
        assert_array_equal(list(executor.map(compute_values, range(3))), [expected] * 3)
    assert get_process_state() == initial_state


def test_fits_that_do_not_use_the_global_generator_do_not_seed_it():
    states = []

    def record_state(model, X, y):
        states.append(get_global_rng_state())
        return 0.0

    game = ml.DataGame(ExtraTreeClassifier(), X, Y, X, Y, scoring=record_state)
    game(COALITIONS[:1])
    assert states[-1] == get_global_rng_state()


def test_blas_limit_lasts_until_its_last_holder_exits():
    def get_blas_thread_counts():
        return [p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"]

    with threadpool_limits(2), ExitStack() as first, ExitStack() as second:
        # Some solvers load a single-threaded BLAS, which stays at 1.
        original_counts = get_blas_thread_counts()
        assert 2 in original_counts
        first.enter_context(limit_to_one_thread())
        second.enter_context(limit_to_one_thread())
        first.close()
        assert set(get_blas_thread_counts()) == {1}
        second.close()
        assert get_blas_thread_counts() == original_counts
