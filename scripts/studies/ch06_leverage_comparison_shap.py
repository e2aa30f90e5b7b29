"""Run the shap library on the games of ch06_leverage_comparison.py (chapter 6).

It needs shap: run `make peers`, and then this script with .venv-shap/bin/python.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import shap
from ch06_leverage_comparison import (
    BASE_BUDGET,
    DATASETS,
    RUN_COUNT,
    compute_relative_error,
    draw_explained_row,
    fit_boosting,
    load_regression_data,
)
from common import RESULTS_DIRECTORY, Row

import minilib as ml
from minilib._utils.typing import CoalitionMatrix, FloatArray
from minilib.rows import RowSample


def solve_regression(
    game: ml.Game, coalitions: CoalitionMatrix, weights: FloatArray
) -> FloatArray:
    """Estimate Shapley values from these weighted rows, with minilib's solver."""
    sample = RowSample(
        coalitions,
        game(coalitions),
        *game.ends(),
        game.names,
        weights,
        np.zeros(len(coalitions)),
    )
    return ml.regression.estimate(sample).values


def pair_middle_rows(
    coalitions: CoalitionMatrix, weights: FloatArray
) -> tuple[CoalitionMatrix, FloatArray]:
    """Replace every second row of size n/2 by the complement of the previous one."""
    coalitions = coalitions.copy()
    weights = weights.copy()
    middle_indices = np.flatnonzero(2 * coalitions.sum(axis=1) == coalitions.shape[1])
    first = middle_indices[:-1:2]
    second = middle_indices[1::2]
    coalitions[second] = ~coalitions[first]
    weights[first] = weights[second] = (weights[first] + weights[second]) / 2
    return coalitions, weights


def measure_errors(dataset: str) -> Iterator[Row]:
    """Yield each run's error at 10n evaluations, before and after pairing size n/2."""
    X, y = load_regression_data(dataset)
    model = fit_boosting(X, y)
    baseline = X.mean(axis=0)
    sample_size = BASE_BUDGET * X.shape[1] - 2  # less the empty and grand coalitions
    explainer = shap.KernelExplainer(model.predict, baseline[None])
    for run in range(RUN_COUNT):
        x, _ = draw_explained_row(X, dataset, run)
        phi = ml.tree_shap(model, x, baseline).values[0]
        np.random.seed(run)  # noqa: NPY002 (shap draws from the global generator)
        estimate = explainer.shap_values(x, nsamples=sample_size, l1_reg=False)
        coalitions = explainer.maskMatrix.astype(bool)
        weights = explainer.kernelWeights
        game = ml.FeatureGame(model.predict, x, baseline)

        # The two solvers agree, so any difference in error is due to sampling.
        np.testing.assert_allclose(
            solve_regression(game, coalitions, weights),
            estimate,
            atol=1e-6 * np.abs(phi).max(),
        )
        paired_estimate = solve_regression(game, *pair_middle_rows(coalitions, weights))
        sampled_keys = set(map(bytes, coalitions))
        yield {
            "dataset": dataset,
            "version": shap.__version__,
            "error": compute_relative_error(estimate, phi),
            "repaired": compute_relative_error(paired_estimate, phi),
            "unpaired": np.mean([bytes(S) not in sampled_keys for S in ~coalitions]),
        }


def main() -> None:
    runs = pd.DataFrame(row for name in DATASETS for row in measure_errors(name))
    means = runs.groupby(["dataset", "version"], sort=False).mean()
    means.to_csv(
        RESULTS_DIRECTORY / "leverage_comparison_shap.csv", float_format="%.4g"
    )


if __name__ == "__main__":
    main()
