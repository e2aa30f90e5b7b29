"""Drawing coalitions of one size without replacement."""

from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minilib.samples.coalitions import iter_distinct_coalitions


@pytest.mark.parametrize(("size", "count"), [(3, 56), (3, 20), (3, 10), (6, 5), (1, 8)])
def test_coalitions_are_distinct_and_uniform(size, count, monkeypatch):
    monkeypatch.setattr("minilib._utils.batching.MAX_BATCH_CELLS", 40)
    rng = np.random.default_rng(0)
    samples = []
    for _ in range(300):
        sample = np.concatenate(list(iter_distinct_coalitions(8, size, count, rng)))
        assert len(np.unique(sample, axis=0)) == len(sample) == count
        samples.append(sample)
    coalitions, counts = np.unique(np.concatenate(samples), axis=0, return_counts=True)
    assert (coalitions.sum(axis=1) == size).all()
    assert len(coalitions) == comb(8, size)
    assert_allclose(counts, counts.mean(), atol=4 * np.sqrt(counts.mean()))
