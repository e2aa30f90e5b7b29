"""The computation in a worker. It takes and returns arrays, and accesses no file."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from time import thread_time

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from .._utils.progress import track_progress
from .._utils.typing import FloatArray
from ..datasets import Split
from ..games.data import DataGame
from ..tasks import coarse_steps, removal_scores
from .cells import Cell, apply_label_noise, build_game
from .method_spec import Trial
from .methods import METHODS
from .results_format import MODEL_PURPOSE, REMOVAL_PURPOSE
from .storage import Cost, Curve, Entry, Removal, Settings

WARM_UP_PREFIX_LENGTH = 50  # long enough to contain two classes and run the solver


@dataclass(frozen=True, eq=False, repr=False)
class Job:
    """The missing results of one cell, and the inputs for computing them."""

    cell: Cell
    seed: int
    settings: Settings
    split: Split  # with the true labels
    draw_counts: dict[str, int]  # for each method whose values are missing
    step_counts: dict[Removal, int | None]  # for each missing curve; None: every point
    stored_values: dict[str, FloatArray] = field(default_factory=dict)  # by method


def run_job(job: Job) -> Entry:
    """Compute the missing values, and then the missing removal curves."""
    split, flipped = apply_label_noise(job.cell, job.split, job.seed)
    with (
        threadpool_limits(1),  # for reproducible rounding, and a complete thread_time
        track_progress(0),  # the runner reports on cells, so the games show no bars
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        values, costs = _compute_values(job, split)
        curves = _compute_curves(job, split, job.stored_values | values)
    n_test = len(split.y_test)
    return Entry(job.cell, job.settings, flipped, n_test, values, costs, curves)


def _compute_values(
    job: Job, split: Split
) -> tuple[dict[str, FloatArray], dict[str, Cost]]:
    if not job.draw_counts:
        return {}, {}
    game = build_game(job.cell.model, split, job.cell.seed_for(MODEL_PURPOSE, job.seed))
    _load_compiled_code(game)
    timed_samples = {}
    values = {}
    costs = {}
    for name, draw_count in job.draw_counts.items():
        method = METHODS[name]
        if method.sample not in timed_samples:
            seed = job.cell.seed_for(method.sample.name, job.seed)
            trial = Trial(game, split, draw_count, seed)
            timed_samples[method.sample] = _time_call(method.sample.draw, trial)
        sample, sample_seconds = timed_samples[method.sample]
        result, own_seconds = _time_call(method.estimate, sample)
        # Round to the stored precision, so that a curve is the same whether it is
        # computed in this job or in a later one.
        values[name] = result.values.astype(np.float32).astype(float)
        evaluations = int(result.evaluations)
        costs[name] = Cost(draw_count, evaluations, sample_seconds, own_seconds)
    return values, costs


def _compute_curves(
    job: Job, split: Split, values: dict[str, FloatArray]
) -> dict[Removal, Curve]:
    seed = job.cell.seed_for(REMOVAL_PURPOSE, job.seed)

    @cache
    def build_test_game(target: str) -> DataGame:
        return build_game(target, split, seed, test=True)

    n = len(split.y_train)
    curves = {}
    for removal, step_count in job.step_counts.items():
        game = build_test_game(removal.target)
        highest_first = removal.direction == "high"
        steps = None if step_count is None else coarse_steps(n, step_count)
        accuracies = removal_scores(
            game, values[removal.method], highest_first, steps, seed
        )
        correct_counts = np.rint(accuracies.to_numpy() * len(split.y_test)).astype(int)
        curves[removal] = Curve(accuracies.index.to_numpy(), correct_counts)
    return curves


def _load_compiled_code(game: DataGame) -> None:
    """Evaluate ``game``, so that the first method's time excludes loading its code."""
    game.ends()
    game.prefixes([np.arange(min(game.n_players, WARM_UP_PREFIX_LENGTH))])


def _time_call[A, R](function: Callable[[A], R], argument: A) -> tuple[R, float]:
    """Return ``function(argument)`` and the CPU seconds that it took."""
    start_time = thread_time()
    result = function(argument)
    return result, round(thread_time() - start_time, 4)
