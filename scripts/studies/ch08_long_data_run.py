"""Value two training sets from 10,000 permutations each (chapters 8 and 9).

It takes about a minute, and writes two files: each point's Shapley value, and the
signal and noise of marginal contributions by size of coalition.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from common import RESULTS_DIRECTORY, Row, get_game_data, save_table

import minilib as ml
from minilib.samples import OrderSample, cost_of_orders, draw_orders

DATASETS = ["cpu", "wine_imbalanced"]
PERMUTATION_COUNT = 10_000
SIZE_BIN_EDGES = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 500]


def decompose_variance(sample: OrderSample) -> Iterator[Row]:
    """Yield the std of the marginals between and within points, per bin of sizes."""
    marginals = np.diff(sample.worths)
    marginals -= marginals.mean(axis=0)  # a term common to all points affects no rank
    for start, stop in pairwise(SIZE_BIN_EDGES):
        players = sample.orders[:, start:stop].ravel()
        groups = pd.Series(marginals[:, start:stop].ravel()).groupby(players)
        sampling_variance = (groups.var() / groups.count()).mean()
        between_variance = groups.mean().var() - sampling_variance
        yield {
            "smallest": start,
            "largest": stop - 1,
            "signal": np.sqrt(max(between_variance, 0)),
            "noise": np.sqrt(groups.var().mean()),
        }


def main() -> None:
    values = pd.DataFrame()
    size_rows = []
    for name in DATASETS:
        split = ml.datasets.load(name).split(seed=0)
        game = ml.DataGame(ml.models.logistic(), *get_game_data(split))
        budget = cost_of_orders(game.n_players, PERMUTATION_COUNT)
        sample = draw_orders(game, budget, seed=1000)
        values[name] = ml.permutation.estimate(sample).values
        size_rows += [{"dataset": name} | row for row in decompose_variance(sample)]
    save_table(values.to_dict("records"), RESULTS_DIRECTORY / "long_data_run.csv")
    save_table(size_rows, RESULTS_DIRECTORY / "long_data_run_sizes.csv")


if __name__ == "__main__":
    main()
