"""Study the paper's open questions (chapter 14; about 40 minutes). It resumes.

The runner stores values and curves, in a directory for each budget. Four tables are
then computed from those and from the paper's results.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import (
    ALL_DATASETS,
    BEYOND_DIRECTORY,
    BINARY_DATASETS,
    MULTICLASS_DATASETS,
    PAPER_DIRECTORY,
    Row,
    add_click_argument,
    compute_wads,
    load_cell_split,
    rank_within_classes,
    save_table,
    shuffle_within_classes,
)
from scipy.stats import spearmanr

from minilib import DataGame, classwise, experiments, tasks
from minilib._utils.typing import FloatArray
from minilib.experiments import Grid, beyond, cells
from minilib.experiments.storage import Entry
from minilib.tasks.ranking import argsort_with_random_ties


class Stage(NamedTuple):
    """One call of the experiment runner."""

    budget_name: str
    methods: Sequence[str]
    labels: Sequence[str]
    datasets: Sequence[str]
    run_count: int


# Each key names a directory. One permutation of 500 points takes 499 fits.
BUDGETS: dict[str, dict[str, Any]] = {
    "fits-5k": {"orders": 10, "subsets": 5_000},
    "fits-25k": {"orders": 50},
    "fits-125k": {"subsets": 125_000},
    "fits-250k": {"orders": 500},
}
CLEAN = ("clean",)
NOISY = ("noisy",)
STRATIFIED_METHODS = ("stratified", "stratified_beta")
PERMUTATION_METHODS = ("tmc", "beta", "cs")
SUBSET_METHODS = ("banzhaf", "cs_banzhaf", "least_core", "least_core_sizes")
BAND_METHODS = (*STRATIFIED_METHODS, *beyond.BANDS)  # these share one sample

STAGES = [
    Stage("fits-5k", ["cs_banzhaf"], CLEAN + NOISY, ALL_DATASETS, 5),
    Stage("fits-5k", list(beyond.BANZHAF_VARIANTS), NOISY, ALL_DATASETS, 2),
    Stage("fits-5k", PERMUTATION_METHODS + STRATIFIED_METHODS, CLEAN, ALL_DATASETS, 2),
    Stage("fits-25k", PERMUTATION_METHODS + STRATIFIED_METHODS, CLEAN, ALL_DATASETS, 2),
    Stage("fits-125k", SUBSET_METHODS, CLEAN + NOISY, ALL_DATASETS, 1),
    Stage("fits-250k", STRATIFIED_METHODS, CLEAN, ALL_DATASETS, 2),
    Stage("fits-250k", BAND_METHODS, NOISY, BINARY_DATASETS, 2),
    Stage("fits-250k", BAND_METHODS, NOISY, MULTICLASS_DATASETS, 1),  # the slowest fits
    Stage("fits-5k", list(beyond.LEAST_CORE_VARIANTS), CLEAN + NOISY, ALL_DATASETS, 2),
]
EXCLUDED_METHODS = {"random", "loo", "in_class"}
# These estimates are sample means, so the mean of several runs is a better estimate.
POOLABLE_METHODS = {
    *PERMUTATION_METHODS,
    *STRATIFIED_METHODS,
    "banzhaf",
    "cs_banzhaf",
    *beyond.BANZHAF_VARIANTS,
}
SIZE_SWEEP_METHODS = {"banzhaf", *beyond.BANZHAF_VARIANTS, *beyond.BANDS}
CLASS_CONTROL_METHODS = {  # by directory
    "paper": ["tmc", "cs", "banzhaf"],
    "fits-5k": ["cs_banzhaf"],
    "fits-125k": ["banzhaf", "cs_banzhaf"],
    "fits-250k": ["stratified"],
}
MAX_CLASS_CONTROL_RUNS = 5
TOP_PERCENTAGES = (5, 10, 20, 50)


@cache
def build_game(
    cell: cells.Cell, click_directory: str | None, test: bool = False
) -> DataGame:
    split, _ = load_cell_split(cell, click_directory)
    return cells.build_game(cell.model, split, 0, test)


class RunGroup:
    """The stored runs of one method on one dataset, at one budget."""

    def __init__(
        self,
        directory_name: str,
        method: str,
        entries: list[Entry],
        click_directory: str | None,
    ):
        self.directory_name = directory_name
        self.method = method
        self.click_directory = click_directory
        self.cell = entries[0].cell
        self.flipped = entries[0].flipped
        self.values = np.array([entry.values[method] for entry in entries])
        self.fit_count = np.mean([entry.costs[method].evaluations for entry in entries])
        self.game = build_game(self.cell, click_directory)

    def get_key_columns(self, pool_size: int = 1) -> Row:
        """Return the columns that every table starts with."""
        return {
            "dataset": self.cell.dataset,
            "labels": self.cell.labels,
            "method": self.method,
            "folder": self.directory_name,
            "pooled": pool_size,
            "fits": round(pool_size * self.fit_count),
        }

    def pool_runs(self, pool_size: int) -> FloatArray:
        """Return the means of disjoint groups of ``pool_size`` runs."""
        pool_count = len(self.values) // pool_size
        shape = pool_count, pool_size, self.game.n_players
        return self.values[: pool_count * pool_size].reshape(shape).mean(axis=1)

    def score_values(self, values: FloatArray) -> Row:
        """Return the AUC for noisy labels; for clean ones, WAD and first-half WAD."""
        if self.cell.labels == "noisy":
            return {"score": tasks.detection_auc(values, self.flipped)}
        test_game = build_game(self.cell, self.click_directory, test=True)
        wad, first_half_wad = compute_wads(test_game, values)
        return {"score": wad, "early": first_half_wad}


def load_run_groups(
    directory: Path, click_directory: str | None, datasets: Sequence[str] = ALL_DATASETS
) -> Iterator[RunGroup]:
    """Group the stored runs of logistic regression on the fixed split."""
    groups = defaultdict(list)
    for entry in experiments.read(directory).entries:
        cell = entry.cell
        is_selected = cell.model == "logistic" and cell.splits == "fixed"
        if is_selected and cell.dataset in datasets:
            for method in sorted(entry.values.keys() - EXCLUDED_METHODS):
                groups[cell.dataset, cell.labels, method].append(entry)
    for (_, _, method), entries in groups.items():
        yield RunGroup(directory.name, method, entries, click_directory)


def measure_stability(runs: RunGroup) -> Iterator[Row]:
    """Compare pairs of independent estimates. At each budget the pairs are disjoint."""
    if runs.cell.labels == "noisy":
        return
    classes = runs.game.player_classes
    pool_sizes = (1, 2, 5, 10) if runs.method in POOLABLE_METHODS else (1,)
    for pool_size in pool_sizes:
        means = runs.pool_runs(pool_size)
        for pair_index, pair in enumerate(zip(means[::2], means[1::2])):
            class_ranks = [rank_within_classes(values, classes) for values in pair]
            overlaps = tasks.rank_stability(pair, np.divide(TOP_PERCENTAGES, 100))
            yield runs.get_key_columns(pool_size) | {
                "pair": pair_index,
                "spearman": spearmanr(*pair).statistic,
                "spearman_within": spearmanr(*class_ranks).statistic,
                **{
                    f"top_{percentage}": overlap
                    for percentage, overlap in zip(TOP_PERCENTAGES, overlaps)
                },
            }


def score_pooled_values(runs: RunGroup) -> Iterator[Row]:
    """Score the means of many runs, which have less sampling error than one run."""
    if runs.method not in POOLABLE_METHODS or len(runs.values) <= 2:
        return
    for pool_size in sorted({5, len(runs.values)}):
        for pool_index, values in enumerate(runs.pool_runs(pool_size)):
            scores = runs.score_values(values)
            yield runs.get_key_columns(pool_size) | {"group": pool_index} | scores


def score_class_controls(runs: RunGroup) -> Iterator[Row]:
    """Measure how much of a score is due to the order of the classes."""
    if runs.method not in CLASS_CONTROL_METHODS.get(runs.directory_name, ()):
        return
    game = runs.game
    n = game.n_players
    classes = game.player_classes
    class_accuracies = game.class_scores(np.ones((1, n), bool))[0] / game.n_val
    for run, values in enumerate(runs.values[:MAX_CLASS_CONTROL_RUNS]):
        rng = np.random.default_rng(run)
        variants = {
            "plain": values,
            "within": rank_within_classes(values, classes),
            "shuffled": shuffle_within_classes(values, classes, rng),
        }
        if runs.method == "cs_banzhaf":
            rescaled = classwise.normalize_marginals(
                values[None], classes, class_accuracies
            )
            variants["rescaled"] = rescaled[0]
        for variant, variant_values in variants.items():
            top_classes = classes[argsort_with_random_ties(-variant_values)[: n // 10]]
            modal_class = np.bincount(top_classes).argmax()
            yield runs.get_key_columns() | {
                "run": run,
                "variant": variant,
                "score": runs.score_values(variant_values)["score"],
                "share_of_top": np.mean(top_classes == modal_class),
                "share_of_all": np.mean(classes == modal_class),
            }


def measure_separation(runs: RunGroup) -> Iterator[Row]:
    """Measure the gap between clean and flipped points, for a band of sizes or a p.

    The variance between runs is sampling noise. The remaining variance is that of the
    true values about their group's mean. Estimating either takes two runs.
    """
    if runs.cell.labels == "clean" or runs.method not in SIZE_SWEEP_METHODS:
        return
    clean_means = runs.values[:, ~runs.flipped].mean(axis=1)
    flipped_means = runs.values[:, runs.flipped].mean(axis=1)
    noise_std = value_std = np.nan
    if len(runs.values) > 1:
        means = np.where(runs.flipped, flipped_means[:, None], clean_means[:, None])
        residuals = runs.values - means
        noise_variance = residuals.var(axis=0, ddof=1).mean()
        noise_std = np.sqrt(noise_variance)
        value_std = np.sqrt(max(np.mean(residuals**2) - noise_variance, 0))
    for run, values in enumerate(runs.values):
        yield runs.get_key_columns() | {
            "run": run,
            "auc": runs.score_values(values)["score"],
            "gap": clean_means[run] - flipped_means[run],
            "noise": noise_std,
            "spread": value_std,
        }


TABLE_BUILDERS = {
    "stability": measure_stability,
    "pooled": score_pooled_values,
    "classes": score_class_controls,
    "sizes": measure_separation,
}


def write_tables(output_directory: Path, click_directory: str | None) -> None:
    directories = [PAPER_DIRECTORY, *(output_directory / name for name in BUDGETS)]
    groups = [
        runs
        for directory in directories
        for runs in load_run_groups(directory, click_directory)
    ]
    for name, build_rows in TABLE_BUILDERS.items():
        rows = [row for runs in groups for row in build_rows(runs)]
        save_table(rows, output_directory / f"{name}.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=BEYOND_DIRECTORY, metavar="DIRECTORY"
    )
    add_click_argument(parser)
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="local processes (1)"
    )
    args = parser.parse_args()
    try:
        for stage in STAGES:
            grid = Grid(
                stage.datasets,
                methods=stage.methods,
                labels=stage.labels,
                runs=stage.run_count,
                directions=["high"],
                **BUDGETS[stage.budget_name],
            )
            directory = args.out / stage.budget_name
            experiments.run(grid, directory, args.workers, click=args.click)
    except (ValueError, OSError) as error:
        parser.exit(1, f"error: {error}\n")
    write_tables(args.out, args.click)


if __name__ == "__main__":
    main()
