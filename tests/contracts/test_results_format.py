"""Results that the release stored in format 1 can be read, resumed and recomputed.

The release (commit 3e390cc) wrote everything in ``results_format_1``: the three calls
of `run` in ``STORED_GRIDS``, and ``expected.json``. Never regenerate these files.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from minilib.experiments import Grid, read, results_format, run
from minilib.experiments.methods import METHODS
from minilib.experiments.planning import build_jobs, plan_jobs

DIRECTORY = Path(__file__).parent / "results_format_1"
EXPECTED = json.loads((DIRECTORY / "expected.json").read_text())

GRID = Grid(
    datasets=["diabetes"],
    models=["knn"],
    methods=["random", "tmc", "beta", "cs", "banzhaf_30", "sizes_25_40", "knn_shapley"],
    splits=["fixed", "resampled"],
    directions=["high"],
    runs=1,
    orders=20,
    subsets=100,
    steps=8,
    seed=3,
)
# Of the four cells of GRID, one is complete, one is partial and two are missing.
STORED_GRIDS = [
    replace(GRID, splits=["fixed"], labels=["clean"], methods=["random", "tmc"]),
    replace(GRID, splits=["fixed"], labels=["clean"], methods=["cs"]),
    replace(GRID, splits=["resampled"], labels=["noisy"]),
]


def read_files(directory):
    """Return the contents of each results file, by relative path."""
    paths = directory.rglob("*.npz")
    return {path.relative_to(directory): path.read_bytes() for path in paths}


def load_arrays(path):
    """Return the header without its CPU times, and the other arrays by name."""
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").item())
    for record in header["values"]:
        del record["sample_seconds"], record["own_seconds"]
    return header, arrays


@pytest.fixture(scope="module")
def all_methods_job():
    return build_jobs(replace(GRID, methods=list(METHODS)))[0]


def test_stored_directory_is_read_completely():
    results = read(DIRECTORY)
    values = results.values(splits=None, labels=None)
    assert values.groupby(["splits", "labels"]).size().to_dict() == {
        ("fixed", "clean"): 3 * 128,
        ("resampled", "noisy"): 7 * 128,
    }
    assert values.flipped.sum() == 7 * round(0.2 * 128)
    costs = results.costs(splits="resampled").set_index("method")
    assert list(costs.index) == GRID.methods
    assert list(costs.draws) == [0, 20, 20, 20, 100, 20, 0]
    wad = results.wad().set_index("method").wad
    assert wad.to_dict() == pytest.approx(EXPECTED["wad"])
    auc = results.auc(splits="resampled").set_index("method").auc
    assert auc.to_dict() == pytest.approx(EXPECTED["auc"])


def test_runner_resumes_with_only_the_missing_results(tmp_path):
    directory = shutil.copytree(DIRECTORY, tmp_path / "results")
    missing = {
        (job.cell.splits, job.cell.labels): list(job.draw_counts)
        for job in plan_jobs(GRID, directory)
    }
    assert missing == {
        ("fixed", "clean"): ["beta", "banzhaf_30", "sizes_25_40", "knn_shapley"],
        ("fixed", "noisy"): GRID.methods,
        ("resampled", "clean"): GRID.methods,
    }
    results = run(GRID, directory)
    assert len(results.costs(splits=None)) == 4 * len(GRID.methods)
    assert results.settings.items() >= read(DIRECTORY).settings.items()
    assert read_files(directory).items() > read_files(DIRECTORY).items()
    assert plan_jobs(GRID, directory) == []


def test_recomputed_files_equal_the_stored_files(tmp_path):
    for grid in STORED_GRIDS:
        run(grid, tmp_path)
    assert read_files(tmp_path).keys() == read_files(DIRECTORY).keys()
    for path in read_files(DIRECTORY):
        actual_header, actual = load_arrays(tmp_path / path)
        expected_header, expected = load_arrays(DIRECTORY / path)
        assert actual_header == expected_header
        assert actual.keys() == expected.keys()
        assert_array_equal(actual["flipped"], expected["flipped"], strict=True)
        assert_array_equal(actual["curves"], expected["curves"], strict=True)
        assert_allclose(actual["values"], expected["values"], atol=1e-7, strict=True)


@pytest.mark.parametrize("method", EXPECTED["methods"])
def test_method_keeps_its_stored_settings_and_seed(method, all_methods_job):
    actual = {
        "settings": all_methods_job.settings[f"{method} with knn"],
        "seed": all_methods_job.cell.seed_for(METHODS[method].sample.name, GRID.seed),
    }
    assert actual == EXPECTED["methods"][method]


def test_model_removal_and_detection_keep_their_seeds(all_methods_job):
    purposes = [
        results_format.MODEL_PURPOSE,
        results_format.REMOVAL_PURPOSE,
        results_format.DETECTION_PURPOSE,
    ]
    cell = all_methods_job.cell
    actual = {purpose: cell.seed_for(purpose, GRID.seed) for purpose in purposes}
    assert actual == EXPECTED["seeds"]
