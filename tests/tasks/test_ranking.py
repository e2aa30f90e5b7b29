import numpy as np
import pytest

from minilib import tasks


def test_rank_stability_is_the_intersection_of_the_top_sets():
    rng = np.random.default_rng(0)
    runs = np.arange(100) + 10 * rng.normal(size=(4, 100))
    stability = tasks.rank_stability(runs, np.arange(1, 51) / 100)
    for k, actual in enumerate(stability, start=1):
        top_sets = [set(np.argsort(-run)[:k]) for run in runs]
        assert actual == len(set.intersection(*top_sets)) / k


def test_equal_values_have_the_stability_of_random_rankings():
    stability = tasks.rank_stability(np.zeros((2, 4000)), [0.5, 1])
    assert stability.tolist() == pytest.approx([0.5, 1], abs=0.04)


@pytest.mark.parametrize(
    ("runs", "fractions", "message"),
    [
        ([1, 2], [0.5], "one row for each run"),
        ([[1, 2], [1]], [0.5], "equally long"),
        ([[1, 2], [1, np.nan]], [0.5], "NaN"),
        ([[1, 2], [1, 2]], [5], "fractions"),
    ],
)
def test_invalid_arguments_raise_with_the_parameter_name(runs, fractions, message):
    with pytest.raises(ValueError, match=message):
        tasks.rank_stability(runs, fractions)


def test_value_decay_scales_each_run_independently():
    decay = tasks.value_decay([[1, 4, -2], [0, 0, 0]])
    assert decay.to_numpy().tolist() == [[1, 0.25, -0.5], [0, 0, 0]]
    assert decay.columns.tolist() == [1, 2, 3]
