"""Time every public function and class, on a small and a large input.

    python benchmarks/every_call.py          # stores every_call.csv
    python benchmarks/every_call.py first    # stores first_call.csv
    python benchmarks/every_call.py TEXT     # only prints the calls that contain TEXT

Each call has a baseline, in the column ``floor``: the evaluations, predictions or
scikit-learn fits that it needs, or a similar job in NumPy. The games cost almost
nothing to evaluate, so their ratios measure overhead. The calls are in public_calls.py,
and those that are timed in a new process are in first_calls.py.
"""

import argparse
import ast
import inspect
import io
import re
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache
from operator import attrgetter

import first_calls
import matplotlib.pyplot as plt
import pandas as pd
import public_calls
from harness import ROOT_DIRECTORY, Job, measure_process_seconds, report_table
from threadpoolctl import threadpool_limits

import minilib as ml

type Timing = tuple[str, str, str, float, float]

COLUMNS = ["call", "input", "floor", "s", "floor_s"]
MIN_REPEAT_COUNT = 2  # the first run may import and compile
MAX_REPEAT_COUNT = 7
MIN_TOTAL_SECONDS = 0.1  # a faster call is repeated, to reduce timing noise

# The imports that a first call cannot avoid.
IMPORT_BASELINES = {
    "pass": first_calls.do_nothing,
    "import pandas": first_calls.import_pandas,
    "import pandas, cvxpy": first_calls.import_pandas_and_cvxpy,
    "import pandas, pylab": first_calls.import_pandas_and_pylab,
    "import pandas, sklearn": first_calls.import_pandas_and_sklearn,
}
FIRST_CALLS = {
    "import minilib": (first_calls.import_minilib, "pass"),
    "exact_shapley": (first_calls.call_exact_shapley, "import pandas"),
    "leverage_shap": (first_calls.call_leverage_shap, "import pandas"),
    "explain": (first_calls.call_explain, "import pandas"),
    "stratified_shapley": (first_calls.call_stratified_shapley, "import pandas"),
    "surrogate_shapley": (first_calls.call_surrogate_shapley, "import pandas"),
    "tasks.wad": (first_calls.call_wad, "import pandas"),
    "least_core": (first_calls.call_least_core, "import pandas, cvxpy"),
    "plots.bar": (first_calls.call_plot, "import pandas, pylab"),
    "knn_shapley": (first_calls.call_knn_shapley, "import pandas, sklearn"),
}
# Together these compile every numba kernel. Their baseline is a second run.
COMPILING_CALLS = {
    "tree_shap": first_calls.call_tree_shap,
    "logistic": first_calls.fit_logistic,
    "SVM": first_calls.fit_svm,
    "boosting": first_calls.fit_boosting,
    "k-NN": first_calls.fit_knn,
    "scaled k-NN": first_calls.fit_scaled_knn,
}


@cache
def parse_lambda_sources() -> dict[int, str]:
    """Return the body of each lambda in public_calls.py, by line number."""
    nodes = ast.walk(ast.parse(inspect.getsource(public_calls)))
    return {
        node.lineno: ast.unparse(node.body)
        for node in nodes
        if isinstance(node, ast.Lambda)
    }


def get_label(job: Job) -> str:
    source = parse_lambda_sources()[job.__code__.co_firstlineno]
    return re.sub(r"\bml\.", "", source)


def list_public_names() -> set[str]:
    """Return the names in ``minilib.__all__`` and in the manual's reference."""
    pages = ROOT_DIRECTORY.glob("docs/*.md")
    text = "\n".join(page.read_text("utf-8") for page in pages)
    entries = re.findall(r"^\.\. auto(?:function|class):: minilib\.(\S+)", text, re.M)
    return {*ml.__all__, *entries}


def find_untimed_names() -> list[str]:
    """Return the public functions and classes that are neither timed nor exempt."""
    source = "\n".join(parse_lambda_sources().values())
    timed = [attrgetter(name)(ml) for name in re.findall(r"\bml\.([\w.]+)", source)]
    covered_ids = set(map(id, timed + public_calls.EXEMPT_OBJECTS))
    untimed_names = []
    for name in sorted(list_public_names()):
        member = attrgetter(name)(ml)
        is_from_minilib = getattr(member, "__module__", "").startswith("minilib")
        if is_from_minilib and id(member) not in covered_ids:
            untimed_names.append(name)
    return untimed_names


def measure_call_seconds(job: Job) -> float:
    """Return the minimum CPU time of several runs."""
    timer = timeit.Timer(job, timer=time.process_time)
    with redirect_stdout(io.StringIO()):
        durations = timer.repeat(MIN_REPEAT_COUNT, number=1)
        while sum(durations) < MIN_TOTAL_SECONDS and len(durations) < MAX_REPEAT_COUNT:
            durations.append(timer.timeit(1))
    return min(durations)


def time_public_calls(label_filter: str) -> Iterator[Timing]:
    for size_name, size in public_calls.INPUT_SIZES.items():
        for baseline, calls in public_calls.build_call_groups(size):
            selected_calls = [call for call in calls if label_filter in get_label(call)]
            if not selected_calls:
                continue
            baseline_seconds = measure_call_seconds(baseline)
            for call in selected_calls:
                yield (
                    get_label(call),
                    size_name,
                    get_label(baseline),
                    measure_call_seconds(call),
                    baseline_seconds,
                )


def time_first_calls() -> Iterator[Timing]:
    baseline_seconds = {
        name: measure_process_seconds(job, repeat_count=2)
        for name, job in IMPORT_BASELINES.items()
    }
    for name, (job, baseline) in FIRST_CALLS.items():
        seconds = measure_process_seconds(job, repeat_count=2)
        yield name, "new process", baseline, seconds, baseline_seconds[baseline]
    for name, job in COMPILING_CALLS.items():
        with tempfile.TemporaryDirectory() as directory:
            cold_seconds = measure_process_seconds(job, 1, NUMBA_CACHE_DIR=directory)
            warm_seconds = measure_process_seconds(job, 1, NUMBA_CACHE_DIR=directory)
        yield name, "empty numba cache", "a second run", cold_seconds, warm_seconds


def build_table(timings: Iterator[Timing]) -> pd.DataFrame:
    with threadpool_limits(1):
        table = pd.DataFrame(timings, columns=COLUMNS)
    return table.assign(ratio=table.s / table.floor_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default="")
    text = parser.parse_args().text
    untimed_names = find_untimed_names()
    if untimed_names:
        sys.exit(
            "add to a CallGroup or to EXEMPT_OBJECTS in public_calls.py: "
            + ", ".join(untimed_names)
        )
    plt.switch_backend("agg")
    match text:
        case "":
            report_table("every_call", build_table(time_public_calls("")))
        case "first":
            report_table("first_call", build_table(time_first_calls()))
        case _:
            table = build_table(time_public_calls(text))
            print(table.drop(columns="floor").to_string(index=False))


if __name__ == "__main__":
    main()
