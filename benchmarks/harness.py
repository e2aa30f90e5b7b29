"""Timers, the bridge to pyDVL's environment, and storage of benchmark results."""

import json
import os
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

type Row = dict[str, Any]  # one row of a result table, by column name
type Job = Callable[[], object]

BENCHMARKS_DIRECTORY = Path(__file__).resolve().parent
ROOT_DIRECTORY = BENCHMARKS_DIRECTORY.parent
RESULTS_DIRECTORY = BENCHMARKS_DIRECTORY / "results"
BOOK_RESULTS_DIRECTORY = ROOT_DIRECTORY / "book" / "results"
PYDVL_PYTHON = ROOT_DIRECTORY / ".venv-pydvl" / "bin" / "python"
Z_95 = 1.96  # the half-width of a 95% normal interval, in standard errors


def measure_cpu_seconds(job: Job, repeat_count: int = 3) -> float:
    """Return the minimum CPU time of ``repeat_count`` runs, on one thread."""
    durations = []
    with threadpool_limits(1):
        for _ in range(repeat_count):
            start_time = time.process_time()
            job()
            durations.append(time.process_time() - start_time)
    return min(durations)


def get_child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_process_seconds(
    job: Job, repeat_count: int = 3, **environment_variables: str
) -> float:
    """Return the minimum CPU time of a new interpreter that calls ``job``.

    ``job`` must be a top-level function of a module in this directory.
    """
    code = f"import {job.__module__}; {job.__module__}.{job.__name__}()"
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MPLBACKEND": "agg"}
    durations = []
    for _ in range(repeat_count):
        start_seconds = get_child_cpu_seconds()
        subprocess.run(
            [sys.executable, "-c", code],
            check=True,
            cwd=BENCHMARKS_DIRECTORY,
            env=environment | environment_variables,
        )
        durations.append(get_child_cpu_seconds() - start_seconds)
    return min(durations)


def run_pydvl_script(script: str, **arrays: Any) -> Any:
    """Run ``pydvl_side/<script>`` in pyDVL's environment, which needs NumPy 1.

    The script receives the path of an .npz file of ``arrays``. Its last line of output
    is the result, as JSON.
    """
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "input.npz"
        np.savez(path, **arrays)
        command = [PYDVL_PYTHON, BENCHMARKS_DIRECTORY / "pydvl_side" / script, path]
        process = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(process.stdout.splitlines()[-1])


def run_pydvl_jobs(
    script: str, jobs: Iterable[tuple[Pipeline, Iterable[np.ndarray], object]]
) -> list[float]:
    """Return pyDVL's seconds per fit for each model, data and script argument."""
    # The data is pickled as lists, because NumPy 1 cannot unpickle NumPy 2's arrays.
    payload = pickle.dumps(
        [
            (model, [array.tolist() for array in data], argument)
            for model, data, argument in jobs
        ]
    )
    return run_pydvl_script(script, jobs=np.frombuffer(payload, np.uint8))


def build_liblinear_model(y: ArrayLike) -> Pipeline:
    """Build the paper's logistic regression in the form that pyDVL fits fastest."""
    classifier = LogisticRegression(solver="liblinear")
    if len(np.unique(y)) > 2:
        classifier = OneVsRestClassifier(classifier)
    return make_pipeline(StandardScaler(), classifier)


def report_table(name: str, table: pd.DataFrame) -> None:
    """Print the table, and store it as ``results/<name>.csv``."""
    print(table.to_string(index=False, float_format="{:.3g}".format))
    table.to_csv(RESULTS_DIRECTORY / f"{name}.csv", index=False, float_format="%.4g")
