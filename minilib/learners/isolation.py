"""Changing process-wide settings for a fit, and restoring them in any thread order."""

import pickle
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np
from joblib import parallel_config
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

# scikit-learn's neural networks catch KeyboardInterrupt, issue this warning, and
# return a partly trained model.
INTERRUPT_WARNING_MESSAGE = "Training interrupted by user"

# Guards the warning filters and numpy's global generator. scikit-learn itself swaps
# the filters in most calls, so two threads must not run it at once.
PROCESS_STATE_LOCK = threading.RLock()

_issued_categories: ContextVar[set[type[Warning]] | None] = ContextVar(
    "issued_categories", default=None
)


@contextmanager
def isolate_fit(seed: int | None, *, show_warnings: bool) -> Iterator[None]:
    """Hold the lock, capture warnings, and seed the global generator if given a seed.

    Raises a KeyboardInterrupt that a model caught and reported as a warning.
    """
    with PROCESS_STATE_LOCK:
        with ExitStack() as stack:
            records = stack.enter_context(warnings.catch_warnings(record=True))
            # The model's own tasks would queue behind those that wait for the lock.
            if type(get_active_backend()[0]).__name__ == "DaskDistributedBackend":
                stack.enter_context(parallel_config("sequential"))
            if seed is not None:
                stack.enter_context(_seed_global_rng(seed))
            if not show_warnings:
                warnings.simplefilter("ignore")
                stack.enter_context(np.errstate(all="ignore"))
            warnings.filterwarnings("always", INTERRUPT_WARNING_MESSAGE)
            yield
        for record in records:
            if INTERRUPT_WARNING_MESSAGE in str(record.message):
                raise KeyboardInterrupt
            if show_warnings and _register_category(record.category):
                warnings.warn_explicit(
                    record.message, record.category, record.filename, record.lineno
                )


def issue_warning(message: str, category: type[Warning], stacklevel: int) -> None:
    """Call `warnings.warn` while no other thread's fit is capturing warnings."""
    if _register_category(category):
        with PROCESS_STATE_LOCK:
            warnings.warn(message, category, stacklevel=stacklevel + 1)


@contextmanager
def deduplicate_warnings() -> Iterator[None]:
    """Make this thread's fits issue only the first warning of each category."""
    with _issued_categories.set(set()):
        yield


def _register_category(category: type[Warning]) -> bool:
    """Return False if `deduplicate_warnings` has already seen ``category``."""
    issued_categories = _issued_categories.get()
    if issued_categories is None:
        return True
    is_new = category not in issued_categories
    issued_categories.add(category)
    return is_new


def get_global_rng_state() -> bytes:
    """Return a value that changes with each draw from numpy's global generator."""
    return pickle.dumps(np.random.get_state())  # noqa: NPY002


@contextmanager
def _seed_global_rng(seed: int) -> Iterator[None]:
    """Seed numpy's global generator, and restore its state on exit.

    This covers each ``random_state`` that ``get_params`` does not list, such as that
    of a shuffled ``KFold`` inside a search.
    """
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


class _SharedBlasLimit:
    """A process-wide limit that the first thread sets and the last thread removes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._holder_count = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._holder_count == 0:
                self._stack.enter_context(_get_thread_pools("blas").limit(limits=1))
            self._holder_count += 1

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._holder_count -= 1
            if self._holder_count == 0:
                self._stack.close()


_BLAS_LIMIT = _SharedBlasLimit()


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread: more change the rounding and gain little."""
    # Unlike the BLAS limit, the OpenMP limit belongs to the calling thread.
    with _BLAS_LIMIT, _get_thread_pools("openmp").limit(limits=1):
        yield


@cache
def _get_thread_pools(user_api: str) -> ThreadpoolController:
    return _get_threadpool_controller().select(user_api=user_api)


@cache  # scanning the loaded libraries takes milliseconds
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()
