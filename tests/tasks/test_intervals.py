import numpy as np
import pandas as pd
import pytest
from scipy import stats

from minilib import tasks

RUNS = pd.DataFrame(np.random.default_rng(0).exponential(size=(20, 2)), columns=[0, 5])


def test_bootstrap_interval_matches_scipy():
    actual = tasks.bootstrap_interval(RUNS)
    expected = stats.bootstrap([RUNS.to_numpy()], np.mean, method="percentile", rng=1)
    assert actual.index.tolist() == [0, 5]
    assert np.allclose(actual["mean"], RUNS.mean())
    assert np.allclose(
        actual[["low", "high"]].T, expected.confidence_interval, atol=0.03
    )
    assert np.allclose(tasks.bootstrap_interval(RUNS[5]), actual.loc[5])


def test_t_interval_matches_scipy_t_test():
    actual = tasks.t_interval(RUNS[0], 0.99)
    expected = stats.ttest_1samp(RUNS[0], 0).confidence_interval(0.99)
    assert (actual.low, actual.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    "compute_interval", [tasks.bootstrap_interval, tasks.t_interval]
)
def test_invalid_arguments_raise_with_the_parameter_name(compute_interval):
    with pytest.raises(ValueError, match="at least 2"):
        compute_interval([0.3])
    with pytest.raises(ValueError, match="confidence"):
        compute_interval([0.3, 0.4], 95)


def test_t_interval_of_equal_runs_has_zero_width():
    assert tasks.t_interval([0.5, 0.5, 0.5]).tolist() == [0.5, 0.5, 0.5]
