"""Type aliases. In shapes, n is the number of players."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type IntArray = NDArray[np.integer]
type FloatArray = NDArray[np.float64]

type CoalitionMatrix = BoolArray  # (m, n): row k marks the members of coalition k
type OrderMatrix = IntArray  # (p, k): each row lists players in order of arrival

type Seed = int | list[int] | np.random.SeedSequence | np.random.Generator | None
type Interval = tuple[float, float]  # the lower and upper bound, both included

type Table = Any  # an array, DataFrame or sparse matrix with one row per point
type Estimator = Any  # a scikit-learn estimator
