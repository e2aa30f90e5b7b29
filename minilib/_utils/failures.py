"""Counting failed fits, so that each result can report its own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from math import inf
from typing import Self

import numpy as np

from .typing import CoalitionMatrix, FloatArray

MAX_FAILURE_RATE = 0.5  # above this, a result mostly measures the fallback prediction


@dataclass
class FailureLog:
    """The fits attempted for one result, or for one block of a sample."""

    fit_count: int = 0
    failure_count: int = 0
    first_error: str | None = None
    fits_by_size: Counter[int] = field(default_factory=Counter)
    failures_by_size: Counter[int] = field(default_factory=Counter)

    def merge(self, other: FailureLog) -> None:
        """Add the fits of ``other``."""
        self.fit_count += other.fit_count
        self.failure_count += other.failure_count
        self.first_error = self.first_error or other.first_error
        self.fits_by_size.update(other.fits_by_size)
        self.failures_by_size.update(other.failures_by_size)

    def scale(self, fraction: float) -> FailureLog:
        """Return the expected log of a random ``fraction`` of the fits."""
        return replace(
            self,
            fit_count=round(fraction * self.fit_count),
            failure_count=round(fraction * self.failure_count),
        )

    def validate_rate(self, weights: FloatArray | None = None) -> int:
        """Return the failure count, or raise if a result rests mostly on failed fits.

        A semivalue's ``weights`` can concentrate on the few sizes at which fits fail.
        """
        validate_failure_rate(self.failure_count, self.fit_count, self.first_error)
        if weights is not None:
            self.validate_weighted_rate(weights)
        return self.failure_count

    def validate_weighted_rate(self, weights: FloatArray) -> None:
        """Raise ValueError if failed fits carry over half of ``weights``."""
        if self.failure_count == 0:
            return
        rates = np.array(
            [
                self.failures_by_size[size] / max(self.fits_by_size[size], 1)
                for size in range(len(weights) + 1)
            ]
        )
        # A marginal contribution at size s compares sizes s and s + 1.
        weighted_rate = weights @ (rates[:-1] + rates[1:]) / 2
        if weighted_rate > MAX_FAILURE_RATE:
            raise ValueError(
                f"model failed in {self.failure_count:,} fits, which carry "
                f"{weighted_rate:.0%} of the weight on coalition sizes, so the values "
                "would mostly measure a constant prediction. The first error was "
                f"{self.first_error}"
            )


def merge_failure_logs(logs: Iterable[FailureLog]) -> FailureLog:
    """Return one log of the fits in all of ``logs``."""
    total = FailureLog()
    for log in logs:
        total.merge(log)
    return total


def validate_failure_rate(
    failure_count: int, fit_count: int, first_error: str | None
) -> None:
    """Raise ValueError, quoting ``first_error``, if over half of the fits failed."""
    if failure_count > MAX_FAILURE_RATE * fit_count:
        raise ValueError(
            f"model failed in {failure_count:,} of {fit_count:,} fits, so the values "
            "would mostly measure a constant prediction. The first error was "
            f"{first_error}"
        )


class FailureTracker:
    """Logs the fits inside any number of ``with`` blocks, for one result.

    It raises as soon as more than half of ``max_fit_count`` fits have failed. A
    generator must leave the block before it yields, or it would log its caller's fits.
    """

    def __init__(self, max_fit_count: float = inf) -> None:
        self.max_fit_count = max_fit_count
        self.log = FailureLog()
        self._block_log = FailureLog()

    def __enter__(self) -> Self:
        self._token = _active_trackers.set((*_active_trackers.get(), self))
        return self

    def __exit__(self, *exception_info: object) -> None:
        _active_trackers.reset(self._token)

    def merge(self, log: FailureLog) -> None:
        """Add the fits of ``log``."""
        self.log.merge(log)
        self._block_log.merge(log)
        if self.log.failure_count > MAX_FAILURE_RATE * self.max_fit_count:
            self.log.validate_rate()

    def pop_block_log(self) -> FailureLog:
        """Return the fits since the previous call, for one block of a sample."""
        block_log = self._block_log
        self._block_log = FailureLog()
        return block_log


class _BatchTracker(FailureTracker):
    """Also logs the index of each failure, to the resolution of `record_fits`."""

    def __init__(self) -> None:
        super().__init__()
        self.failure_indices: list[int] = []

    def merge(self, log: FailureLog) -> None:
        start = self.log.fit_count
        self.failure_indices += range(start, start + log.failure_count)
        super().merge(log)


_active_trackers: ContextVar[tuple[FailureTracker, ...]] = ContextVar(
    "failure_trackers", default=()
)


@contextmanager
def track_failures() -> Iterator[FailureLog]:
    """Yield a log of the fits that this thread records until the block ends."""
    with FailureTracker() as tracker:
        yield tracker.log


def record_fits(fit_count: int, errors: Sequence[str]) -> None:
    """Log the next ``fit_count`` fits of a batch, of which ``len(errors)`` failed."""
    _record_log(FailureLog(fit_count, len(errors), errors[0] if errors else None))


def evaluate_and_record_sizes(
    game: Callable[[CoalitionMatrix], FloatArray], coalitions: CoalitionMatrix
) -> FloatArray:
    """Return ``game(coalitions)``, and log the coalition sizes at which fits fail."""
    with _BatchTracker() as tracker:
        worths = game(coalitions)
    if tracker.log.fit_count:
        # A sum of games passes over the coalitions once for each term.
        sizes = np.resize(coalitions.sum(axis=1), tracker.log.fit_count)
        fits_by_size = Counter(sizes.tolist())
        failures_by_size = Counter(sizes[tracker.failure_indices].tolist())
        _record_log(FailureLog(0, 0, None, fits_by_size, failures_by_size))
    return worths


def _record_log(log: FailureLog) -> None:
    for tracker in _active_trackers.get():
        tracker.merge(log)
