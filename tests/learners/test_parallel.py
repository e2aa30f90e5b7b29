"""Parallel evaluation: determinism, interrupts, memory use and progress."""

import multiprocessing
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neural_network import MLPClassifier
from sklearn.tree import ExtraTreeClassifier

import minilib as ml
from minilib import models
from minilib._utils import progress


def load_phoneme(n):
    split = ml.datasets.load("phoneme").split(seed=0, sizes=(n, 100, 0))
    return split.X_train, split.y_train, split.X_val, split.y_val


def build_unseeded_search():
    """Both the trees and the splitter have random_state=None."""
    return GridSearchCV(
        ExtraTreeClassifier(), {"max_depth": [1, 3]}, cv=ShuffleSplit(1)
    )


@pytest.mark.parametrize(
    ("model", "n"), [(models.logistic(), 300), (build_unseeded_search(), 9)]
)
def test_results_do_not_depend_on_n_jobs(model, n):
    initial_state = np.random.get_state()  # noqa: NPY002
    results = []
    for n_jobs in (1, 2):
        game = ml.DataGame(model, *load_phoneme(n), n_jobs=n_jobs)
        shapley = ml.permutation_shapley(game, 3 * n, seed=0)
        worths = game(np.random.default_rng(0).random((2 * n, n)) < 0.5)
        counts = game.class_prefixes(
            [range(5), range(4, 9)], stop=lambda counts, _: counts[:, 0] < 9
        )
        results.append(np.r_[shapley.values, worths, counts.ravel()])
    np.testing.assert_array_equal(*results)
    np.testing.assert_equal(np.random.get_state(), initial_state)  # noqa: NPY002


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("model", [models.logistic(), ExtraTreeClassifier()])
def test_interrupt_stops_workers_and_leaves_game_usable(model, n_jobs):
    game = ml.DataGame(model, *load_phoneme(2000), n_jobs=n_jobs)
    expected_worths = game.ends()
    initial_threads = set(threading.enumerate())
    initial_children = set(multiprocessing.active_children())
    previous_handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            ml.permutation_shapley(
                game, 10**9, seed=0
            )  # takes hours unless interrupted
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)

    def find_new_workers():
        new_children = set(multiprocessing.active_children()) - initial_children
        return new_children | set(threading.enumerate()) - initial_threads

    deadline = time.monotonic() + 30
    while find_new_workers() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not find_new_workers()
    assert game.ends() == expected_worths


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_interrupt_caught_by_mlp_is_reraised(monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    game = ml.DataGame(MLPClassifier(max_iter=2), *load_phoneme(20))
    monkeypatch.setattr(
        "sklearn.neural_network._multilayer_perceptron.gen_batches", raise_interrupt
    )
    with pytest.raises(KeyboardInterrupt):
        game.ends()


def test_long_order_uses_bounded_memory_and_reports_progress(monkeypatch):
    game = ml.DataGame(models.logistic(), *load_phoneme(5000))
    progress_updates = []

    class FakeProgressBar:
        def __init__(self, total, initial, **_):
            progress_updates.append(initial)
            self.update = progress_updates.append

        def __enter__(self):
            return self

        def __exit__(self, *_):
            pass

    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.setattr(progress, "DISPLAY_DELAY_SECONDS", 0)
    monkeypatch.setattr("tqdm.auto.tqdm", FakeProgressBar)
    tracemalloc.start()
    try:
        worths = game.prefixes([np.arange(5000)])
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 5e6  # the masks alone would take 25 MB
    assert worths[0, -1] == game.ends()[1]
    assert len(progress_updates) > 10
    assert sum(progress_updates) >= 5000
