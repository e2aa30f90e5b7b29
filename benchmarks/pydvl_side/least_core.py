"""Time pyDVL's least-core solver, with its default settings, on given constraints."""

import json
import sys
import time
from types import SimpleNamespace

import numpy as np
from pydvl.valuation import Dataset
from pydvl.valuation.methods._solve_least_core_problems import (
    LeastCoreProblem,
    lc_solve_problem,
)
from threadpoolctl import threadpool_limits


def main() -> None:
    inputs = np.load(sys.argv[1])
    n = inputs["coalitions"].shape[1]
    # With a row for the grand coalition, the solver uses the utility only for names.
    coalitions = np.vstack([inputs["coalitions"], np.ones(n)])
    problem = LeastCoreProblem(np.append(inputs["gains"], inputs["total"]), coalitions)
    utility = SimpleNamespace(training_data=Dataset(np.zeros((n, 1)), np.zeros(n)))
    with threadpool_limits(1):
        start_time = time.process_time()
        result = lc_solve_problem(problem, u=utility, algorithm="least core")
        seconds = time.process_time() - start_time
    print(json.dumps({"seconds": seconds, "values": result.values.tolist()}))


if __name__ == "__main__":
    main()
