"""Run the jobs that ``harness.run_pydvl_jobs`` sends, and print their times as JSON."""

import json
import pickle
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from pydvl.valuation import Dataset, SupervisedScorer
from threadpoolctl import threadpool_limits


def run_jobs(time_job: Callable[[Any, Dataset, SupervisedScorer, Any], float]) -> None:
    """Call ``time_job`` on each model, training set, scorer and script argument."""
    warnings.simplefilter("ignore")
    jobs = pickle.loads(np.load(sys.argv[1])["jobs"].tobytes())
    durations = []
    with threadpool_limits(1):
        for model, data, argument in jobs:
            X_train, y_train, X_val, y_val = map(np.array, data)
            scorer = SupervisedScorer(
                "accuracy", Dataset(X_val, y_val), default=0.0, range=(0, 1)
            )
            train = Dataset(X_train, y_train)
            durations.append(time_job(model, train, scorer, argument))
    print(json.dumps(durations))
