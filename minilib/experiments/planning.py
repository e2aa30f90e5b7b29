"""The jobs that complete a grid, given the results that are already stored."""

from dataclasses import replace
from functools import cache
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np

from .. import datasets
from . import results_format, storage
from .cells import (
    EMPTY_WORTH,
    MODELS,
    NOISE_RATE,
    Cell,
    build_split,
    compute_fingerprint,
)
from .grid import Grid
from .jobs import Job
from .methods import METHODS
from .storage import Entry, Removal, Settings

type StrPath = str | PathLike[str]

# The approximate cost of the least core's program, in the unit of `fit_microseconds`.
LEAST_CORE_SOLVER_COST = 2e6


def plan_jobs(
    grid: Grid, directory: Path, click_directory: StrPath | None = None
) -> list[Job]:
    """Return a job for each cell of ``grid`` that is incomplete in ``directory``.

    Raise ValueError if the settings of ``grid`` conflict with the stored ones.
    """
    entries = storage.load_entries(directory)
    all_jobs = build_jobs(grid, click_directory)
    settings = storage.merge_settings(all_jobs)
    storage.validate_settings(directory, entries.values(), settings)
    jobs = []
    for job in all_jobs:
        if job.cell in entries:
            job = _exclude_stored_results(job, entries[job.cell])
        if job.draw_counts or job.step_counts:
            jobs.append(job)
    return jobs


def build_jobs(grid: Grid, click_directory: StrPath | None = None) -> list[Job]:
    """Return the jobs of ``grid`` for an empty results directory."""

    @cache
    def load_dataset(name: str) -> tuple[datasets.Dataset, Settings]:
        data = datasets.load(name, click_directory if name == "click" else None)
        key = results_format.DATASET_SETTING.format(dataset=name)
        return data, {key: compute_fingerprint(data.X, data.y)}

    def load_split(cell: Cell) -> tuple[datasets.Split, Settings]:
        data, fingerprints = load_dataset(cell.dataset)
        split = build_split(cell, data, grid.seed)
        fingerprint = compute_fingerprint(
            *(split.X_train, split.y_train),
            *(split.X_val, split.y_val),
            *(split.X_test, split.y_test),
        )
        return split, fingerprints | {cell.split_name: fingerprint}

    splits = {}
    jobs = []
    for cell in dict.fromkeys(grid.iter_cells()):
        if cell.split_name not in splits:
            splits[cell.split_name] = load_split(cell)
        split, fingerprints = splits[cell.split_name]
        draw_counts = _get_draw_counts(grid, cell)
        step_counts = _get_step_counts(grid, cell)
        settings = fingerprints | _build_settings(grid, cell, draw_counts, step_counts)
        jobs.append(Job(cell, grid.seed, settings, split, draw_counts, step_counts))
    return jobs


def estimate_cost(job: Job) -> float:
    """Return an approximate relative cost, for estimating the remaining time."""
    n = len(job.split.y_train)
    class_count = len(np.unique(job.split.y_train))
    samples = {METHODS[name].sample: count for name, count in job.draw_counts.items()}
    fit_count = sum(
        draw_count * (n if sample.budget_field == "orders" else 2) + n
        for sample, draw_count in samples.items()
    )
    valuation_cost = fit_count * MODELS[job.cell.model].fit_microseconds
    removal_cost = sum(
        2 * (step_count or n) * MODELS[removal.target].fit_microseconds
        for removal, step_count in job.step_counts.items()
    )
    classifier_count = class_count if class_count > 2 else 1
    solver_cost = LEAST_CORE_SOLVER_COST if "least_core" in job.draw_counts else 0
    return n * ((valuation_cost + removal_cost) * classifier_count + solver_cost)


def _get_draw_counts(grid: Grid, cell: Cell) -> dict[str, int]:
    """Return the number of draws for each method that ``cell`` needs."""
    draw_counts = {}
    for name in grid.methods:
        # Noisy labels are for detection alone, which needs only the rankings.
        if cell.labels == "clean" or METHODS[name].is_ranking:
            field = METHODS[name].sample.budget_field
            draw_counts[name] = grid.get_choice(field, cell.model) if field else 0
    return draw_counts


def _get_step_counts(grid: Grid, cell: Cell) -> dict[Removal, int | None]:
    """Return the maximum number of steps for each removal curve that ``cell`` needs."""
    if cell.labels != "clean":
        return {}
    methods = [name for name in grid.methods if METHODS[name].is_ranking]
    targets = [cell.model if target == "own" else target for target in grid.targets]
    return {
        Removal(method, target, direction): grid.get_choice("steps", target)
        for method, target, direction in product(methods, targets, grid.directions)
    }


def _build_settings(
    grid: Grid,
    cell: Cell,
    draw_counts: dict[str, int],
    step_counts: dict[Removal, int | None],
) -> Settings:
    settings: Settings = {
        results_format.SEED_SETTING: grid.seed,
        results_format.NOISE_RATE_SETTING: NOISE_RATE,
        results_format.EMPTY_WORTH_SETTING: EMPTY_WORTH,
    }
    for name, count in draw_counts.items():
        key = results_format.METHOD_SETTING.format(method=name, model=cell.model)
        settings[key] = {results_format.DRAW_COUNT_KEY: count} | METHODS[name].options
    for removal, step_count in step_counts.items():
        key = results_format.STEPS_SETTING.format(target=removal.target)
        settings[key] = step_count or results_format.ALL_STEPS
    return settings


def _exclude_stored_results(job: Job, stored: Entry) -> Job:
    return replace(
        job,
        draw_counts={
            method: count
            for method, count in job.draw_counts.items()
            if method not in stored.values
        },
        step_counts={
            removal: count
            for removal, count in job.step_counts.items()
            if removal not in stored.curves
        },
        stored_values=stored.values,
    )
