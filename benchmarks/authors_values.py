"""Compare our values with those stored by Semmler and de Benito Delgado (2024).

    python benchmarks/authors_values.py DIRECTORY

DIRECTORY holds one .npz per dataset, with X_train, y_train, X_val, y_val and the
authors' values_loo, values_tmc, values_beta and values_cs for logistic regression.
Sampled values are noisy, so the correlation between two of our seeds bounds the
correlation that we can expect with theirs. It is reported beside each figure.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, report_table
from scipy.stats import spearmanr

import minilib as ml

# The paper's settings.
PERMUTATION_COUNT = 500
TRUNCATION_TOLERANCE = 1e-4


def estimate_values(game: ml.DataGame, method: str, seed: int) -> ml.Values:
    if method == "cs":
        budget = ml.classwise.cost_of_rounds(game, PERMUTATION_COUNT)
        return ml.cs_shapley(
            game,
            budget,
            contexts="sizes",
            normalize=True,
            truncate=TRUNCATION_TOLERANCE,
            seed=seed,
        )
    budget = ml.samples.cost_of_orders(game.n_players, PERMUTATION_COUNT)
    if method == "tmc":
        return ml.permutation_shapley(game, budget, TRUNCATION_TOLERANCE, seed=seed)
    return ml.beta_shapley(game, budget, 16, 1, sampling="permutations", seed=seed)


def compare_values(path: Path) -> Iterator[Row]:
    stored = np.load(path)
    data = stored["X_train"], stored["y_train"], stored["X_val"], stored["y_val"]
    game = ml.DataGame(ml.models.paper_logistic(), *data, empty=0.0)
    # Their leave-one-out values are rescaled, so only the signs can be compared.
    signs_match = np.sign(ml.leave_one_out(game).values) == np.sign(
        stored["values_loo"]
    )
    yield {"method": "loo", "with_authors": signs_match.mean(), "between_seeds": 1.0}
    for method in ("tmc", "beta", "cs"):
        author_values = stored[f"values_{method}"]
        runs = [estimate_values(game, method, seed).values for seed in (0, 1)]
        correlations = spearmanr(np.column_stack([author_values, *runs])).statistic
        yield {
            "method": method,
            "with_authors": correlations[0, 1:].mean(),
            "between_seeds": correlations[1, 2],
            "our_sum": np.mean(runs, axis=0).sum(),
            "their_sum": author_values.sum(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    paths = sorted(directory.glob("*.npz"))
    if not paths:
        parser.error(f"directory {directory} contains no .npz file")
    rows = []
    for path in paths:
        rows += [{"dataset": path.stem} | row for row in compare_values(path)]
        print(f"finished {path.stem}", file=sys.stderr)
    report_table("authors_values", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
