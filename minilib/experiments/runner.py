"""Dispatching jobs to workers, and storing each result as it completes."""

import time
from collections.abc import Generator
from contextlib import closing, nullcontext
from datetime import timedelta
from pathlib import Path

from joblib import Parallel, delayed

from .._utils.validation import validate_integer
from .grid import Grid
from .jobs import Job, run_job
from .locking import reserve_settings
from .planning import StrPath, estimate_cost, plan_jobs
from .results import Results, read
from .storage import Entry, merge_settings, save_entry

SCHEDULER_TIMEOUT_SECONDS = 15
# Below this fraction of the work, the elapsed time is mostly the workers' start-up.
MIN_PROGRESS_FOR_ESTIMATE = 0.01


def run(
    grid: Grid,
    folder: StrPath,
    workers: int = 1,
    scheduler: str | None = None,
    click: StrPath | None = None,
) -> Results:
    """Compute and store the results of a grid that a directory does not yet contain.

    Each cell is stored as it completes, so an interrupted call can be repeated.
    Several runners can share a directory, if their settings do not conflict.

    Parameters
    ----------
    grid : Grid
        The cells to compute, and their budgets.
    folder : str or path-like
        The results directory. It is created if necessary.
    workers : int, default=1
        The number of local processes. The values do not depend on it.
    scheduler : str or None, default=None
        The address of a Dask scheduler, to use instead of local processes.
    click : str, path-like or None, default=None
        A directory with the Click dataset. If None, Click is loaded from OpenML.

    Returns
    -------
    Results
        All results in ``folder``, including those outside ``grid``.

    Raises
    ------
    ValueError
        If ``folder`` holds results with other settings or data, or an active runner
        is computing such results.
    """
    directory = Path(folder).expanduser()
    worker_count = validate_integer(workers, "workers")
    jobs = plan_jobs(grid, directory, click)
    # A complete directory needs no reservation, and so may be read-only.
    with reserve_settings(directory, merge_settings(jobs)) if jobs else nullcontext():
        _compute_and_store(jobs, directory, worker_count, scheduler)
    return read(directory)


def _compute_and_store(
    jobs: list[Job], directory: Path, worker_count: int, scheduler: str | None
) -> None:
    print(f"{len(jobs):,} cells to compute into {directory}", flush=True)
    pending_costs = {job.cell: estimate_cost(job) for job in jobs}
    total_cost = sum(pending_costs.values())
    start_time = time.monotonic()
    if scheduler:
        entries = _run_on_cluster(jobs, scheduler)
    else:
        entries = _run_locally(jobs, worker_count)
    with closing(entries):
        for count, entry in enumerate(entries, start=1):
            save_entry(entry, directory)
            del pending_costs[entry.cell]
            progress = 1 - sum(pending_costs.values()) / total_cost
            suffix = _format_remaining_time(time.monotonic() - start_time, progress)
            print(f"[{count}/{len(jobs)}] {entry.cell}{suffix}", flush=True)


def _format_remaining_time(elapsed_seconds: float, progress: float) -> str:
    if progress < MIN_PROGRESS_FOR_ESTIMATE:
        return ""
    remaining_seconds = round(elapsed_seconds * (1 - progress) / progress)
    return f"; {timedelta(seconds=remaining_seconds)} left"


def _run_locally(jobs: list[Job], worker_count: int) -> Generator[Entry]:
    parallel = Parallel(worker_count, return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(run_job)(job) for job in jobs)


def _run_on_cluster(jobs: list[Job], scheduler: str) -> Generator[Entry]:
    try:
        from distributed import Client, as_completed
    except ImportError as error:
        raise ImportError(
            "scheduler needs Dask: pip install 'shapley-course[dask]'"
        ) from error
    with Client(
        scheduler, timeout=SCHEDULER_TIMEOUT_SECONDS, set_as_default=False
    ) as client:
        futures = [
            client.submit(run_job, job, pure=False, priority=-index)
            for index, job in enumerate(jobs)
        ]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
