"""The stored baselines and recipe tables match what the code computes."""

from dataclasses import replace
from itertools import islice

import ch14_recipe as study
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import log_loss

import minilib as ml
from minilib.experiments import read, run

POINT_COUNT = 128  # in the training set of Diabetes


def test_stored_cell_is_reproduced_from_its_seed(tmp_path):
    grid = replace(study.GRID, datasets=["diabetes"], labels=["noisy"], runs=1)
    recomputed = run(grid, tmp_path)
    stored = read(study.BASELINES_DIRECTORY)
    assert recomputed.settings.items() <= stored.settings.items()
    filters = {
        "dataset": "diabetes",
        "splits": "resampled",
        "labels": "noisy",
        "run": 0,
    }
    for method in grid.methods:
        actual = recomputed.values(method=method, **filters).value
        expected = stored.values(method=method, **filters).value
        # Rounding on another processor may change a few predictions.
        max_distance = 0.02 * expected.std() * POINT_COUNT**0.5
        assert np.linalg.norm(actual - expected) <= max_distance, method
    assert recomputed.costs(**filters).evaluations.max() <= 500 * POINT_COUNT // 10


def test_stored_cutoffs_are_reproduced_from_their_seeds():
    row_count = 8
    actual = pd.DataFrame(islice(study.score_cutoffs("diabetes", None), row_count))
    stored = pd.read_csv(study.TABLES_DIRECTORY / "cutoffs.csv")
    expected = stored.query("dataset == 'diabetes'").head(row_count)
    assert np.allclose(actual.estimated_share, expected.estimated_share, atol=0.002)
    assert np.allclose(actual.flagged, expected.flagged, atol=1)


def test_influences_approximate_leave_one_out_loss_changes():
    split = ml.datasets.load("diabetes").split(seed=0)
    indices = np.arange(POINT_COUNT)

    def compute_loss(rows):
        model = clone(study.MODEL).fit(split.X_train[rows], split.y_train[rows])
        return log_loss(split.y_val, model.predict_proba(split.X_val))

    losses = np.array([compute_loss(indices != i) for i in indices])
    expected = losses - compute_loss(indices)
    actual = study.compute_influences(split)
    assert np.corrcoef(actual, expected)[0, 1] > 0.95
    assert 0.7 < actual.std() / expected.std() < 1.1
