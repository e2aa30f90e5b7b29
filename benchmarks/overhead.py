"""Compare the methods' time and memory overhead with shap's and shapiq's.

    .venv-shap/bin/python benchmarks/overhead.py

The game takes almost no time to evaluate, so nearly all that is measured is overhead.
"""

import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import first_calls
import numpy as np
import pandas as pd
import shap
from estimators import MINILIB_METHODS, PEER_METHODS
from harness import Job, measure_cpu_seconds, measure_process_seconds, report_table

import minilib as ml

type Comparison = tuple[str, str, str, str, float, float]

COLUMNS = ["job", "method", "peer", "unit", "ours", "theirs"]
METHOD_PAIRS = [
    ("leverage_shap", "shapiq LeverageSHAP"),
    ("kernel_shap", "shapiq KernelSHAP"),
    ("kernel_shap", "shap Kernel"),
    ("surrogate_shapley", "shapiq OddSHAP"),
]
SIZES = [(10, 100), (30, 300), (100, 1000), (200, 10_000)]  # players and budget
EXACT_PLAYER_COUNT = 20
STARTUP_JOBS = {
    "import": (first_calls.import_minilib, first_calls.import_shap),
    "import and first use": (
        first_calls.call_kernel_shap,
        first_calls.call_shap_kernel_explainer,
    ),
}


def build_tanh_game(n: int) -> ml.Game:
    weights = np.random.default_rng(0).normal(size=n) / np.sqrt(n)
    return ml.Game(lambda S: np.tanh(S @ weights), n)


def measure_peak_megabytes(job: Job) -> float:
    """Return the peak memory that Python and NumPy allocate for the job."""
    tracemalloc.start()
    job()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def compare_estimators() -> Iterator[Comparison]:
    for n, budget in SIZES:
        label = f"{n} players, {budget:,} evaluations"
        is_largest = (n, budget) == SIZES[-1]
        for method, peer in METHOD_PAIRS:
            job = partial(MINILIB_METHODS[method], build_tanh_game(n), budget, 0)
            peer_job = partial(PEER_METHODS[peer], build_tanh_game(n), budget, 0)
            repeat_count = 1 if method == "surrogate_shapley" and is_largest else 3
            seconds = measure_cpu_seconds(job, repeat_count)
            yield label, method, peer, "s", seconds, measure_cpu_seconds(peer_job)
            if is_largest:
                megabytes = measure_peak_megabytes(job)
                peer_megabytes = measure_peak_megabytes(peer_job)
                yield label, method, peer, "MB", megabytes, peer_megabytes


def compare_enumeration() -> Comparison:
    n = EXACT_PLAYER_COUNT
    game = build_tanh_game(n)
    background = np.zeros((1, n))
    seconds = measure_cpu_seconds(lambda: ml.exact_shapley(game))
    shap_seconds = measure_cpu_seconds(
        lambda: shap.ExactExplainer(game, background)(1 - background, max_evals=2**n),
        repeat_count=2,
    )
    label = f"{n} players, exact"
    return label, "exact_shapley", "shap Exact", "s", seconds, shap_seconds


def compare_startup() -> Iterator[Comparison]:
    for label, (job, shap_job) in STARTUP_JOBS.items():
        seconds = measure_process_seconds(job)
        yield label, "minilib", "shap", "s", seconds, measure_process_seconds(shap_job)


def main() -> None:
    warnings.simplefilter("ignore")  # the peers warn about their own defaults
    rows = [*compare_estimators(), compare_enumeration(), *compare_startup()]
    table = pd.DataFrame(rows, columns=COLUMNS)
    report_table("overhead", table.assign(ratio=table.theirs / table.ours))


if __name__ == "__main__":
    main()
