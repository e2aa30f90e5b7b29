"""Streaming moments and standard errors, so that no block of a sample is retained.

The usual standard error, standard deviation / sqrt(count), is far too small when rare
large draws matter: a voter that is never pivotal in the sample would get 0 +- 0. So
every standard error here includes one more large deviation than was drawn, and is None
when its support is too small. The support is the effective number of large deviations
that make up the variance. benchmarks/intervals.py measures the resulting coverage.
"""

import numpy as np

from .._utils.typing import CoalitionMatrix, FloatArray
from .coalitions import count_coalitions
from .permutations import OrderSample

MIN_DRAWS_FOR_STDERR = 20  # with fewer draws, value +- 1.96 stderr is no 95% interval
ROUNDING_TOLERANCE = 1e-12  # a smaller relative deviation is rounding error
SINGLE_PRECISION_TOLERANCE = 2e-6  # the same, for a model that computes in float32
MAX_INSPECTED_WORTHS = 1000  # enough to find the scale and the precision of a game

# The support below which an estimator reports no standard error.
MIN_MEAN_SUPPORT = 2
MIN_DIFFERENCE_SUPPORT = 3
MIN_WEIGHTED_MEAN_SUPPORT = 4
MIN_STRATIFIED_SUPPORT = 10
# With less support, a column's own largest deviation may not have been drawn yet.
MIN_COLUMN_SUPPORT = 3

# Unequal size factors concentrate the variance in a few draws. These bound a player's
# expected number of draws with a large factor, and the ratio of the summed squared
# deviations to the square of the largest adjacent deviation.
MIN_HIGH_WEIGHT_DRAWS = 8
MIN_ADJACENT_SUPPORT = 16
MAX_FACTOR_INCREASE = 2  # relative to the factor; a higher cap adds no coverage


def estimate_rounding_error(worths: FloatArray, empty: float, full: float) -> float:
    """Return the largest deviation in worth that could be rounding error alone."""
    worths = np.append(worths.flat[:MAX_INSPECTED_WORTHS], [empty, full])
    magnitude = np.abs(worths).max()
    mantissas, _ = np.frexp(worths)
    is_single_precision = (mantissas.astype(np.float32) == mantissas).all()
    if is_single_precision and (worths % 1).any():  # integers are exact
        return float(SINGLE_PRECISION_TOLERANCE * magnitude)
    # A mean of float32 predictions is a float64, but has their rounding error.
    return float(
        ROUNDING_TOLERANCE * magnitude + SINGLE_PRECISION_TOLERANCE * np.ptp(worths)
    )


class RunningMoments:
    """The running mean of each column of a stream of rows, and its standard error.

    >>> moments = RunningMoments()
    >>> moments.add(np.array([[1.0, 0.0], [2.0, 0.0]]))
    >>> moments.add(np.array([[6.0, 3.0]]))
    >>> moments.mean
    array([3., 1.])
    """

    def __init__(self, rounding_error: float = 0.0) -> None:
        self.rounding_error = rounding_error  # a smaller deviation is no variation
        # Each array broadcasts to the number of columns in the first block.
        self.count = 0
        self.mean = np.zeros(1)
        self.sum_of_squares = np.zeros(1)  # of the deviations from the mean
        self.minimum = np.array([np.inf])
        self.maximum = np.array([-np.inf])

    def add(self, draws: FloatArray) -> None:
        """Update the moments with a block of rows."""
        previous_count = self.count
        self.count += len(draws)
        shift = (draws.mean(axis=0) - self.mean) * len(draws) / self.count
        self.mean = self.mean + shift
        recentred_squares = self.sum_of_squares + previous_count * shift**2
        self.sum_of_squares = recentred_squares + ((draws - self.mean) ** 2).sum(axis=0)
        self.minimum = np.minimum(self.minimum, draws.min(axis=0))
        self.maximum = np.maximum(self.maximum, draws.max(axis=0))

    def compute_stderr(
        self, min_support: float = MIN_MEAN_SUPPORT
    ) -> FloatArray | None:
        """Return the standard errors, counting each column's largest deviation twice.

        The result is None unless the squared deviations sum to ``min_support`` times
        the largest, over all the columns together.
        """
        max_square = np.maximum(self.maximum - self.mean, self.mean - self.minimum) ** 2
        has_variance = max_square > (ROUNDING_TOLERANCE * np.abs(self.mean).max()) ** 2
        if self.count < MIN_DRAWS_FOR_STDERR or not has_variance.any():
            return None
        if max_square.max() <= self.rounding_error**2:
            return None
        support = self.sum_of_squares.sum() / max_square.sum()
        if support < min_support:
            return None
        # A column with low support uses at least the median column's largest deviation.
        has_low_support = (
            ~has_variance
            | (self.sum_of_squares < MIN_COLUMN_SUPPORT * max_square)
            | (support < MIN_COLUMN_SUPPORT)
        )
        median_square = np.median(max_square[has_variance])
        max_square[has_low_support] = max_square[has_low_support].clip(median_square)
        sum_of_squares = self.sum_of_squares + max_square
        return np.sqrt(sum_of_squares / (self.count * (self.count - 1)))


def compute_adjacent_deviations(sample: OrderSample, factors: FloatArray) -> FloatArray:
    """Return the most that each player's weighted marginal could grow by one swap.

    The same contribution, one index earlier or later, may have a larger factor.
    """
    padded_factors = np.pad(factors, 1)
    increases = np.maximum(padded_factors[:-2], padded_factors[2:]) - factors
    increases = increases.clip(0, MAX_FACTOR_INCREASE * factors)
    if not increases.any():
        return np.zeros(len(factors))
    return np.abs(sample.marginals(increases)).max(axis=0)


def compute_permutation_stderr(
    moments: RunningMoments, factors: FloatArray, adjacent_deviations: FloatArray
) -> FloatArray | None:
    """Return the standard errors of marginal contributions weighted by ``factors``.

    Unequal factors concentrate the variance in a few draws, and a sample that lacks
    those has the smallest sample variance. So the sample is also tested against draws
    that it could have contained, using ``factors`` and ``adjacent_deviations``.
    """
    if np.allclose(factors, 1):
        return moments.compute_stderr()
    high_weight_draws = moments.count * np.mean(factors**2) / factors.max() ** 2
    adjacent_squares = adjacent_deviations**2
    is_reliable = (
        high_weight_draws >= MIN_HIGH_WEIGHT_DRAWS
        and (moments.sum_of_squares >= adjacent_squares).all()
        and moments.sum_of_squares.sum()
        >= MIN_ADJACENT_SUPPORT * adjacent_squares.max()
    )
    return moments.compute_stderr(MIN_WEIGHTED_MEAN_SUPPORT) if is_reliable else None


class MembershipMoments:
    """Power sums of worths: over all coalitions, and over those with each player.

    Worths are measured from ``origin``, the mean of the first block, so that a large
    constant in the game costs no precision.
    """

    def __init__(self, rounding_error: float = 0.0) -> None:
        self.rounding_error = rounding_error  # a smaller deviation is no variation
        self.count = 0
        self.origin = 0.0
        self.power_sums = np.zeros(5)  # entry k sums the k-th powers; entry 0 counts
        self.member_sums = np.zeros((3, 1))  # powers 0 to 2, with a column per player

    def add(self, coalitions: CoalitionMatrix, worths: FloatArray) -> None:
        """Update the sums with a block of coalitions."""
        if self.count == 0:
            self.origin = worths.mean()
        powers = np.vander(worths - self.origin, 5, increasing=True).T
        self.count += len(worths)
        self.power_sums += powers.sum(axis=1)
        self.member_sums = self.member_sums + powers[:3] @ coalitions

    @property
    def non_member_sums(self) -> FloatArray:
        """The sums of powers 0 to 2 over the coalitions without each player."""
        return self.power_sums[:3, None] - self.member_sums

    @property
    def mean(self) -> float:
        """The mean worth."""
        return self.origin + self.power_sums[1] / self.count

    @property
    def covariance(self) -> FloatArray:
        """The sample covariance of the worth with each player's membership."""
        expected_sums = self.member_sums[0] * self.power_sums[1] / self.count
        return (self.member_sums[1] - expected_sums) / (self.count - 1)

    @property
    def has_variance(self) -> bool:
        """Whether the worths differ by more than rounding error."""
        tolerance = max(ROUNDING_TOLERANCE * abs(self.origin), self.rounding_error)
        return bool(self.power_sums[2] > self.count * tolerance**2)


def compute_difference_stderr(moments: MembershipMoments) -> FloatArray | None:
    """Return the standard errors of the mean worth with a player minus that without."""
    # Each has shape (2, n): the coalitions with each player, then those without.
    counts, sums, squares = np.stack(
        [moments.member_sums, moments.non_member_sums], axis=1
    )
    if 2 * counts.min() < MIN_DRAWS_FOR_STDERR or not moments.has_variance:
        return None
    # The square of a typical large deviation.
    large_square = moments.power_sums[4] / moments.power_sums[2]
    if moments.power_sums[2] < MIN_DIFFERENCE_SUPPORT * large_square:
        return None
    sum_of_squares = (squares - sums**2 / counts).clip(min=0) + large_square / 2
    return np.sqrt((sum_of_squares / (counts * (counts - 1))).sum(axis=0))


class StrataVariance:
    """The variance of a stratified estimate: a sum over the independent sizes."""

    def __init__(self, n: int) -> None:
        self.variance = np.zeros(n)
        # Power sums of the deviations, scaled by their mean effect on a player's value.
        self.second_power_sum = 0.0
        self.fourth_power_sum = 0.0

    def add_stratum(self, moments: MembershipMoments, s: int, w: FloatArray) -> None:
        """Add the variance from size ``s``, for the semivalue with weights ``w``."""
        if not moments.has_variance:
            return
        n = len(w)
        m = moments.count
        # A deviation in worth has the coefficient a for a member, and -b otherwise.
        a = w[s - 1] * n / s
        b = w[s] * n / (n - s)
        squares = a**2 * moments.member_sums[2] + b**2 * moments.non_member_sums[2]
        squares -= ((a + b) * moments.covariance * (m - 1)) ** 2 / m
        # About 1 / m**2, and 0 for a size that was enumerated.
        scale = m / (m - 1) ** 3 * (1 - m / count_coalitions(n, s))
        self.variance += scale * squares.clip(min=0)
        mean_effect = scale * (a * w[s - 1] + b * w[s])
        self.second_power_sum += mean_effect * moments.power_sums[2]
        self.fourth_power_sum += mean_effect**2 * moments.power_sums[4]

    def add_estimate(self, other: StrataVariance, factor: float) -> None:
        """Add the variance of an independent estimate, multiplied by ``factor``."""
        self.variance += factor**2 * other.variance
        self.second_power_sum += factor**2 * other.second_power_sum
        self.fourth_power_sum += factor**4 * other.fourth_power_sum

    def compute_stderr(self) -> FloatArray | None:
        """Return the standard errors, or None if their support is too small."""
        if self.fourth_power_sum == 0:
            return None
        if self.second_power_sum**2 < MIN_STRATIFIED_SUPPORT * self.fourth_power_sum:
            return None
        large_square = self.fourth_power_sum / self.second_power_sum
        return np.sqrt(self.variance + large_square)
