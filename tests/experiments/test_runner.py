"""The runner, its storage and its command line."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler

import minilib as ml
from minilib import models, permutation, samples, tasks, weights
from minilib.datasets.click import FEATURES
from minilib.experiments import PRESETS, Grid, cli, read, run, storage
from minilib.experiments.cells import Cell

GRID = Grid(datasets=["diabetes"], models=["knn"], runs=4, orders=20, subsets=300)
COMMAND = "quick --datasets diabetes --models knn --runs 4 --orders 20 --subsets 300"
SINGLE_CELL_GRID = replace(GRID, runs=1, labels=["clean"], methods=["tmc"])
TIMEOUT_SECONDS = 180


@pytest.fixture(scope="module")
def complete_directory(tmp_path_factory):
    """A directory with all the results of GRID."""
    directory = tmp_path_factory.mktemp("results")
    run(GRID, directory)
    return directory


def sort_table(table):
    keys = ["labels", "run", "method"]
    return table.sort_values(keys, kind="stable", ignore_index=True)


def assert_results_equal(actual, expected):
    for name in ("values", "curves"):
        actual_table = sort_table(getattr(actual, name)(labels=None))
        expected_table = sort_table(getattr(expected, name)(labels=None))
        assert len(actual_table)
        pd.testing.assert_frame_equal(actual_table, expected_table, check_exact=True)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.glob("*/*/*.npz")}


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_stored_cell_equals_direct_library_calls(complete_directory):
    split = ml.datasets.load("diabetes").split(0)
    cell = Cell("diabetes", "knn", "fixed", "clean", 1)
    scale = StandardScaler().fit(split.X_train).transform
    train = scale(split.X_train), split.y_train
    game = ml.DataGame(
        models.paper_knn(), *train, scale(split.X_val), split.y_val, empty=0.0
    )
    order_budget = samples.cost_of_orders(128, 20)
    round_budget = 1 + 20 * 130
    purposes = "orders", "rounds", "subsets", "removal"
    seeds = {name: cell.seed_for(name, 0) for name in purposes}
    expected = {
        "loo": ml.leave_one_out(game),
        "tmc": ml.permutation_shapley(game, order_budget, 1e-4, seed=seeds["orders"]),
        "beta": permutation.estimate(
            samples.draw_orders(game, order_budget, seed=seeds["orders"]),
            weights.beta(128, 16, 1),
        ),
        "cs": ml.cs_shapley(game, round_budget, "sizes", True, 1e-4, seeds["rounds"]),
        "banzhaf": ml.msr_banzhaf(game, 302, seed=seeds["subsets"]),
        "least_core": ml.least_core(game, 302, "uniform", seeds["subsets"]),
    }
    results = read(complete_directory)
    for method, values in expected.items():
        stored = results.values(method=method, run=1).value
        assert np.allclose(stored, values, atol=1e-7)
        cost = results.costs(method=method, run=1, labels="clean")
        assert cost.evaluations.item() == values.evaluations
    test = scale(split.X_test), split.y_test
    for direction in ("high", "low"):
        curve = tasks.removal_curve(
            models.paper_knn(),
            expected["beta"],
            *train,
            *test,
            direction == "high",
            seed=seeds["removal"],
        )
        where = {"method": "beta", "run": 1, "direction": direction}
        assert np.allclose(results.curves(**where).accuracy, curve)
        assert results.wad(**where).wad.item() == pytest.approx(tasks.wad(curve))
    noisy = results.values(method="beta", run=1, labels="noisy")
    tie_break_seed = replace(cell, labels="noisy").seed_for("detection", 0)
    auc = tasks.detection_auc(noisy.value, noisy.flipped, tie_break_seed)
    assert results.auc(method="beta", run=1).auc.item() == pytest.approx(auc)


def test_runs_share_flipped_labels_but_not_samples(complete_directory):
    table = read(complete_directory).values(method="tmc", labels="noisy")
    assert set(table.groupby("point").flipped.sum()) == {0, 4}
    assert table.flipped.sum() == 4 * round(0.2 * 128)
    assert len(table.pivot(index="run", columns="point").drop_duplicates()) == 4


def test_resampled_splits_differ_by_run_and_are_filtered_separately(tmp_path):
    grid = replace(
        SINGLE_CELL_GRID, methods=["loo"], splits=["fixed", "resampled"], runs=2
    )
    results = run(grid, tmp_path)
    for table, distinct_count in (
        (results.values(), 1),
        (results.values(splits="resampled"), 2),
    ):
        runs = table.pivot(index="run", columns="point", values="value")
        assert len(runs.drop_duplicates()) == distinct_count


def test_adding_methods_and_targets_reuses_stored_values(complete_directory, tmp_path):
    run(replace(SINGLE_CELL_GRID, methods=["beta"]), tmp_path)
    before = read_files(tmp_path)
    costs = read(tmp_path).costs()
    extended_grid = replace(
        SINGLE_CELL_GRID,
        methods=["tmc", "beta"],
        targets=["own", "mlp"],
        steps={"mlp": 3},
    )
    results = run(extended_grid, tmp_path)
    assert before.items() < read_files(tmp_path).items()
    assert results.costs(method="beta").equals(costs)
    assert set(results.curves(target="mlp").removed) == {0, 30, 122}
    for method in ("tmc", "beta"):
        where = {"run": 0, "method": method}
        assert results.curves(**where).equals(read(complete_directory).curves(**where))
    after = read_files(tmp_path)
    run(extended_grid, tmp_path)
    assert read_files(tmp_path) == after


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"orders": 21, "runs": 5}, "'tmc with knn' is {'draws': 20"),
        ({"orders": 21, "datasets": ["cpu"]}, "'tmc with knn'"),
        ({"steps": 10}, "'steps for knn' is all"),
        ({"seed": 1, "datasets": ["cpu"]}, "'seed' is 0"),
    ],
)
def test_conflicting_settings_raise_before_any_file_is_written(
    complete_directory, change, message
):
    before = read_files(complete_directory)
    with pytest.raises(ValueError, match=message):
        run(replace(GRID, **change), complete_directory)
    assert read_files(complete_directory) == before


def test_changed_data_raises_and_settings_contain_no_path(tmp_path):
    rng = np.random.default_rng(0)
    grid = replace(SINGLE_CELL_GRID, datasets=["click"])
    table = pd.DataFrame(rng.random((120, 9)), columns=FEATURES).assign(
        click=[0, 1] * 60
    )
    table.to_csv(tmp_path / "click.csv")
    results = run(grid, tmp_path / "out", click=tmp_path)
    assert tmp_path.name not in str(results.settings)
    table.assign(depth=1).to_csv(tmp_path / "click.csv")
    with pytest.raises(ValueError, match="'table click' is"):
        run(replace(grid, splits=["resampled"]), tmp_path / "out", click=tmp_path)


def test_read_rejects_conflicting_truncated_and_unsupported_files(
    complete_directory, tmp_path, monkeypatch
):
    run(replace(SINGLE_CELL_GRID, orders=5), tmp_path / "mixed")
    shutil.copytree(complete_directory, tmp_path / "mixed", dirs_exist_ok=True)
    with pytest.raises(ValueError, match="conflicts with the other results"):
        read(tmp_path / "mixed")
    path, contents = min(
        read_files(shutil.copytree(complete_directory, tmp_path / "truncated")).items()
    )
    path.write_bytes(contents[:-100])
    with pytest.raises(ValueError, match=f"{path.name} is damaged"):
        read(tmp_path / "truncated")
    monkeypatch.setattr("minilib.experiments.results_format.VERSION", 0)
    with pytest.raises(ValueError, match="has format 1"):
        read(complete_directory)


def test_interrupted_write_leaves_no_results_file(tmp_path, monkeypatch):
    def raise_interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", raise_interrupt)
        run(SINGLE_CELL_GRID, tmp_path)
    assert not storage.load_entries(tmp_path)
    assert len(run(SINGLE_CELL_GRID, tmp_path).values()) == 128


def test_killed_run_resumes_with_two_workers_to_equal_results(
    complete_directory, tmp_path, capsys
):
    arguments = [*COMMAND.split(), "--out", str(tmp_path)]
    with subprocess.Popen(
        [sys.executable, "-m", "minilib.experiments", *arguments]
    ) as process:
        try:
            wait_until(lambda: read_files(tmp_path))
        finally:
            process.kill()
    assert len(read_files(tmp_path)) < 8
    cli.main([*arguments, "--workers", "2"])
    assert_results_equal(read(tmp_path), read(complete_directory))
    assert "0:00:00 left\nWAD" in capsys.readouterr().out


def test_dask_results_are_equal_after_worker_failure(complete_directory, tmp_path):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        processes=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    address = cluster.scheduler_address
    output_directory = tmp_path / "out"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address]
    command += [
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        "--no-dashboard",
    ]
    command += [
        "--dashboard-address",
        "127.0.0.1:0",
        "--local-directory",
        str(tmp_path),
    ]
    workers = {name: subprocess.Popen([*command, "--name", name]) for name in "ab"}

    def get_busy_worker_names():
        states = list(cluster.scheduler.workers.values())
        return [state.name for state in states if state.processing]

    with ThreadPoolExecutor() as executor, cluster:
        try:
            wait_until(lambda: len(cluster.scheduler.workers) == 2)
            arguments = [
                *COMMAND.split(),
                "--out",
                str(output_directory),
                "--scheduler",
                address,
            ]
            future = executor.submit(cli.main, arguments)
            wait_until(lambda: read_files(output_directory) or future.done())
            workers[get_busy_worker_names()[0]].kill()
            future.result(timeout=TIMEOUT_SECONDS)
            assert len(cluster.scheduler.workers) == 1
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()
    assert_results_equal(read(output_directory), read(complete_directory))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("quick --datasets iris", "datasets must be a list of some of diabetes"),
        ("paper --models mlp", "models must be"),
        ("quick --runs 0", "runs must be at least 1"),
        ("quick --workers 0", "workers must be at least 1"),
        ("paper --click nowhere", "nowhere has neither"),
        ("summary", "holds no results"),
    ],
)
def test_cli_reports_invalid_arguments(arguments, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        cli.main([*arguments.split(), "--out", str(tmp_path)])


@pytest.mark.parametrize("change", [{"models": []}, {"models": "knn"}, {"labels": {}}])
def test_grid_rejects_empty_and_non_list_choices(change):
    with pytest.raises(ValueError, match="must be a list"):
        Grid(**change)


def test_grid_converts_whole_floats_to_integers(tmp_path):
    counts = {"runs": 2.0, "orders": {"knn": 5.0}, "steps": np.int64(3), "seed": 1.0}
    actual = run(replace(SINGLE_CELL_GRID, **counts), tmp_path / "floats")
    grid = replace(SINGLE_CELL_GRID, runs=2, orders=5, steps=3, seed=1)
    assert_results_equal(actual, run(grid, tmp_path / "integers"))


def test_grid_keeps_a_large_seed_exact(tmp_path):
    seed = 2**64 + 1
    assert run(replace(SINGLE_CELL_GRID, seed=seed), tmp_path).settings["seed"] == seed


@pytest.mark.parametrize("change", [{"steps": {"own": 5}}, {"runs": {"knn": 2}}])
def test_grid_rejects_unknown_and_missing_models_in_a_dict(change):
    with pytest.raises(ValueError, match="must have keys among logistic"):
        Grid(**change)


def test_paper_preset_yields_cells_in_run_order():
    cells = [cell for cell in PRESETS["paper"].iter_cells() if cell.model == "logistic"]
    assert [cell.run for cell in cells] == np.repeat(range(20), 9 * 2).tolist()


def test_filters_select_rows_and_reject_unknown_columns(complete_directory):
    results = read(complete_directory)
    assert len(results.wad(method=["tmc", "cs"], run=range(3))) == 6
    assert results.curves(target="svm").empty
    with pytest.raises(TypeError, match="not methods"):
        results.wad(methods="tmc")
