"""Splitting many fits into tasks, and running the tasks in threads or processes."""

import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import MultiprocessingBackend, get_active_backend

from .._utils.batching import iter_slices
from .._utils.failures import record_fits
from .._utils.progress import ProgressCallback, track_progress
from .._utils.typing import (
    BoolArray,
    CoalitionMatrix,
    FloatArray,
    IntArray,
    OrderMatrix,
)
from .base import Learner
from .isolation import issue_warning, limit_to_one_thread
from .sklearn_learner import RefitWarning, SklearnLearner

# (scores of consecutive prefixes, index of their order) -> True where the order ends
type StopCondition = Callable[[FloatArray, int], BoolArray]
type ScoreTransform = Callable[[Any], FloatArray]
type TaskResult = tuple[FloatArray, int]  # the scores, and the number of evaluations
type Task = Callable[[BatchEvaluator, ProgressCallback], TaskResult]

# Compiled code cannot be interrupted, so the number of fits in one call is limited,
# and so is their cost: fits x rows x features x classes.
MAX_FITS_PER_COMPILED_CALL = 512
MAX_SUBSET_CALL_COST = 2**21
MAX_PREFIX_CALL_COST = 2**24
SKLEARN_FITS_PER_TASK = 8

# Fits beyond a truncation point are discarded. A call therefore scores few prefixes:
# the minimum, plus one for every STRIDE_GROWTH_INTERVAL already scored.
MIN_TRUNCATED_STRIDE = 4
STRIDE_GROWTH_INTERVAL = 6

_FAILURE_COUNT_LOCK = threading.Lock()  # not a field, since a lock cannot be pickled


def run_in_workers(calls: Iterable[Any], n_jobs: int | None) -> Generator[Any]:
    """Yield the results of joblib's ``delayed`` calls in order, as they complete."""
    # The multiprocessing backend can neither stream results nor pickle a closure.
    active_backend, _ = get_active_backend()
    backend = "loky" if isinstance(active_backend, MultiprocessingBackend) else None
    return Parallel(n_jobs, backend, return_as="generator")(calls)


@dataclass(eq=False)
class BatchEvaluator:
    """Scores coalitions with a learner. Each player consists of one or more rows.

    Task boundaries do not depend on ``n_jobs``, so neither do the scores.
    """

    learner: Learner | SklearnLearner
    row_players: IntArray  # the player index of each training row
    empty_score: FloatArray  # the score of the empty coalition
    n_jobs: int | None
    cost_per_fit: int = 1  # rows x features x classes, for a compiled learner
    failure_count: int = 0

    @property
    def is_compiled(self) -> bool:
        return not isinstance(self.learner, SklearnLearner)

    def score_subsets(self, coalitions: CoalitionMatrix) -> FloatArray:
        """Return the score of each coalition."""
        batch_size = self._compute_fits_per_call(MAX_SUBSET_CALL_COST)
        tasks = (
            partial(BatchEvaluator._score_subset_batch, coalitions=coalitions[batch])
            for batch in iter_slices(len(coalitions), batch_size)
        )
        shape = (len(coalitions), *self.empty_score.shape)
        return self._run_tasks(tasks, shape, batch_size, fit_count=len(coalitions))

    def score_prefixes(
        self,
        orders: OrderMatrix,
        starts: CoalitionMatrix,
        stop: StopCondition | None,
        transform: ScoreTransform = np.asarray,
    ) -> FloatArray:
        """Return the transformed score of each non-empty prefix, added to its start."""
        fits_per_call = self._compute_fits_per_call(MAX_PREFIX_CALL_COST)
        batch_size = max(1, fits_per_call // orders.shape[1])
        tasks = (
            partial(
                BatchEvaluator._score_order_batch,
                orders=orders[batch],
                starts=starts[batch],
                first_order_index=batch.start,
                stop=stop,
                transform=transform,
            )
            for batch in iter_slices(len(orders), batch_size)
        )
        shape = (*orders.shape, *np.shape(transform(self.empty_score)))
        return self._run_tasks(tasks, shape, batch_size, fit_count=orders.size)

    def _score_subset_batch(
        self, advance: ProgressCallback, coalitions: CoalitionMatrix
    ) -> TaskResult:
        scores = np.full((len(coalitions), *self.empty_score.shape), self.empty_score)
        is_nonempty = coalitions.any(axis=1)
        if is_nonempty.any():
            row_masks = coalitions[is_nonempty].take(self.row_players, axis=1)
            scores[is_nonempty] = self.learner.score_subsets(row_masks)
        advance(len(coalitions))
        return scores, len(coalitions)

    def _score_order_batch(
        self,
        advance: ProgressCallback,
        orders: OrderMatrix,
        starts: CoalitionMatrix,
        first_order_index: int,
        stop: StopCondition | None,
        transform: ScoreTransform,
    ) -> TaskResult:
        evaluation_count = 0
        order_length = orders.shape[1]
        scores = np.empty((*orders.shape, *np.shape(transform(self.empty_score))))
        for order_index, (order, start, order_scores) in enumerate(
            zip(orders, starts, scores), first_order_index
        ):
            rows, lengths = self._expand_order_to_rows(order, start)
            score_lengths = self.learner.make_prefix_scorer(rows)
            begin = 0
            while begin < order_length:
                stride = self._compute_stride(begin, can_stop=stop is not None)
                end = min(begin + stride, order_length)
                order_scores[begin:end] = transform(score_lengths(lengths[begin:end]))
                evaluation_count += end - begin
                if stop is not None:
                    is_stopped = stop(order_scores[begin:end], order_index)
                    if np.any(is_stopped):
                        stop_index = begin + int(np.argmax(is_stopped))
                        order_scores[stop_index:] = order_scores[stop_index]
                        end = order_length
                advance(end - begin)
                begin = end
        return scores, evaluation_count

    def _expand_order_to_rows(
        self, order: IntArray, start: BoolArray
    ) -> tuple[IntArray, IntArray]:
        """Return the rows in order of arrival, and the row count after each player."""
        k = len(order)
        # Members of start arrive at step 0, and absent players after the last step.
        player_steps = np.where(start, 0, k + 1)
        player_steps[order] = np.arange(1, k + 1)
        row_steps = player_steps[self.row_players]
        lengths = np.bincount(row_steps)[: k + 1].cumsum()[1:]
        return row_steps.argsort(kind="stable")[: lengths[-1]], lengths

    def _compute_stride(self, scored_count: int, can_stop: bool) -> int:
        """Return the number of prefixes to score in the next call to the learner."""
        if not self.is_compiled:
            return 1
        max_stride = self._compute_fits_per_call(MAX_PREFIX_CALL_COST)
        if not can_stop:
            return max_stride
        stride = MIN_TRUNCATED_STRIDE + scored_count // STRIDE_GROWTH_INTERVAL
        return min(stride, max_stride)

    def _compute_fits_per_call(self, max_cost: int) -> int:
        if not self.is_compiled:
            return SKLEARN_FITS_PER_TASK
        return min(MAX_FITS_PER_COMPILED_CALL, max(1, max_cost // self.cost_per_fit))

    def _run_tasks(
        self,
        tasks: Iterable[Task],
        shape: tuple[int, ...],
        batch_size: int,
        fit_count: int,
    ) -> FloatArray:
        """Fill an array of ``shape`` with ``batch_size`` rows from each task."""
        scores = np.empty(shape)
        n_jobs = self.n_jobs if len(scores) > batch_size else 1
        run = self._run_in_threads if self.is_compiled else self._run_in_processes
        with (
            track_progress(fit_count) as advance,
            closing(run(tasks, n_jobs, advance)) as results,
        ):
            batches = iter_slices(len(scores), batch_size)
            for batch_scores, batch in zip(results, batches, strict=True):
                scores[batch] = batch_scores
        return scores

    def _run_in_threads(
        self, tasks: Iterable[Task], n_jobs: int | None, advance: ProgressCallback
    ) -> Generator[FloatArray]:
        lock = threading.Lock()
        cancelled = threading.Event()

        def report_progress(count: int) -> None:
            if cancelled.is_set():  # a thread cannot be killed, so it must exit itself
                raise InterruptedError
            with lock:
                advance(count)

        with limit_to_one_thread():
            try:
                if effective_n_jobs(n_jobs) == 1:
                    results = (task(self, report_progress) for task in tasks)
                else:
                    calls = (delayed(task)(self, report_progress) for task in tasks)
                    parallel = Parallel(n_jobs, "threading", return_as="generator")
                    results = parallel(calls)
                with closing(results):
                    for scores, evaluation_count in results:
                        record_fits(evaluation_count, [])
                        yield scores
            finally:
                cancelled.set()

    def _run_in_processes(
        self, tasks: Iterable[Task], n_jobs: int | None, advance: ProgressCallback
    ) -> Generator[FloatArray]:
        calls = (delayed(self._run_isolated_task)(task) for task in tasks)
        error_messages = []
        must_warn = False
        with closing(run_in_workers(calls, n_jobs)) as results:
            for (scores, evaluation_count), progress_count, task_messages in results:
                error_messages += task_messages
                with _FAILURE_COUNT_LOCK:
                    if task_messages and self.failure_count == 0:
                        must_warn = True
                    self.failure_count += len(task_messages)
                record_fits(evaluation_count, task_messages)
                advance(progress_count)
                yield scores
        if must_warn:
            issue_warning(
                f"the model failed on {len(error_messages):,} subsets so far, which "
                "were scored with a constant prediction; game.failures holds the "
                f"count. The first error was {error_messages[0]}",
                RefitWarning,
                stacklevel=2,
            )

    def _run_isolated_task(self, task: Task) -> tuple[TaskResult, int, list[str]]:
        """Return a task's result, progress count and errors, without shared state."""
        assert isinstance(self.learner, SklearnLearner)
        learner = replace(self.learner, error_messages=[])
        progress_counts: list[int] = []
        result = task(replace(self, learner=learner), progress_counts.append)
        return result, sum(progress_counts), learner.error_messages
