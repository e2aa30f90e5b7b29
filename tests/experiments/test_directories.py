"""Results directories that several runners or presets use."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from minilib.experiments import Grid, cli, read, run, runner

GRID = Grid(["diabetes"], ["knn"], ["tmc"], ["clean"], runs=1, orders=5)
# The presets "paper" and "book" differ in the steps of the curves that refit boosting.
SHARED_OPTIONS = "--datasets diabetes --models knn --methods random --directions high"
CLEAN_OPTIONS = f"{SHARED_OPTIONS} --labels clean --targets boosting"
NOISY_OPTIONS = f"{SHARED_OPTIONS} --labels noisy"
BLOCKED_RUNNER = """
import sys
from minilib.experiments import Grid, run, runner

def wait_for_input(job):
    print("started", file=sys.stderr, flush=True)
    input()

runner.run_job = wait_for_input
run(Grid(["diabetes"], ["knn"], ["tmc"], ["clean"], runs=1, orders=6), sys.argv[1])
"""


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Run a command in ``tmp_path``, and return its output."""
    monkeypatch.chdir(tmp_path)

    def run_and_capture(command):
        capsys.readouterr()
        cli.main(command.split())
        return capsys.readouterr().out.replace("\\", "/")

    return run_and_capture


def read_contents(directory):
    return sorted(path.read_bytes() for path in directory.rglob("*.npz"))


def test_active_runner_blocks_only_conflicting_runners_until_it_is_killed(tmp_path):
    command = [sys.executable, "-c", BLOCKED_RUNNER, str(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert "started\n" in process.stderr
            with pytest.raises(ValueError, match="in use by a runner.*'tmc with knn'"):
                run(GRID, tmp_path)
            assert not read_contents(tmp_path)
            assert len(run(replace(GRID, models=["logistic"]), tmp_path).entries) == 1
        finally:
            process.kill()
    assert run(GRID, tmp_path).settings["tmc with knn"]["draws"] == 5
    assert not list(tmp_path.rglob("*.json")) + list(tmp_path.rglob("*.lock"))


def test_results_stored_during_planning_are_checked(tmp_path, monkeypatch):
    run(replace(GRID, orders=6), tmp_path / "other")
    plan_jobs = runner.plan_jobs

    def plan_and_store(grid, directory, click):
        jobs = plan_jobs(grid, directory, click)
        shutil.copytree(tmp_path / "other", directory)
        return jobs

    monkeypatch.setattr(runner, "plan_jobs", plan_and_store)
    with pytest.raises(ValueError, match="holds results with other settings"):
        run(GRID, tmp_path / "out")


def test_separate_recovers_a_mixed_directory_without_loss(tmp_path, run_command):
    grids = [replace(GRID, models=["knn", "logistic"], orders=n) for n in (5, 10)]
    for index, grid in enumerate(grids):
        run(grid, f"runner-{index}")
        shutil.copytree(f"runner-{index}", "mixed", dirs_exist_ok=True)
    expected = read_contents(tmp_path / "mixed")
    with pytest.raises(ValueError, match='experiments separate --out "mixed"'):
        read("mixed")
    output = run_command("separate --out mixed")
    assert "mixed/separated-1\"\n    tmc with knn: {'draws': 10" in output
    for grid, directory in zip(grids, ["mixed", "mixed/separated-1"]):
        assert run(grid, directory).costs().draws.tolist() == [grid.orders] * 2
    assert "separated" not in run_command("separate --out mixed")
    assert read_contents(tmp_path / "mixed") == expected


def test_hidden_files_are_ignored(tmp_path):
    expected = run(GRID, tmp_path).values()
    (path,) = tmp_path.rglob("*.npz")
    path.with_name(f"._{path.name}").write_bytes(b"\x00\x05\x16\x07")
    assert run(GRID, tmp_path).values().equals(expected)


def test_paper_and_book_presets_use_separate_directories(run_command):
    for preset in ("book", "paper"):
        output = run_command(f"{preset} {CLEAN_OPTIONS} --runs 1")
        assert f"1 cells to compute into results/{preset}\n" in output
    output = run_command(f"book_transfer {CLEAN_OPTIONS} --runs 1")
    assert "0 cells to compute into results/book\n" in output


def test_summary_and_resampled_follow_the_book_preset(run_command):
    run_command(f"book {NOISY_OPTIONS} --runs 1")
    run_command(f"resampled {NOISY_OPTIONS} --runs 1")
    assert "resampled" in run_command("summary")
    assert not Path("results/paper").exists()


def test_book_preset_resumes_in_the_paper_directory(run_command):
    run_command(f"book {CLEAN_OPTIONS} --runs 1 --out results/paper")
    output = run_command(f"book {CLEAN_OPTIONS} --runs 2")
    assert "1 cells to compute into results/paper\n" in output
    for cell_count in (1, 0):
        output = run_command(f"paper {CLEAN_OPTIONS} --runs 1")
        assert f"{cell_count} cells to compute into results/paper-2\n" in output


def test_compatible_results_are_copied_from_a_conflicting_directory(run_command):
    run_command(f"paper {NOISY_OPTIONS} --runs 2")
    run_command(f"paper {CLEAN_OPTIONS} --runs 1")
    expected = read_contents(Path("results/paper"))
    output = run_command(f"book {CLEAN_OPTIONS} --labels clean noisy --runs 1")
    assert "1 cells to compute into results/book\n" in output
    assert read_contents(Path("results/paper")) == expected
