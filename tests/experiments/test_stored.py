"""The committed results of the book equal what the code computes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from minilib.experiments import PRESETS, read, run
from minilib.experiments.planning import plan_jobs

RESULTS_DIRECTORY = Path(__file__).parents[2] / "book" / "results" / "paper"
MAX_TOTAL_BYTES = 25e6

# Bounds on the RMS error, relative to the standard deviation of the values. Rounding on
# another processor may change a few predictions; another seed gives 0.4 or more.
DEFAULT_TOLERANCE = 0.02
TOLERANCES = {"loo": 0.25, "least_core": 0.25}


def test_recomputed_cells_match_the_stored_cells(tmp_path):
    grid = replace(PRESETS["book"], datasets=["diabetes"], models=["logistic"], runs=1)
    stored = read(RESULTS_DIRECTORY)
    recomputed = run(grid, tmp_path)
    assert recomputed.settings.items() <= stored.settings.items()
    where = {"dataset": "diabetes", "model": "logistic", "run": 0}
    valuations = recomputed.values(labels=None).groupby(["method", "labels"])
    for (method, labels), actual in valuations:
        expected = stored.values(method=method, labels=labels, **where)
        assert np.array_equal(actual.flipped, expected.flipped)
        errors = actual.value.to_numpy() - expected.value.to_numpy()
        tolerance = TOLERANCES.get(method, DEFAULT_TOLERANCE) * expected.value.std()
        assert np.sqrt(np.mean(errors**2)) <= tolerance, (method, labels)
    for score in ("wad", "auc"):
        actual = getattr(recomputed, score)(**where).set_index("method")[score]
        expected = getattr(stored, score)(**where).set_index("method")[score]
        assert (actual - expected).abs().max(skipna=False) < 0.02


@pytest.mark.parametrize("preset", ["book", "book_transfer"])
def test_book_preset_has_no_missing_results(preset):
    bundled_datasets = [name for name in PRESETS[preset].datasets if name != "click"]
    grid = replace(PRESETS[preset], datasets=bundled_datasets)
    assert plan_jobs(grid, RESULTS_DIRECTORY) == []


def test_stored_results_are_within_the_size_limit():
    paths = RESULTS_DIRECTORY.rglob("*.npz")
    assert 0 < sum(path.stat().st_size for path in paths) < MAX_TOTAL_BYTES
